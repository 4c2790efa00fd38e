/* CSV and TSV, for spreadsheets and awk; and the records themselves, to pick a type or to split a stream. */
#include "write/csv_out.h"

#include <ctype.h>

#include "base/message.h"
#include "record/put.h"
#include "write/export.h"

/* How a format keeps its cells apart. */
struct dialect {
    char separator;
    void (*put_text)(struct buf *out, struct str text);
};

/* What `take_one_type` keeps between records. */
struct one_type {
    bool told; /* that other types are left out */
};

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

/* Whether a spreadsheet would run this text. It may strip spaces and quotes first. */
static bool is_formula(struct str text)
{
    if (text.n && isalnum((unsigned char)text.p[0]))
        return false;

    size_t first = 0;
    while (first < text.n && is_one_of(text.p[first], " \"\n"))
        first++;
    if (first == text.n || !is_one_of(text.p[first], "=+-@\t\r"))
        return false;

    double number;
    return !parse_double(text, &number);
}

/* A semicolon is the separator of many spreadsheets, and readers strip the spaces at the ends. */
static bool needs_quotes(struct str text)
{
    /* With no early way out, the compiler tests many bytes at once. */
    uint8_t found = 0;
    for (size_t i = 0; i < text.n; i++) {
        uint8_t c = (uint8_t)text.p[i];
        found |= (uint8_t)((c == ',') | (c == '"') | (c == ';') | (c < ' '));
    }
    if (found)
        return true;
    return text.n && (text.p[0] == ' ' || text.p[text.n - 1] == ' ');
}

static void put_csv_text(struct buf *out, struct str text)
{
    bool quoted = needs_quotes(text);
    if (quoted)
        buf_char(out, '"');
    if (is_formula(text))
        buf_char(out, '\'');

    if (!quoted) {
        buf_add(out, text);
        return;
    }

    for (size_t i = 0; i < text.n; i++) {
        if (text.p[i] == '"')
            buf_char(out, '"');
        buf_char(out, text.p[i]);
    }
    buf_char(out, '"');
}

static void put_tsv_text(struct buf *out, struct str text)
{
    if (is_formula(text))
        buf_char(out, '\'');

    for (size_t i = 0; i < text.n; i++) {
        if (text.p[i] == '\t')
            buf_text(out, "\\t");
        else if (text.p[i] == '\n')
            buf_text(out, "\\n");
        else if (text.p[i] == '\r')
            buf_text(out, "\\r");
        else if (text.p[i] == '\\')
            buf_text(out, "\\\\");
        else
            buf_char(out, text.p[i]);
    }
}

static const struct dialect csv = {',', put_csv_text}, tsv = {'\t', put_tsv_text};

static void put_header(struct buf *out, const struct sheet *sheet, struct dialect dialect)
{
    vec_each (column, &sheet->columns) {
        if (column > sheet->columns.v)
            buf_char(out, dialect.separator);
        dialect.put_text(out, column->field.name);
    }
    buf_char(out, '\n');
}

static void put_row(struct buf *out, const struct sheet *sheet, struct record *r, struct dialect dialect)
{
    bool is_regular = sheet_is_regular(sheet, r);

    for (size_t i = 0; i < sheet->columns.n; i++) {
        if (i)
            buf_char(out, dialect.separator);

        const struct json_value *value =
            is_regular ? &r->members.v[i + 1].value : record_find(r, sheet->columns.v[i].field);
        if (value->type == JSON_NUMBER)
            buf_add(out, value->text);
        else
            dialect.put_text(out, record_text(r, value));
    }
    buf_char(out, '\n');
}

void csv_put_header(struct buf *out, const struct sheet *sheet)
{
    put_header(out, sheet, csv);
}

void csv_put_row(struct buf *out, const struct sheet *sheet, struct record *r)
{
    put_row(out, sheet, r, csv);
}

