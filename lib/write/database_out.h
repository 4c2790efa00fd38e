/* Writing a SQLite file that appears whole or not at all. The first error sticks, and database_finish returns
 * it. */
#ifndef WRITE_DATABASE_OUT_H
#define WRITE_DATABASE_OUT_H

#include <sqlite3.h>

#include "base/file.h"

struct database_out {
    struct draft draft;
    sqlite3 *db;
    int status;
    struct buf *copy_to;
};

/* Starts a draft of `path`. After -1 there is nothing to finish. */
MUST_CHECK int database_create(struct database_out *out, const char *path);
/* The same, for a database that goes to `stream` in the end, by way of a temporary file. */
MUST_CHECK int database_create_for(struct database_out *out, struct buf *stream);
/* The format is that of sqlite3_mprintf: %w quotes a name, and %Q a text. */
void database_run(struct database_out *out, const char *format, ...);
/* Makes the table, and returns the statement that adds a row to it. `columns` is SQL; `count` says how many,
 * 1 or more. After an error it returns NULL, which the calls below take. */
sqlite3_stmt *database_table(struct database_out *out, const char *table, const char *columns, size_t count);
/* Adds the row that was bound. */
void database_insert(struct database_out *out, sqlite3_stmt *insert);
/* Binds integers, NONE as null, and adds the row. */
void database_insert_ints(struct database_out *out, sqlite3_stmt *insert, const int64_t *values);
/* Puts the file in its place, or removes the draft and returns -1. It frees the statements too. */
MUST_CHECK int database_finish(struct database_out *out);

#endif
