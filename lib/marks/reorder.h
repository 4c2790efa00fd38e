/* Brings each iteration's marks together where runs of one model overlap, as in a pipeline stage. */
#ifndef MARKS_REORDER_H
#define MARKS_REORDER_H

#include "record/mark.h"

/* Checks that the marks of each rank and model come in one stretch. All zero is ready for use. */
struct stretches {
    MAP(bool) seen;
    struct mark last;
};

/* Returns 1 when the mark begins a new stretch, 0 when it does not, and -1 when its stretch was left before.
 */
MUST_CHECK int stretch_enter(struct stretches *s, const struct mark *mark);
/* Fails with the advice to sort. */
int fail_unsorted(const char *symptom, const struct mark *mark);

struct mark_group {
    struct buf bytes;
    bool begins_run;
};

/* What a range of groups holds: the lowest last tag, and whether any has a last tag other than the
 * iteration's end. */
struct group_range {
    uint16_t lowest;
    bool unfinished;
};

/* Set `out` in one that is otherwise zero. */
struct reorder {
    struct buf *out;
    struct stretches stretches;
    /* The queue is groups[front..back). A tree over them finds the oldest that fits, however many lost their
     * end. */
    struct mark_group *groups;
    struct group_range *tree;
    size_t front, back, cap, dropped;
};

/* `bytes` stand for the mark in the output, followed by `ending`. The marks must be sorted. */
MUST_CHECK int reorder_add(struct reorder *q, const struct mark *mark, struct str bytes, struct str ending);
/* Writes the groups that are left, and frees all. */
void reorder_finish(struct reorder *q);

#endif