/* Whether a value stands in a cell just as in its record. Its text is followed as json/token.h asks. */
HOT_INLINE bool is_bare_cell(const struct json_value *value)
{
    struct str text = value->text;
    if (value->type != JSON_STRING || value->flags || !text.n)
        return value->type == JSON_NUMBER;

    bool starts_with_letter = (text.p[0] | ' ') >= 'a' && (text.p[0] | ' ') <= 'z';
    if ((!starts_with_letter && !is_digit(text.p[0])) || text.p[text.n - 1] == ' ')
        return false;

    for (const char *p = text.p;; p += SCAN_WIDTH) {
        scan_bytes bytes = scan_load(p);
        size_t first = scan_first((bytes == ',') | (bytes == ';') | (bytes == '"') | (bytes < ' '));
        if (first < SCAN_WIDTH)
            return p + first == text.p + text.n;
    }
}

void csv_put_regular_row(struct buf *out, struct record *r)
{
    const struct member *end = r->members.v + r->members.n;

    for (const struct member *member = r->members.v + 1; member < end; member++) {
        struct str text = member->value.text;
        if (is_bare_cell(&member->value)) {
            char *to = buf_reserve(out, text.n + SCAN_WIDTH);
            for (size_t i = 0; i < text.n; i += SCAN_WIDTH)
                memcpy(to + i, text.p + i, SCAN_WIDTH);
            buf_commit(out, to + text.n);
        } else if (member->value.type != JSON_NULL) {
            put_csv_text(out, record_text(r, &member->value));
        }
        buf_char(out, member + 1 < end ? ',' : '\n');
    }
}

static int write_rows(struct sheet *sheet, struct buf *out, struct dialect dialect)
{
    sheet_check_columns(sheet);
    put_header(out, sheet, dialect);

    struct sheet_pass pass;
    for (sheet_open(&pass, sheet); sheet_next(&pass);)
        put_row(out, sheet, &pass.record, dialect);
    return pass.status;
}

static int write_csv(struct sheet *sheet, struct buf *out)
{
    return write_rows(sheet, out, csv);
}

static int write_tsv(struct sheet *sheet, struct buf *out)
{
    return write_rows(sheet, out, tsv);
}

/* Without --type, the first type that is not `source`. */
static int take_one_type(struct export *e, struct record *r)
{
    if (e->type)
        return export_collect(e, r);

    struct str type = export_type_of(r);
    if (str_is(type, "source"))
        return 0;
    if (!e->sheets.n || str_equal(e->sheets.v[0].type, type))
        return export_collect(e, r);

    struct one_type *state = export_state(e, sizeof *state);
    if (!state->told)
        say("writing the %s records; the input has %.*s records too, which --type chooses",
            e->sheets.v[0].type.p, STR_ARG(type));
    state->told = true;
    return 0;
}

/* A type that was asked for by name has a header even when it has no rows. */
static void put_lone_header(struct export *e, struct dialect dialect)
{
    struct sheet *sheet = map_at(&e->sheets, str_of(e->type));
    sheet_init(sheet, str_of(e->type), e->fields);
    if (!sheet->chosen)
        sheet_take_schema_columns(sheet);
    if (sheet->columns.n)
        put_header(e->out, sheet, dialect);
}

static int finish_table(struct export *e, struct dialect dialect)
{
    if (e->sheets.n)
        return write_rows(e->sheets.v, e->out, dialect) ? -1 : 1;

    if (e->type)
        put_lone_header(e, dialect);
    return 0;
}

static int finish_csv(struct export *e)
{
    return finish_table(e, csv);
}

static int finish_tsv(struct export *e)
{
    return finish_table(e, tsv);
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
    if (!sheet->chosen)
        return sheet_copy(sheet, out);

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

const struct exporter csv_exporter = {
    .name = "csv", .take = take_one_type, .finish = finish_csv, .write_sheet = write_csv, .needs = "records"};
const struct exporter tsv_exporter = {
    .name = "tsv", .take = take_one_type, .finish = finish_tsv, .write_sheet = write_tsv, .needs = "records"};
const struct exporter ndjson_exporter = {.name = "ndjson",
                                         .take = take_record,
                                         .finish = finish_records,
                                         .write_sheet = write_records,
                                         .needs = "records"};
