/* Tables with human units, one a record type: aligned for a terminal, or in Markdown. */
#include "record/units.h"
#include "write/box_text.h"
#include "write/export.h"
#include "write/markdown.h"
#include "write/terminal.h"

/* In columns of the terminal. */
enum {
    WIDEST_TEXT = 64,   /* the name of a kernel can have thousands */
    WIDEST_HEADER = 14, /* a longer name breaks into lines, unless its values are as wide */
    GUTTER = 2,
};

struct layout {
    const struct column *column;
    enum unit unit;
    size_t width;
    bool has_text;     /* then it is aligned left */
    struct str header; /* what is left to write of it */
};

struct printer {
    VEC(struct layout) columns;
    size_t widest;
    struct buf cell, line;
};

/* A number as a person would write it. False for a plain integer, which keeps its digits. */
static bool add_human_number(struct buf *cell, const struct record *r, struct str digits, enum unit unit)
{
    double number;
    if ((unit == UNIT_PLAIN && parse_int(digits) != NONE) || !parse_double(digits, &number))
        return false;

    /* The `stat` of a counter has the counter's own unit in the fields that otherwise hold times. */
    if (str_is(record_get(r, F_kind)->text, "counter"))
        unit = UNIT_PLAIN;
    buf_text(cell, human_value(number, unit).text);
    return true;
}

/* A long text is cut at the end that says least. */
static void add_text(struct printer *p, struct str field, struct str text)
{
    if (str_is(field, "site") || str_is(field, "frame") || str_is(field, "file"))
        text_add_path(&p->cell, text, p->widest);
    else if (str_is(field, "name") || str_is(field, "kernel"))
        text_add_name(&p->cell, text, p->widest);
    else
        text_add(&p->cell, text, p->widest);
}

/* The result holds until the next call. */
static struct str cell_text(struct printer *p, const struct layout *layout, struct record *r)
{
    const struct json_value *value = record_find(r, layout->column->field);
    if (value->type == JSON_NULL)
        return STR("-");

    p->cell.n = 0;
    if (value->type != JSON_NUMBER || !add_human_number(&p->cell, r, value->text, layout->unit))
        add_text(p, layout->column->field.name, record_text(r, value));
    return buf_str(&p->cell);
}

static void widen(struct layout *layout, struct str text)
{
    size_t width = text_width(text);
    layout->width = MAX(layout->width, width);
}

static void add_cell(struct printer *p, const struct layout *layout, struct str text)
{
    size_t width = text_width(text);
    size_t padding = layout->width - MIN(width, layout->width);

    if (!layout->has_text)
        buf_repeat(&p->line, " ", padding);
    text_add(&p->line, text, SIZE_MAX);
    if (layout->has_text)
        buf_repeat(&p->line, " ", padding);
    buf_repeat(&p->line, " ", GUTTER);
}

static void end_line(struct printer *p, struct buf *out)
{
    while (p->line.n && p->line.p[p->line.n - 1] == ' ')
        p->line.n--;

    buf_add(out, buf_str(&p->line));
    buf_char(out, '\n');
    p->line.n = 0;
}

/* Takes the next line off a name. A long one breaks after the last underscore that fits, else the first. */
static struct str header_line(struct str *rest, size_t width)
{
    struct str line = *rest;
    if (rest->n > width)
        for (size_t i = 0; i < rest->n; i++)
            if (rest->p[i] == '_' && (i < width || line.n == rest->n))
                line.n = i + 1;

    *rest = str_after(*rest, line.n);
    return line;
}

static int measure_columns(struct printer *p, struct sheet *sheet)
{
    struct sheet_pass pass;
    for (sheet_open(&pass, sheet); sheet_next(&pass);) {
        vec_each (layout, &p->columns) {
            widen(layout, cell_text(p, layout, &pass.record));
            if (record_find(&pass.record, layout->column->field)->type > JSON_NUMBER)
                layout->has_text = true;
        }
    }

    vec_each (layout, &p->columns) {
        size_t room = MAX(layout->width, (size_t)WIDEST_HEADER);
        struct str rest = layout->header;
        while (rest.n)
            widen(layout, header_line(&rest, room));
    }
    return pass.status;
}

