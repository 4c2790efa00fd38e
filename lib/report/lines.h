/* The rows and columns of charts: which of many are shown, and their labels. */
#ifndef REPORT_LINES_H
#define REPORT_LINES_H

#include "report/report.h"

enum grid_axis { AXIS_RANK, AXIS_STEP, AXIS_STAGE, AXIS_REPLICA };

extern const char *const axis_nouns[];

enum priority { PRIORITY_NONE, PRIORITY_NAMED, PRIORITY_FIRST };

/* The rank in focus and its healthy peer come first, and then the others that the verdict names. */
enum priority priority_of_rank(const struct facts *facts, int64_t rank);

/* A row or a column, with what decides whether it is shown. */
struct line {
    int64_t key;
    double heat;
    enum priority priority;
};

typedef VEC(struct line) line_list;

/* Moves the lines to show to the front, in order of key, and returns how many they are: up to 64 that have a
 * priority, and the hottest of the rest. Those fill up to `max`, but are always a few. */
size_t keep_hottest(line_list *lines, size_t max);
void sort_hottest_first(line_list *lines);
/* "44 others, mean", for the lines after the `shown` ones. */
void put_others_label(struct buf *out, const line_list *lines, size_t shown);
/* "rank 5", marked if it is named. */
void put_line_label(struct report *report, enum grid_axis axis, int64_t key);
/* Just "5", likewise. */
void put_line_key(struct report *report, enum grid_axis axis, int64_t key);

#endif
