/* Brings each iteration's marks together where runs of one model overlap, as in a pipeline stage. */
#ifndef MARKS_REORDER_H
#define MARKS_REORDER_H

#include "record/mark.h"

static inline bool is_collective_tag(uint64_t tag)
{
    return tag >= TAG_FIRST_COLLECTIVE && tag < TAG_FIRST_FETCH;
}

static inline bool is_fetch_tag(uint64_t tag)
{
    return tag >= TAG_FIRST_FETCH && tag < TAG_STEP_START;
}

/* Checks that the marks of each rank and model come in one stretch. All zero is ready for use. */
struct stretches {
    MAP(bool) seen; /* by rank and model */
    struct mark last;
};

/* Returns 1 when the mark begins a new stretch, and 0 when it does not. Fails when its stretch was left
 * before. */
MUST_CHECK int stretch_enter(struct stretches *s, const struct mark *mark);

/* Fails with the advice to sort. `symptom` completes "the marks of rank 0, model 1 ...". */
int fail_unsorted(const char *symptom, const struct mark *mark);

/* The marks of one iteration, held until it ends. */
struct mark_group {
    struct buf bytes;
    bool begins_run;
};

/* A summary of the last tags of a range of groups. */
struct group_range {
    uint16_t lowest_tag;
    bool unfinished; /* one of them is not TAG_ITERATION_END */
};

/* Set `out` in one that is otherwise zero. */
struct reorder {
    struct buf *out;
    struct stretches stretches;
    size_t dropped;

    /* The queue is groups[front..back), with room for `cap`. */
    struct mark_group *groups;
    size_t front, back, cap;

    /* A binary tree over that array finds the oldest group that takes a mark, however many lost their end.
     * Node 1 is the root, node n has the children 2n and 2n + 1, and the leaves begin at `cap`. */
    struct group_range *tree;
};

/* `bytes` stand for the mark in the output, followed by `ending`. Fails when the marks are not sorted. */
MUST_CHECK int reorder_add(struct reorder *q, const struct mark *mark, struct str bytes, struct str ending);

/* Writes the groups that are left, warns of dropped marks, and frees all. */
void reorder_finish(struct reorder *q);

#endif
