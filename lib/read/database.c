#include "read/database.h"

#include <ctype.h>
#include <math.h>
#include <sys/stat.h>

#include "base/buf.h"
#include "base/message.h"

static int open_in_memory(struct input *in, sqlite3 **db)
{
    if (input_want(in, SIZE_MAX))
        return SQLITE_IOERR;
    struct str bytes = input_window(in);
    if (bytes.n > 19) /* a copy in memory has no write-ahead log */
        memset((char *)bytes.p + 18, 1, 2);
    int status = sqlite3_open(":memory:", db);
    return status ? status
                  : sqlite3_deserialize(*db, "main", (unsigned char *)bytes.p, (sqlite3_int64)bytes.n,
                                        (sqlite3_int64)bytes.n, SQLITE_DESERIALIZE_READONLY);
}

static int open_file(const char *path, sqlite3 **db)
{
    struct buf uri = {0};
    struct stat log;
    buf_printf(&uri, "%s-wal", path);
    bool has_log = stat(buf_str(&uri).p, &log) == 0 && log.st_size > 0;
    uri.n = 0;
    buf_text(&uri, *path == '/' ? "file://" : "file:./");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        buf_printf(&uri, isalnum(*c) || *c == '/' ? "%c" : "%%%02x", *c);
    /* `immutable` takes no locks, which shared and read-only disks may refuse; but it would not see a log. */
    buf_text(&uri, has_log ? "" : "?immutable=1");
    int status = sqlite3_open_v2(buf_str(&uri).p, db,
                                 SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    buf_free(&uri);
    return status;
}

int database_open(struct input *in, const char *path, sqlite3 **db)
{
    int status = input_can_seek(in) && strcmp(path, "-") != 0 ? open_file(path, db) : open_in_memory(in, db);
    if (!status)
        status = sqlite3_exec(*db, "select count(*) from sqlite_master", NULL, NULL, NULL);
    return status ? fail("%s: cannot read the database: %s", in->name, sqlite3_errstr(status)) : 0;
}

bool database_has(sqlite3 *db, const char *table, const char *column)
{
    return db &&
           sqlite3_table_column_metadata(db, NULL, table, column, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

void rows_open(struct rows *rows, sqlite3 *db, const char *path, const char *table, const char *columns)
{
    struct str rest = str_of(columns), column;
    struct buf sql = {0};
    *rows = (struct rows){.path = path, .table = table};
    if (!database_has(db, table, NULL))
        return;
    while (str_split(&rest, ",", &column)) {
        bool optional = column.p[0] == '?';
        char *name = str_copy(str_after(column, optional));
        bool there = database_has(db, table, name);
        if (!there && !optional)
            rows->status = fail("%s: the table %s has no column %s", path, table, name);
        buf_text(&sql, sql.n ? "," : "select ");
        buf_printf(&sql, there ? "[%s]" : "null", name);
        free(name);
    }
    buf_printf(&sql, " from [%s]", table);
    if (!rows->status && sqlite3_prepare_v2(db, buf_str(&sql).p, -1, &rows->statement, NULL))
        rows->status = fail("%s: cannot read the table %s: %s", path, table, sqlite3_errmsg(db));
    buf_free(&sql);
}

bool rows_next(struct rows *rows)
{
    int status = rows->statement && !rows->status ? sqlite3_step(rows->statement) : SQLITE_DONE;
    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        rows->status =
            fail("%s: cannot read the table %s: %s", rows->path, rows->table, sqlite3_errstr(status));
    sqlite3_finalize(rows->statement);
    rows->statement = NULL;
    return false;
}

int64_t rows_int(const struct rows *rows, int column)
{
    switch (sqlite3_column_type(rows->statement, column)) {
    case SQLITE_INTEGER:
        return sqlite3_column_int64(rows->statement, column);
    case SQLITE_FLOAT:
        return round_to_int(sqlite3_column_double(rows->statement, column));
    default:
        return parse_scaled(rows_text(rows, column), 0);
    }
}

struct str rows_text(const struct rows *rows, int column)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    return text ? (struct str){text, (size_t)sqlite3_column_bytes(rows->statement, column)} : STR("");
}
