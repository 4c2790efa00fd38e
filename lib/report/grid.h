/* A heat map with its numbers written in. A large one shows the rows and columns that stand out most or that
 * the verdict names, and the others taken together, under a small picture of all. */
#ifndef REPORT_GRID_H
#define REPORT_GRID_H

#include "report/lines.h"

/* Its value is sum / weight. */
struct cell {
    int64_t row, column;
    double sum, weight;
    int64_t rank; /* in a grid `of_ranks` */
};

/* All zero is empty. */
struct grid {
    MAP(struct cell) cells;
    int_vec empty_rows;        /* rows to count, even if they have no cell */
    int_vec uncounted_columns; /* steps that take no part in the colours and in the means */
    int_vec faulty_ranks;      /* to show beside the named ones, such as the ends of a slow link */
};

/* The cell, which is added if it is new. The pointer holds until the next new one. */
struct cell *grid_at(struct grid *grid, int64_t row, int64_t column);

/* On an axis of ranks, NONE is an unknown rank, and this is several ranks taken together. */
#define OTHER_RANKS (NONE + 1)

struct grid_style {
    const char *title;
    enum grid_axis rows, columns;
    const char *columns_title;
    const char *legend; /* what a cell holds, with its unit */
    double scale;       /* a value is shown times this */
    bool low_is_hot;
    bool adds_up;  /* a row's cells are parts of a total, and a missing one is 0; else it is not known */
    bool of_ranks; /* each cell is one rank */
};

/* Draws the grid, and frees it. */
void grid_draw(struct report *report, struct grid *grid, const struct grid_style *style);
void grid_free(struct grid *grid);

#endif
