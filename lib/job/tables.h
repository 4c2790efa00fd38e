/* The tables of OUT. Each is two files, TYPE.ndjson and TYPE.csv, whatever the job. */
#ifndef JOB_TABLES_H
#define JOB_TABLES_H

#include <stddef.h>

/* Their record types. A new table needs its schema, and a row in tables.c. */
extern const char *const out_tables[];
extern const size_t out_table_count;

/* Those of them that a job with only dumps gets. */
extern const char *const dump_tables[];
extern const size_t dump_table_count;

/* What any job with dumps gets besides. */
extern const char *const hang_tables[];
extern const size_t hang_table_count;

#endif
