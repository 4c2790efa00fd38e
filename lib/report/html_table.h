/* Tables that the page's script can sort and search. */
#ifndef REPORT_HTML_TABLE_H
#define REPORT_HTML_TABLE_H

#include "record/units.h"
#include "report/markup.h"

/* Begin, a head for each column, then a row and its cells for each row, and end. */
void html_table_begin(struct buf *out);
void html_head(struct buf *out, struct str name, bool numbers);
void html_row(struct buf *out, bool first);
void html_text(struct buf *out, struct str text);
/* NAN is shown as a dash. */
void html_number(struct buf *out, double value, enum unit unit);
void html_table_end(struct buf *out);

#endif
