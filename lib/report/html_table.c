#include "report/html_table.h"

#include <math.h>

enum { LONGEST_TEXT = 400, WIDEST_CELL = 50 };

void html_table_begin(struct buf *out)
{
    buf_text(out, "<div class=\"scroll\"><table><thead><tr>");
}

void html_head(struct buf *out, struct str name, bool numbers)
{
    buf_text(out, numbers ? "<th class=\"number\">" : "<th>");
    for (struct str word; str_split(&name, "_", &word); buf_text(out, name.p ? " " : ""))
        markup_text(out, word);
}

void html_row(struct buf *out, bool first)
{
    buf_text(out, first ? "\n<tbody><tr>" : "\n<tr>");
}

void html_text(struct buf *out, struct str text)
{
    buf_text(out, text.n > WIDEST_CELL ? "<td title=\"" : "<td>");
    markup_short(out, text, LONGEST_TEXT);
    if (text.n > WIDEST_CELL) {
        buf_text(out, "\">");
        markup_short(out, text, LONGEST_TEXT);
    }
}

void html_number(struct buf *out, double value, enum unit unit)
{
    buf_text(out, "<td data-value=\"");
    buf_double(out, isnan(value) ? -1 : value);
    markup(out, "\">%s", isnan(value) ? "–" : human_value(value, unit).text);
}

void html_table_end(struct buf *out)
{
    buf_text(out, "\n</table></div>\n");
}
