/* From one rank's reordered marks to the rows of msprof's step tables. Times are device ticks. */
#ifndef MARKS_ITERATIONS_H
#define MARKS_ITERATIONS_H

#include "marks/reorder.h"

/* A time that was not marked. */
#define UNMARKED UINT64_MAX

struct iteration {
    uint64_t model, index, start, end, forward_start, backward_end;
    int64_t data_bound; /* set when the rank ends */
};

/* A collective, with its iteration's number and end; a fetch, with its marks' own index; or a user's step. */
struct marked_span {
    uint64_t model, index, start, end, iteration_end;
};

enum { TABLE_ITERATIONS = 1, TABLE_FETCHES = 2 };

/* Set `wants` in one that is otherwise zero. */
struct step_tables {
    unsigned wants;
    int64_t rank, device;
    VEC(struct iteration) iterations;
    VEC(struct marked_span) collectives, fetches, user_steps;

    /* The tracker of the current model. */
    struct stretches stretches;
    enum { ITER_IDLE, RUNNING, LOOPING } state;
    struct iteration current;
    uint64_t last_times[TAG_ITERATION_END + 1];
    VEC(struct mark) fetch_marks, step_marks;
    size_t closed_collectives, closed_fetch_marks; /* those after belong to the current iteration */
    MAP(size_t) latest_collective;                 /* by stream: 1 + its place */
    MAP(bool) done_ranks;
    size_t empty, unclosed, unpaired, rows;
};

/* Takes a record of a reordered stream. When a new rank begins, it writes the rows of the last. */
MUST_CHECK int tables_take(struct step_tables *t, struct record *r, struct buf *out);
/* Writes the rows of the current rank, and returns how many all ranks had. */
size_t tables_flush(struct step_tables *t, struct buf *out);

/* `iteration`, `all_reduce` and `step_time` records, and `getnext` records, as wanted. Returns how many. */
size_t tables_write(const struct step_tables *t, struct buf *out);
void tables_clear(struct step_tables *t);

/* Sorts, reorders and adds a rank's raw marks, without their repeats, and works out the rows. */
void tables_from_marks(struct step_tables *t, struct mark *marks, size_t count);

#endif
