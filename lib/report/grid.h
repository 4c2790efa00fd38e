/* A heat map with its numbers written in. Of a large one it shows the hottest rows and columns, and sums up
 * the rest. */
#ifndef REPORT_GRID_H
#define REPORT_GRID_H

#include "report/report.h"

/* Its value is sum / weight. */
struct cell {
    double sum, weight;
};

/* By row and column. */
typedef MAP(struct cell) grid;

struct grid_look {
    const char *title, *rows, *columns; /* such as "rank" and "step" */
    const char *legend;                 /* what a cell holds, with its unit */
    double scale;                       /* a value is shown times this */
    bool low_is_hot, from_zero, columns_are_ranks;
};

void grid_draw(struct report *report, const grid *cells, const struct grid_look *look);

/* A row or a column, with the heat that earns it a place. */
struct line {
    int64_t key;
    double heat;
};

/* Keeps the `most` hottest, named ranks first if `ranks`, in order of key. Returns how many. */
size_t keep_hottest(const struct report *report, struct line *lines, size_t count, size_t most, bool ranks);
/* "rank 5", marked if it is named. */
void put_line_label(struct report *report, double x, double y, const char *anchor, const char *noun,
                    int64_t key, bool is_rank);

#endif
