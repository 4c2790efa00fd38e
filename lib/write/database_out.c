#include "write/database_out.h"

#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/message.h"

static void check(struct database_out *out, int code)
{
    if (code == SQLITE_OK || code == SQLITE_DONE || out->status)
        return;

    const char *cause = code == SQLITE_FULL ? strerror(ENOSPC) : sqlite3_errmsg(out->db);
    out->status = fail("%s: %s", out->draft.target, cause);
}

int database_create(struct database_out *out, const char *path)
{
    *out = (struct database_out){0};
    if (draft_begin(&out->draft, path))
        return -1;

    /* "./" keeps SQLite from taking a path such as "file:x" for a URI. */
    char *file = xprintf("%s%s", *out->draft.path == '/' ? "" : "./", out->draft.path);
    check(out, sqlite3_open_v2(file, &out->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
    xfree(file);

    /* No journal: a failure throws the draft away, and a journal would be a second file to clean up. */
    database_run(out, "pragma journal_mode=off; pragma synchronous=off; begin");
    if (out->status)
        return database_finish(out);
    return 0;
}

int database_create_for(struct database_out *out, struct buf *stream)
{
    char *path = xprintf("%s/temporary database", file_scratch_folder(NULL));
    int status = database_create(out, path);
    xfree(path);
    out->copy_to = stream;
    return status;
}

static int copy_draft(const struct database_out *out)
{
    enum { PIECE = 32 << 10 };
    ssize_t got;
    while ((got = read(out->draft.fd, buf_reserve(out->copy_to, PIECE), PIECE)) > 0)
        out->copy_to->n += (size_t)got;
    return got < 0 ? fail_errno(out->draft.target) : 0;
}

void database_run(struct database_out *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *sql = sqlite3_vmprintf(format, args);
    va_end(args);

    if (!sql)
        check(out, SQLITE_NOMEM);
    if (!out->status)
        check(out, sqlite3_exec(out->db, sql, NULL, NULL, NULL));
    sqlite3_free(sql);
}

sqlite3_stmt *database_table(struct database_out *out, const char *table, const char *columns, size_t count)
{
    database_run(out, "create table \"%w\" (%s)", table, columns);
    if (out->status)
        return NULL;

    struct buf marks = {0};
    buf_char(&marks, '?');
    buf_repeat(&marks, ",?", count - 1);
    char *sql = sqlite3_mprintf("insert into \"%w\" values (%s)", table, buf_str(&marks).p);
    buf_free(&marks);

    sqlite3_stmt *insert = NULL;
    check(out, sqlite3_prepare_v2(out->db, sql, -1, &insert, NULL));
    sqlite3_free(sql);
    return insert;
}

void database_insert(struct database_out *out, sqlite3_stmt *insert)
{
    if (!out->status)
        check(out, sqlite3_step(insert));
    sqlite3_reset(insert);
}

void database_insert_ints(struct database_out *out, sqlite3_stmt *insert, const int64_t *values)
{
    for (int i = 0; i < sqlite3_bind_parameter_count(insert); i++) {
        if (values[i] == NONE)
            sqlite3_bind_null(insert, i + 1);
        else
            sqlite3_bind_int64(insert, i + 1, values[i]);
    }
    database_insert(out, insert);
}

int database_finish(struct database_out *out)
{
    sqlite3_stmt *statement;
    while (out->db && (statement = sqlite3_next_stmt(out->db, NULL)))
        sqlite3_finalize(statement);
    database_run(out, "commit");
    sqlite3_close(out->db);
    out->db = NULL;

    if (!out->status && !out->copy_to)
        return draft_publish(&out->draft);

    if (!out->status)
        out->status = copy_draft(out);
    draft_discard(&out->draft);
    return out->status;
}
