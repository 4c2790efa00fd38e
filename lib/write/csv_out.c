/* CSV and TSV, for spreadsheets and awk; and the records themselves, to pick a type or to split a stream. */
#include "base/message.h"
#include "record/put.h"
#include "write/export.h"

/* Whether a spreadsheet would run this text. It may strip spaces and quotes first. */
static bool is_formula(struct str text)
{
    double number;
    size_t i = 0;
    while (i < text.n && (text.p[i] == ' ' || text.p[i] == '"' || text.p[i] == '\n'))
        i++;
    return i < text.n && text.p[i] && strchr("=+-@\t\r", text.p[i]) && !parse_double(text, &number);
}

static void put_csv_text(struct buf *out, struct str text)
{
    bool quoted = text.n && (text.p[0] == ' ' || text.p[text.n - 1] == ' ');
    for (size_t i = 0; i < text.n; i++)
        quoted |= text.p[i] == ',' || text.p[i] == '"' || text.p[i] == ';' || (unsigned char)text.p[i] < ' ';
    buf_text(out, quoted ? "\"" : "");
    buf_text(out, is_formula(text) ? "'" : "");
    for (size_t i = 0; i < text.n; i++) {
        if (text.p[i] == '"')
            buf_char(out, '"');
        buf_char(out, text.p[i]);
    }
    buf_text(out, quoted ? "\"" : "");
}

static void put_tsv_text(struct buf *out, struct str text)
{
    static const char plain[] = "\t\n\r\\", escaped[] = "tnr\\";
    buf_text(out, is_formula(text) ? "'" : "");
    for (size_t i = 0; i < text.n; i++) {
        const char *special = memchr(plain, text.p[i], sizeof plain - 1);
        if (special)
            buf_char(out, '\\');
        buf_char(out, *(special ? &escaped[special - plain] : &text.p[i]));
    }
}

/* With no record, the header. */
static void put_row(struct buf *out, const struct sheet *sheet, struct record *r, char separator)
{
    vec_each (column, &sheet->columns) {
        const struct json_value *value = r ? record_find(r, column->field) : NULL;
        if (column > sheet->columns.v)
            buf_char(out, separator);
        if (value && value->type == JSON_NUMBER)
            buf_add(out, value->text);
        else
            (separator == ',' ? put_csv_text : put_tsv_text)(out, value ? record_text(r, value)
                                                                        : column->field.name);
    }
    buf_char(out, '\n');
}

static int write_rows(struct sheet *sheet, struct buf *out, char separator)
{
    struct sheet_pass pass;
    sheet_check_columns(sheet);
    put_row(out, sheet, NULL, separator);
    for (sheet_open(&pass, sheet); sheet_next(&pass);)
        put_row(out, sheet, &pass.record, separator);
    return pass.status;
}

static int write_csv(struct sheet *sheet, struct buf *out)
{
    return write_rows(sheet, out, ',');
}

static int write_tsv(struct sheet *sheet, struct buf *out)
{
    return write_rows(sheet, out, '\t');
}

/* Without --type, the first type that is not `source`. `state` counts as set once another was left out. */
static int take_one_type(struct export *e, struct record *r)
{
    struct str type = record_text(r, record_get(r, F_type));
    if (!e->type && str_is(type, "source"))
        return 0;
    if (e->type || !e->sheets.n || str_equal(e->sheets.v[0].type, type.n ? type : STR("record")))
        return export_collect(e, r);
    if (!e->state)
        say("writing the %s records; the input has %.*s records too, which --type chooses",
            e->sheets.v[0].type.p, STR_ARG(type));
    e->state = e;
    return 0;
}

static int finish_csv(struct export *e)
{
    return !e->sheets.n ? 0 : write_csv(e->sheets.v, e->out) ? -1 : 1;
}

static int finish_tsv(struct export *e)
{
    return !e->sheets.n ? 0 : write_tsv(e->sheets.v, e->out) ? -1 : 1;
}

static void put_record(struct buf *out, const struct sheet *sheet, const struct record *r)
{
    if (!sheet->chosen) {
        put_line(out, r->line);
        return;
    }
    buf_text(out, "{\"type\":");
    json_compact(out, record_get(r, F_type));
    vec_each (column, &sheet->columns) {
        if (column->field.field == F_type)
            continue;
        put_any_key(out, column->field.name);
        json_compact(out, record_find(r, column->field));
    }
    put_end(out);
}

static int write_records(struct sheet *sheet, struct buf *out)
{
    struct sheet_pass pass;
    for (sheet_open(&pass, sheet); sheet_next(&pass);)
        put_record(out, sheet, &pass.record);
    return pass.status;
}

/* It streams; its one sheet only names the columns. */
static int take_record(struct export *e, struct record *r)
{
    if (e->type && !record_is(r, e->type))
        return 0;
    if (!e->sheets.n)
        sheet_init(map_at(&e->sheets, STR("")), STR(""), e->fields);
    put_record(e->out, e->sheets.v, r);
    return 0;
}

static int finish_records(struct export *e)
{
    return e->sheets.n > 0;
}

const struct exporter csv_exporter = {"csv", take_one_type, finish_csv, write_csv, "records"};
const struct exporter tsv_exporter = {"tsv", take_one_type, finish_tsv, write_tsv, "records"};
const struct exporter ndjson_exporter = {"ndjson", take_record, finish_records, write_records, "records"};
