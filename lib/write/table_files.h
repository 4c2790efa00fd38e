/* A folder with two files for each of some record types, TYPE.ndjson and TYPE.csv, written as the records
 * come. They equal what trace-write --type TYPE gives. */
#ifndef WRITE_TABLE_FILES_H
#define WRITE_TABLE_FILES_H

#include "base/manifest.h"
#include "write/export.h"

struct table_file {
    struct sheet sheet; /* holds no rows; it has their columns and their count */
    struct outfile records, csv;
    struct fingerprint_sink records_written, csv_written;
    size_t csv_columns; /* in the header of `csv` */
};

struct table_files {
    const char *folder;
    MAP(struct table_file) types;
};

/* It borrows `folder`, which must exist by the first record, and the types. */
void table_files_init(struct table_files *files, const char *folder, const char *const *types, size_t count);
/* Passes over a record of any other type. */
MUST_CHECK int table_files_add(struct table_files *files, struct record *r);
/* A type with no record gets an empty NDJSON file, and a CSV file with the header that its schema gives. */
MUST_CHECK int table_files_close(struct table_files *files);

#endif