static void put_header(struct printer *p, struct buf *out)
{
    bool more;
    do {
        more = false;
        vec_each (layout, &p->columns) {
            add_cell(p, layout, header_line(&layout->header, layout->width));
            if (layout->header.n)
                more = true;
        }
        end_line(p, out);
    } while (more);
}

static int put_rows(struct printer *p, struct sheet *sheet, struct buf *out)
{
    struct sheet_pass pass;
    for (sheet_open(&pass, sheet); sheet_next(&pass);) {
        vec_each (layout, &p->columns)
            add_cell(p, layout, cell_text(p, layout, &pass.record));
        end_line(p, out);
    }
    return pass.status;
}

static void put_markdown_cell(struct buf *out, struct str text)
{
    buf_text(out, "| ");
    markdown_add_text(out, text, true);
    buf_char(out, ' ');
}

static int put_markdown(struct printer *p, struct sheet *sheet, struct buf *out)
{
    vec_each (layout, &p->columns)
        put_markdown_cell(out, layout->header);
    buf_text(out, "|\n");
    vec_each (layout, &p->columns)
        buf_text(out, layout->has_text ? "|---" : "|--:");
    buf_text(out, "|\n");

    struct sheet_pass pass;
    for (sheet_open(&pass, sheet); sheet_next(&pass);) {
        vec_each (layout, &p->columns)
            put_markdown_cell(out, cell_text(p, layout, &pass.record));
        buf_text(out, "|\n");
    }
    return pass.status;
}

static int write_table(struct sheet *sheet, bool in_markdown, struct buf *out)
{
    struct printer p = {.widest = sheet->chosen ? SIZE_MAX : WIDEST_TEXT};
    vec_each (column, &sheet->columns) {
        struct str name = column->field.name;
        if (column->filled || sheet->chosen)
            vec_push(&p.columns,
                     (struct layout){.column = column, .unit = unit_of(sheet->type, name), .header = name});
    }

    int status = measure_columns(&p, sheet);
    if (!status && in_markdown) {
        status = put_markdown(&p, sheet, out);
    } else if (!status) {
        put_header(&p, out);
        status = put_rows(&p, sheet, out);
    }

    vec_free(&p.columns);
    buf_free(&p.cell);
    buf_free(&p.line);
    return status;
}

static int write_sheet(struct sheet *sheet, bool in_markdown, struct buf *out)
{
    if (str_is(sheet->type, "tier") && !sheet->chosen && !in_markdown)
        return box_text_write(sheet, out);
    return write_table(sheet, in_markdown, out);
}

static int take(struct export *e, struct record *r)
{
    if (!e->type && record_is(r, "source"))
        return 0;
    return export_collect(e, r);
}

static void put_title(struct buf *out, struct str type, bool in_markdown)
{
    if (in_markdown) {
        buf_text(out, "### ");
        markdown_add_text(out, type, false);
        buf_text(out, "\n\n");
    } else {
        text_wrap(out, "# ", type, SIZE_MAX);
    }
}

static int write_sheets(struct export *e, bool in_markdown)
{
    if (e->sheets.n == 1)
        sheet_check_columns(e->sheets.v);

    vec_each (sheet, &e->sheets) {
        if (sheet > e->sheets.v)
            buf_char(e->out, '\n');
        if (e->sheets.n > 1)
            put_title(e->out, sheet->type, in_markdown);
        if (write_sheet(sheet, in_markdown, e->out))
            return -1;
    }
    return e->sheets.n > 0;
}

static int finish(struct export *e)
{
    return write_sheets(e, false);
}

int export_markdown_tables(struct export *e)
{
    return write_sheets(e, true);
}

const struct exporter table_exporter = {.name = "table", .take = take, .finish = finish, .needs = "records"};
