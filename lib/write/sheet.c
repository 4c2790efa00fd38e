#include "write/sheet.h"

#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "record/put.h"
#include "record/units.h"

/* In bytes. The tables of a job fit, and its spans go to a file. */
enum { MAX_IN_MEMORY = 4 << 20 };

static struct column *column_named(struct sheet *sheet, struct str name)
{
    struct column *column = map_at(&sheet->columns, name);
    if (!column->field.name.p)
        column->field = field_named(map_key(&sheet->columns, column));
    return column;
}

static void add_columns(struct sheet *sheet, const char *fields)
{
    struct str rest = str_of(fields), name;
    while (str_split(&rest, ",", &name))
        column_named(sheet, str_trim(name));
}

void sheet_init(struct sheet *sheet, struct str type, const char *fields)
{
    *sheet = (struct sheet){.type = type, .chosen = fields != NULL};
    if (fields)
        add_columns(sheet, fields);
}

void sheet_take_schema_columns(struct sheet *sheet)
{
    const char *fields = fields_of(sheet->type);
    if (fields)
        add_columns(sheet, fields);
}

/* NULL for a field that is not shown. Most records have the same fields in the same order, so the column at
 * `expected` is tried first. */
static struct column *column_for(struct sheet *sheet, struct str name, size_t expected)
{
    if (expected < sheet->columns.n && str_equal(sheet->columns.v[expected].field.name, name))
        return &sheet->columns.v[expected];
    if (sheet->chosen)
        return map_find(&sheet->columns, name);
    if (str_is(name, "type"))
        return NULL;
    return column_named(sheet, name);
}

bool sheet_is_regular(const struct sheet *sheet, const struct record *r)
{
    if (!sheet->columns.n || r->members.n != sheet->columns.n + 1)
        return false;

    for (size_t i = 0; i < sheet->columns.n; i++) {
        const struct json_value *key = &r->members.v[i + 1].key;
        if (key->flags || !str_equal(key->text, sheet->columns.v[i].field.name))
            return false;
    }
    return str_is(r->members.v[0].key.text, "type");
}

void sheet_note_columns(struct sheet *sheet, struct record *r)
{
    size_t expected = 0;
    vec_each (member, &r->members) {
        struct column *column = column_for(sheet, record_text(r, &member->key), expected);
        if (!column)
            continue;

        if (member->value.type != JSON_NULL)
            column->filled = true;
        expected = (size_t)(column - sheet->columns.v) + 1;
    }
}

int sheet_add(struct sheet *sheet, struct record *r)
{
    sheet_note_columns(sheet, r);
    sheet->rows++;

    if (!sheet->held.name && sheet->held.n > MAX_IN_MEMORY) {
        sheet->held.fd = file_scratch(NULL);
        if (sheet->held.fd < 0)
            return -1;
        sheet->held.name = file_scratch_folder(NULL);
    }

    put_line(&sheet->held, r->line);
    return sheet->held.error ? buf_flush(&sheet->held) : 0;
}

void sheet_check_columns(const struct sheet *sheet)
{
    vec_each (column, &sheet->columns)
        if (sheet->chosen && !column->filled)
            say("no %s record has a value for the field '%s'", sheet->type.p, column->field.name.p);
}

void sheet_open(struct sheet_pass *pass, struct sheet *sheet)
{
    struct buf *held = &sheet->held;
    *pass = (struct sheet_pass){.status = buf_flush(held)};
    if (!held->name) {
        input_from_bytes(&pass->in, buf_str(held), "records");
        return;
    }

    lseek(held->fd, 0, SEEK_SET);
    input_adopt(&pass->in, dup(held->fd), held->name);
}

bool sheet_next(struct sheet_pass *pass)
{
    struct str line;
    int got = pass->status ? -1 : input_line(&pass->in, &line);
    if (got > 0 && record_parse(&pass->record, line) == 0)
        return true;

    pass->status = got ? -1 : 0;
    input_close(&pass->in);
    record_free(&pass->record);
    return false;
}

int sheet_copy(struct sheet *sheet, struct buf *out)
{
    struct sheet_pass pass;
    sheet_open(&pass, sheet);

    int more = pass.status ? -1 : 1;
    for (; more > 0; more = input_more(&pass.in)) {
        buf_add(out, input_window(&pass.in));
        pass.in.at = pass.in.end;
    }

    input_close(&pass.in);
    return more;
}
