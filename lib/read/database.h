/* Reading SQLite files whose tables and columns come and go between versions. */
#ifndef READ_DATABASE_H
#define READ_DATABASE_H

#include <sqlite3.h>

#include "base/input.h"
#include "read/folder.h"
#include "json/text.h"

/* Opens the database whose first bytes are in the window of `in`. It honours a hot journal and a write-ahead
 * log, but changes no file and leaves none beside it. One that is packed or piped is taken into that window.
 * Close `*db` whatever this returns. */
MUST_CHECK int database_open(struct input *in, const char *path, sqlite3 **db);
/* Adds the paths of the journal and the write-ahead log, where they hold anything. */
void database_find_logs(const char *path, path_list *logs);

/* Whether it has the table and, unless that is NULL, the column. `db` may be NULL. */
bool database_has(sqlite3 *db, const char *table, const char *column);
/* Whether the name of a table or a view fits a shell's pattern. `db` may be NULL. */
bool database_has_like(sqlite3 *db, const char *pattern);

/* A pass over one table, in stored order:
 *
 *     for (rows_open(&rows, db, path, "TASK", "startNs,endNs,?depth"); rows_next(&rows);)
 *         use(rows_int(&rows, 0));
 *     return rows.status;
 *
 * A table that is missing has no rows. A column marked with ? is null where it is missing; any other is then
 * an error. */
struct rows {
    sqlite3_stmt *statement;
    const char *path, *table;
    int status;
};

void rows_open(struct rows *rows, sqlite3 *db, const char *path, const char *table, const char *columns);
/* The same for any query. `table` is the one to name in a message. */
void rows_query(struct rows *rows, sqlite3 *db, const char *path, const char *table, const char *sql);
/* Frees the pass when it returns false, so run it to its end. */
bool rows_next(struct rows *rows);
/* NONE for null. Text and reals are rounded half up. */
int64_t rows_int(const struct rows *rows, int column);
struct str rows_text(const struct rows *rows, int column);
struct str rows_bytes(const struct rows *rows, int column);

/* The JSON in the text of a cell, as a value that stands in `scratch`. Null if it is none. */
struct json_value database_json(struct str text, struct buf *scratch);

#endif
