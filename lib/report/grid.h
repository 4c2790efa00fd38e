/* A heat map with its numbers written in. A large one shows only the rows and columns that stand out most,
 * under a small picture of all. */
#ifndef REPORT_GRID_H
#define REPORT_GRID_H

#include "report/report.h"

/* Its value is sum / weight. */
struct cell {
    int64_t row, column;
    double sum, weight;
    int64_t rank; /* in a grid `of_ranks` */
};

/* All zero is empty. */
struct grid {
    MAP(struct cell) cells;
    int_vec empty_rows; /* rows to count, even if they have no cell */
};

/* The cell, which is added if it is new. The pointer holds until the next new one. */
struct cell *grid_at(struct grid *grid, int64_t row, int64_t column);

/* On an axis of ranks, NONE is an unknown rank, and this is several ranks taken together. */
#define OTHER_RANKS (NONE + 1)

enum grid_axis { AXIS_RANK, AXIS_STEP, AXIS_STAGE, AXIS_REPLICA };

struct grid_style {
    const char *title;
    enum grid_axis rows, columns;
    const char *columns_title;
    const char *legend; /* what a cell holds, with its unit */
    double scale;       /* a value is shown times this */
    bool low_is_hot;
    bool missing_is_zero; /* else a missing cell is not known */
    bool of_ranks;        /* each cell is one rank */
};

/* Draws the grid, and frees it. */
void grid_draw(struct report *report, struct grid *grid, const struct grid_style *style);

/* A row or a column, with the heat that decides whether it is shown. */
struct line {
    int64_t key;
    double heat;
};

typedef VEC(struct line) line_list;

/* Moves the `max` hottest to the front, in order of key, and returns how many they are. On an axis of ranks,
 * the rank in focus and its healthy peer are always kept. */
size_t keep_hottest(const struct facts *facts, line_list *lines, size_t max, enum grid_axis axis);
/* "rank 5", marked if it is named. */
void put_line_label(struct report *report, enum grid_axis axis, int64_t key);

#endif
