/* Tables that the page's script can sort and search, and whose rows lead to the timeline. */
#ifndef REPORT_HTML_TABLE_H
#define REPORT_HTML_TABLE_H

#include "record/units.h"
#include "report/markup.h"

/* A list of them ends with one that has no name. */
struct html_column {
    const char *name;        /* shown with spaces for its underscores */
    const char *explanation; /* or NULL */
    bool is_text;
};

struct html_piece;

/* Set `columns` in one that is otherwise zero. Start each row, then add a cell for each column. */
struct html_table {
    const struct html_column *columns;
    bool searchable;

    struct buf html;
    struct intern names;
    VEC(struct html_piece) pieces;
};

void html_row(struct html_table *table, struct jump jump);
/* A long text is made short, so that it still differs from the others. */
void html_text(struct html_table *table, struct str text);
/* NAN is shown as a dash. */
void html_number(struct html_table *table, double value, enum unit unit);
/* NONE is shown as a dash. */
void html_integer(struct html_table *table, int64_t value);
/* Starts a cell, and returns the buffer for its markup. */
struct buf *html_cell(struct html_table *table);

/* Writes the table with what its columns mean, and frees it. Rows that would make it huge are left out. */
void html_table_write(struct html_table *table, struct buf *out);

#endif
