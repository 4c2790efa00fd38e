/* The readers of databases. Random bytes are hardly ever a database, so the input is a list of changes to a
 * valid one, which its first byte picks. Run it from the project's root. */
#include "read/database.h"
#include "formats.h"

static const char *const scripts[] = {"tests/fixtures/gpu/nsight.sql", "tests/fixtures/gpu/rocpd.sql",
                                      "tests/fuzz/ascend.sql"};

enum { MAX_CHANGES = 12, MAX_ROWS = 8 };
enum action {
    SET_SMALL,
    SET_LARGE,
    SET_TEXT,
    SET_BYTES,
    SET_NULL,
    ADD_ROWS,
    DROP_COLUMN,
    DROP_TABLE,
    ACTION_COUNT
};

struct change {
    uint8_t action, column, row, length;
};

struct column {
    char *table, *name;
};

struct valid_database {
    unsigned char *bytes;
    sqlite3_int64 size;
    VEC(struct column) columns;
};

static void make_valid(struct valid_database *valid, const char *script)
{
    struct input in;
    struct rows rows;
    sqlite3 *db;

    assert(input_open(&in, script) == 0 && input_want(&in, SIZE_MAX) == 0);
    assert(sqlite3_open(":memory:", &db) == SQLITE_OK);
    assert(sqlite3_exec(db, "pragma page_size = 512", NULL, NULL, NULL) == SQLITE_OK);
    assert(sqlite3_exec(db, in.at, NULL, NULL, NULL) == SQLITE_OK);

    rows_query(
        &rows, db, script, "",
        "select t.name, c.name from sqlite_master t, pragma_table_info(t.name) c where t.type = 'table'");
    while (rows_next(&rows))
        vec_push(&valid->columns,
                 (struct column){str_copy(rows_text(&rows, 0)), str_copy(rows_text(&rows, 1))});
    valid->bytes = sqlite3_serialize(db, "main", &valid->size, 0);

    sqlite3_close(db);
    input_close(&in);
}

static char *statement_for(struct change change, const struct column *column)
{
    switch (change.action % ACTION_COUNT) {
    case ADD_ROWS:
        return xprintf("insert into [%s] select * from [%s] limit %d", column->table, column->table,
                       MAX_ROWS);
    case DROP_COLUMN:
        return xprintf("alter table [%s] drop column [%s]", column->table, column->name);
    case DROP_TABLE:
        return xprintf("drop table [%s]", column->table);
    default:
        return xprintf("update [%s] set [%s] = ? where rowid %% %d = %d", column->table, column->name,
                       MAX_ROWS, change.row % MAX_ROWS);
    }
}

static void bind_value(sqlite3_stmt *statement, enum action action, struct str value)
{
    int64_t number = 0;
    memcpy(&number, value.p, MIN(value.n, sizeof number));

    if (action == SET_SMALL)
        sqlite3_bind_int64(statement, 1, (int8_t)number);
    else if (action == SET_LARGE)
        sqlite3_bind_int64(statement, 1, number);
    else if (action == SET_TEXT)
        sqlite3_bind_text(statement, 1, value.p, (int)value.n, SQLITE_STATIC);
    else if (action == SET_BYTES)
        sqlite3_bind_blob(statement, 1, value.p, (int)value.n, SQLITE_STATIC);
}

/* A change that SQLite refuses is passed over. */
static void apply_changes(sqlite3 *db, const struct valid_database *valid, struct str input)
{
    struct change change;

    for (int count = 0; count < MAX_CHANGES && input.n >= sizeof change; count++) {
        memcpy(&change, input.p, sizeof change);
        input = str_after(input, sizeof change);
        struct str value = {input.p, MIN(input.n, (size_t)change.length)};
        input = str_after(input, value.n);

        char *sql = statement_for(change, &valid->columns.v[change.column % valid->columns.n]);
        sqlite3_stmt *statement;
        if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK) {
            bind_value(statement, change.action % ACTION_COUNT, value);
            sqlite3_step(statement);
        }
        sqlite3_finalize(statement);
        xfree(sql);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct valid_database databases[COUNT_OF(scripts)];
    if (!size)
        return 0;

    size_t pick = data[0] % COUNT_OF(scripts);
    struct valid_database *valid = &databases[pick];
    if (!valid->bytes)
        make_valid(valid, scripts[pick]);

    sqlite3 *db;
    unsigned char *copy =
        memcpy(sqlite3_malloc64((sqlite3_uint64)valid->size), valid->bytes, (size_t)valid->size);
    assert(sqlite3_open(":memory:", &db) == SQLITE_OK);
    sqlite3_deserialize(db, "main", copy, valid->size, valid->size,
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    apply_changes(db, valid, (struct str){(const char *)data + 1, size - 1});

    sqlite3_int64 length;
    unsigned char *bytes = sqlite3_serialize(db, "main", &length, 0);
    sqlite3_close(db);

    /* Half of the inputs also damage a byte of the file. */
    if (data[0] & 0x80)
        bytes[hash_bytes((struct str){(const char *)data, size}) % (size_t)length] = data[size - 1];
    fuzz_formats(bytes, (size_t)length, "nsight-sqlite rocpd ascend-db hccl-db marks-db ascend-results");
    sqlite3_free(bytes);
    return 0;
}
