/* All cells of a large heat map, with no numbers. */
#ifndef REPORT_GRID_PICTURE_H
#define REPORT_GRID_PICTURE_H

#include "report/grid.h"

struct hot_cell {
    int64_t row, column;
    double heat; /* from 0 to 1 */
};

struct grid_picture {
    const struct grid_style *style;
    int_vec rows, columns; /* the keys, in any order; each cell's are among them */
    VEC(struct hot_cell) cells;
};

/* Draws the picture if it has a cell, and frees it. */
void grid_picture_draw(struct report *report, struct grid_picture *picture);

#endif
