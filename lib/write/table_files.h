/* A folder with two files for each type of record, TYPE.ndjson and TYPE.csv, written as the records come. */
#ifndef WRITE_TABLE_FILES_H
#define WRITE_TABLE_FILES_H

#include "write/export.h"

struct table_file {
    struct sheet sheet; /* only its columns are used */
    struct outfile records, csv;
    size_t csv_columns; /* in the header of `csv` */
};

/* Set `folder`, which must exist, in one that is otherwise zero. */
struct table_files {
    const char *folder;
    MAP(struct table_file) types;
};

MUST_CHECK int table_files_add(struct table_files *files, struct record *r);
MUST_CHECK int table_files_close(struct table_files *files);

#endif
