/* Aligned tables with human units, one a record type. */
#include "record/units.h"
#include "write/box_text.h"
#include "write/export.h"
#include "write/terminal.h"

enum { WIDEST_TEXT = 64, HEADER_WORDS = 14 };

struct layout {
    const struct column *column;
    enum unit unit;
    size_t width;
    bool text;
    struct str header; /* what is left to write of it */
};

struct printer {
    VEC(struct layout) columns;
    size_t widest;
    struct buf cell, line;
};

static struct str cell_text(struct printer *p, struct layout *layout, struct record *r)
{
    const struct json_value *value = record_find(r, layout->column->field);
    double number;
    p->cell.n = 0;
    layout->text |= value->type > JSON_NUMBER;
    if (value->type == JSON_NULL)
        return STR("-");
    if (value->type == JSON_NUMBER && (layout->unit || parse_int(value->text) == NONE) &&
        parse_double(value->text, &number))
        buf_text(&p->cell, human_value(number, str_is(record_get(r, F_kind)->text, "counter") ? UNIT_PLAIN
                                                                                              : layout->unit)
                               .text);
    else
        text_add(&p->cell, record_text(r, value), p->widest);
    return buf_str(&p->cell);
}

static void add_cell(struct printer *p, const struct layout *layout, struct str text)
{
    size_t width = text_width(text), padding = layout->width - LEAST(width, layout->width);
    buf_repeat(&p->line, " ", layout->text ? 0 : padding);
    text_add(&p->line, text, SIZE_MAX);
    buf_repeat(&p->line, " ", 2 + (layout->text ? padding : 0));
}

static void end_line(struct printer *p, struct buf *out)
{
    while (p->line.n && p->line.p[p->line.n - 1] == ' ')
        p->line.n--;
    buf_add(out, buf_str(&p->line));
    buf_char(out, '\n');
    p->line.n = 0;
}

/* Takes the next line off a long name, which breaks after an underscore. */
static struct str header_line(struct str *rest, size_t width)
{
    size_t n = rest->n;
    for (size_t i = 0; rest->n > width && i < rest->n; i++)
        if (rest->p[i] == '_' && (i < width || n == rest->n))
            n = i + 1;
    struct str line = {rest->p, n};
    *rest = str_after(*rest, n);
    return line;
}

static void put_header(struct printer *p, struct buf *out)
{
    vec_each (layout, &p->columns) {
        size_t room = MOST(layout->width, (size_t)HEADER_WORDS);
        for (struct str rest = layout->header; rest.n;) {
            size_t width = text_width(header_line(&rest, room));
            layout->width = MOST(layout->width, width);
        }
    }
    for (bool more = true; more; end_line(p, out)) {
        more = false;
        vec_each (layout, &p->columns) {
            add_cell(p, layout, header_line(&layout->header, layout->width));
            more |= layout->header.n > 0;
        }
    }
}

static int write_table(struct sheet *sheet, struct buf *out)
{
    struct printer p = {.widest = sheet->chosen ? SIZE_MAX : WIDEST_TEXT};
    struct sheet_pass pass;
    vec_each (column, &sheet->columns)
        if (column->filled || sheet->chosen)
            vec_push(&p.columns, (struct layout){column, unit_of(sheet->type, column->field.name),
                                                 .header = column->field.name});
    for (sheet_open(&pass, sheet); sheet_next(&pass);) {
        vec_each (layout, &p.columns) {
            size_t width = text_width(cell_text(&p, layout, &pass.record));
            layout->width = MOST(layout->width, width);
        }
    }
    put_header(&p, out);
    for (sheet_open(&pass, sheet); sheet_next(&pass); end_line(&p, out))
        vec_each (layout, &p.columns)
            add_cell(&p, layout, cell_text(&p, layout, &pass.record));
    vec_free(&p.columns);
    buf_free(&p.cell);
    buf_free(&p.line);
    return pass.status;
}

static int take(struct export *e, struct record *r)
{
    return !e->type && record_is(r, "source") ? 0 : export_collect(e, r);
}

static int finish(struct export *e)
{
    vec_each (sheet, &e->sheets) {
        if (e->sheets.n > 1) {
            buf_text(e->out, sheet > e->sheets.v ? "\n" : "");
            text_wrap(e->out, "# ", sheet->type, SIZE_MAX);
        } else {
            sheet_check_columns(sheet);
        }
        if ((str_is(sheet->type, "tier") && !sheet->chosen ? box_text_write : write_table)(sheet, e->out))
            return -1;
    }
    return e->sheets.n > 0;
}

const struct exporter table_exporter = {"table", take, finish, NULL, "records"};
