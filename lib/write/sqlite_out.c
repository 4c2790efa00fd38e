/* A SQLite database with a table for each record type. Values are bound, never written into SQL. */
#include <ctype.h>
#include <unistd.h>

#include "base/message.h"
#include "write/database_out.h"
#include "write/export.h"

/* SQL does not tell names apart by case, so a second spelling gets underscores. The caller frees the result.
 */
static char *distinct_name(struct intern *taken, struct str wanted)
{
    struct buf name = {0};
    buf_text(&name, str_find_nocase((struct str){wanted.p, LEAST(wanted.n, 7U)}, "sqlite_") ? "_" : "");
    for (buf_text(&name, wanted.p);; buf_char(&name, '_')) {
        char *lower = str_copy(buf_str(&name));
        for (char *c = lower; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        size_t known = taken->items.n;
        bool fresh = intern_add(taken, str_of(lower)) == known;
        free(lower);
        if (fresh)
            return name.p;
    }
}

static void bind(sqlite3_stmt *insert, int place, struct record *r, const struct json_value *value)
{
    int64_t whole = value->type == JSON_BOOL     ? record_true(value)
                    : value->type == JSON_NUMBER ? parse_int(value->text)
                                                 : NONE;
    double real;
    if (value->type == JSON_NULL) {
        sqlite3_bind_null(insert, place);
    } else if (whole != NONE) {
        sqlite3_bind_int64(insert, place, whole);
    } else if (value->type == JSON_NUMBER && parse_double(value->text, &real)) {
        sqlite3_bind_double(insert, place, real);
    } else {
        struct str text = record_text(r, value);
        sqlite3_bind_text(insert, place, text.p, (int)text.n, SQLITE_TRANSIENT);
    }
}

static int write_table(struct database_out *db, struct sheet *sheet, const char *table)
{
    struct intern taken = {0};
    struct sheet_pass pass;
    sqlite3_str *columns = sqlite3_str_new(NULL);
    vec_each (column, &sheet->columns) {
        char *name = distinct_name(&taken, column->field.name);
        sqlite3_str_appendf(columns, "%s\"%w\"", column > sheet->columns.v ? ", " : "", name);
        free(name);
    }
    sqlite3_stmt *insert = database_table(db, table, sheet->columns.n ? sqlite3_str_value(columns) : "empty",
                                          MOST(sheet->columns.n, 1U));
    sqlite3_free(sqlite3_str_finish(columns));
    intern_free(&taken);
    for (sheet_open(&pass, sheet); sheet_next(&pass); database_insert(db, insert))
        for (size_t i = 0; insert && i < sheet->columns.n; i++)
            bind(insert, (int)i + 1, &pass.record, record_find(&pass.record, sheet->columns.v[i].field));
    return pass.status;
}

static int finish(struct export *e)
{
    struct database_out db;
    struct intern taken = {0};
    if (!e->path && isatty(e->out->fd))
        return fail("a database is not for a terminal; name a file with -o");
    if (e->path ? database_create(&db, e->path) : database_create_for(&db, e->out))
        return -1;
    vec_each (sheet, &e->sheets) {
        char *table = distinct_name(&taken, sheet->type);
        db.status = write_table(&db, sheet, table) ? -1 : db.status;
        free(table);
    }
    intern_free(&taken);
    return database_finish(&db) ? -1 : e->sheets.n > 0;
}

const struct exporter sqlite_exporter = {"sqlite", export_collect, finish, NULL, "records", OUTPUT_FILE};
