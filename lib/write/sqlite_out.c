/* A SQLite database with a table for each record type. Values are bound, never written into SQL. */
#include <ctype.h>
#include <unistd.h>

#include "base/message.h"
#include "write/database_out.h"
#include "write/export.h"

#define RESERVED_PREFIX "sqlite_"

/* Adds the name in lower case, since SQL does not tell names apart by case. False if it was there. */
static bool claim_name(struct intern *taken, struct str name)
{
    char *lower = str_copy(name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);

    size_t known = taken->items.n;
    bool fresh = intern_add(taken, str_of(lower)) == known;
    xfree(lower);
    return fresh;
}

/* `wanted`, with underscores where that is reserved or taken. The caller frees the result. */
static char *distinct_name(struct intern *taken, const char *wanted)
{
    struct buf name = {0};
    if (sqlite3_strnicmp(wanted, RESERVED_PREFIX, strlen(RESERVED_PREFIX)) == 0)
        buf_char(&name, '_');
    buf_text(&name, wanted);

    while (!claim_name(taken, buf_str(&name)))
        buf_char(&name, '_');
    return name.p;
}

/* False for a number that is too large even for a double. */
static bool bind_number(sqlite3_stmt *insert, int index, struct str digits)
{
    int64_t whole = parse_int(digits);
    double real;

    if (whole != NONE)
        sqlite3_bind_int64(insert, index, whole);
    else if (parse_double(digits, &real))
        sqlite3_bind_double(insert, index, real);
    else
        return false;
    return true;
}

static void bind_value(sqlite3_stmt *insert, int index, struct record *r, const struct json_value *value)
{
    if (value->type == JSON_NUMBER && bind_number(insert, index, value->text))
        return;

    if (value->type == JSON_NULL) {
        sqlite3_bind_null(insert, index);
    } else if (value->type == JSON_BOOL) {
        sqlite3_bind_int(insert, index, record_true(value));
    } else {
        struct str text = record_text(r, value);
        sqlite3_bind_text(insert, index, text.p, (int)text.n, SQLITE_TRANSIENT);
    }
}

/* Returns what database_table does. */
static sqlite3_stmt *create_table(struct database_out *db, const struct sheet *sheet, const char *table)
{
    if (!sheet->columns.n) /* SQL has no table without a column */
        return database_table(db, table, "empty", 1);

    struct intern taken = {0};
    sqlite3_str *columns = sqlite3_str_new(NULL);
    vec_each (column, &sheet->columns) {
        char *name = distinct_name(&taken, column->field.name.p);
        sqlite3_str_appendf(columns, "%s\"%w\"", column > sheet->columns.v ? ", " : "", name);
        xfree(name);
    }

    sqlite3_stmt *insert = database_table(db, table, sqlite3_str_value(columns), sheet->columns.n);
    sqlite3_free(sqlite3_str_finish(columns));
    intern_free(&taken);
    return insert;
}

static int write_table(struct database_out *db, struct sheet *sheet, const char *table)
{
    sqlite3_stmt *insert = create_table(db, sheet, table);
    if (!insert)
        return -1;

    struct sheet_pass pass;
    for (sheet_open(&pass, sheet); sheet_next(&pass);) {
        int index = 1;
        vec_each (column, &sheet->columns)
            bind_value(insert, index++, &pass.record, record_find(&pass.record, column->field));
        database_insert(db, insert);
    }
    return pass.status;
}

static int create_database(struct database_out *db, const struct export *e)
{
    if (e->path)
        return database_create(db, e->path);
    if (isatty(e->out->fd))
        return fail("a database is not for a terminal; name a file with -o");
    return database_create_for(db, e->out);
}

static int finish(struct export *e)
{
    struct database_out db = {0};
    if (create_database(&db, e))
        return -1;

    struct intern taken = {0};
    vec_each (sheet, &e->sheets) {
        char *table = distinct_name(&taken, sheet->type.p);
        if (write_table(&db, sheet, table))
            db.status = -1;
        xfree(table);
    }
    intern_free(&taken);

    if (database_finish(&db))
        return -1;
    return e->sheets.n > 0;
}

const struct exporter sqlite_exporter = {
    .name = "sqlite", .take = export_collect, .finish = finish, .needs = "records", .output = OUTPUT_FILE};
