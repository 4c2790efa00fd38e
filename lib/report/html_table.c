#include "report/html_table.h"

#include <math.h>

#include "report/short_names.h"

enum {
    NAME_HEAD = 64,     /* bytes: about the width of a column */
    MAX_BYTES = 600000, /* of one table, so that all of them leave room for the timeline */
};

/* Names can be made short only once all are known, so the markup is held in pieces. */
struct html_piece {
    size_t start;  /* in the table's `html` */
    uint32_t name; /* of the cell with which it starts, or 0 */
    bool starts_row;
};

void html_row(struct html_table *table, struct jump jump)
{
    vec_push(&table->pieces, (struct html_piece){.start = table->html.n, .starts_row = true});
    buf_text(&table->html, "\n<tr");
    put_jump(&table->html, jump);
    buf_char(&table->html, '>');
}

void html_text(struct html_table *table, struct str text)
{
    if (text.n)
        vec_push(&table->pieces,
                 (struct html_piece){.start = table->html.n, .name = name_add(&table->names, text)});
    else
        buf_text(&table->html, "<td>");
}

void html_number(struct html_table *table, double value, enum unit unit)
{
    if (!isfinite(value)) {
        buf_text(&table->html, "<td data-value>–");
        return;
    }

    buf_text(&table->html, "<td data-value=\"");
    buf_double(&table->html, value);
    markup(&table->html, "\">%s", human_value(value, unit).text);
}

void html_integer(struct html_table *table, int64_t value)
{
    html_number(table, value == NONE ? NAN : (double)value, UNIT_PLAIN);
}

struct buf *html_cell(struct html_table *table)
{
    buf_text(&table->html, "<td>");
    return &table->html;
}

static void put_column_name(struct buf *out, const struct html_column *column)
{
    for (const char *c = column->name; *c; c++)
        buf_add(out, *c == '_' ? STR(" ") : (struct str){c, 1});
}

static void put_head(struct buf *out, const struct html_column *columns)
{
    buf_text(out, "<thead><tr>");
    for (const struct html_column *column = columns; column->name; column++) {
        buf_text(out, column->is_text ? "<th" : "<th class=\"number\"");
        if (column->explanation)
            markup(out, " title=\"%s\"", column->explanation);
        buf_char(out, '>');
        put_column_name(out, column);
    }
}

static void put_explanations(struct buf *out, const struct html_column *columns)
{
    bool any = false;
    for (const struct html_column *column = columns; column->name; column++) {
        if (!column->explanation)
            continue;

        buf_text(out, any ? "<b>" : "<p class=\"legend\"><b>");
        put_column_name(out, column);
        markup(out, "</b>: %s ", column->explanation);
        any = true;
    }
    if (any)
        buf_text(out, "</p>\n");
}

static void put_name_cell(struct buf *out, struct str whole, const char *shortened)
{
    if (str_is(whole, shortened))
        markup(out, "<td>%S", whole);
    else
        markup(out, "<td title=\"%S\">%S", whole, str_of(shortened));
}

/* Returns false when rows were left out. */
static bool put_rows(struct buf *out, struct html_table *table)
{
    short_names shortened = shorten_names(&table->names, NAME_HEAD);
    struct str html = buf_str(&table->html);
    size_t limit = out->n + MAX_BYTES, i = 0;

    for (; i < table->pieces.n; i++) {
        const struct html_piece *piece = &table->pieces.v[i];
        if (piece->starts_row && out->n > limit)
            break;

        if (piece->name)
            put_name_cell(out, name_text(&table->names, piece->name), shortened.v[piece->name]);
        size_t end = i + 1 < table->pieces.n ? piece[1].start : html.n;
        buf_add(out, (struct str){html.p + piece->start, end - piece->start});
    }

    short_names_free(&shortened);
    return i == table->pieces.n;
}

void html_table_write(struct html_table *table, struct buf *out)
{
    buf_text(out, table->searchable ? "<div class=\"scroll searchable\"><table>"
                                    : "<div class=\"scroll\"><table>");
    put_head(out, table->columns);
    buf_text(out, "\n<tbody>");
    bool whole = put_rows(out, table);
    buf_text(out, "\n</table></div>\n");

    if (!whole)
        buf_text(out, "<p class=\"legend\">The rows after these are left out, to keep the page small.</p>\n");
    put_explanations(out, table->columns);

    buf_free(&table->html);
    intern_free(&table->names);
    vec_free(&table->pieces);
}
