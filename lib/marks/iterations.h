/* From one rank's reordered marks to the rows of its step tables. Times are device ticks. */
#ifndef MARKS_ITERATIONS_H
#define MARKS_ITERATIONS_H

#include "marks/reorder.h"

/* A time that was not marked. Ticks are unsigned, so NONE cannot serve. */
#define UNMARKED UINT64_MAX

struct iteration {
    uint64_t model, index;
    uint64_t start, end;
    uint64_t forward_start, backward_end; /* either may be UNMARKED */
    int64_t data_bound;                   /* from the latest end before it to `forward_start`, or NONE */
};

struct marked_collective {
    uint64_t model, index, iteration_end; /* of its iteration */
    uint64_t stream;
    uint64_t start, end; /* the end may be UNMARKED */
};

/* A data fetch or a user's step. The index is that of its own marks. */
struct marked_span {
    uint64_t model, index;
    uint64_t start, end;
};

typedef VEC(struct marked_span) marked_span_list;

/* The rows of one rank. */
struct step_tables {
    int64_t rank, device;
    VEC(struct iteration) iterations; /* by end, then model and index */
    VEC(struct marked_collective) collectives;
    marked_span_list fetches, user_steps;
};

/* All tables of one rank, from its raw marks in any order; repeated marks count once. It sorts `marks`, and
 * warns of those that it cannot use. Free the result with tables_free. */
struct step_tables tables_from_marks(struct mark *marks, size_t count);
void tables_free(struct step_tables *tables);

/* The same for a stream of reordered marks, rank after rank. */

enum {
    TABLE_ITERATIONS = 1, /* with their collectives, and the user's steps */
    TABLE_FETCHES = 2,
};

typedef VEC(struct mark) mark_list;

/* Set `wants` in one that is otherwise zero. */
struct tracker {
    unsigned wants;
    struct stretches stretches;
    MAP(bool) finished_ranks;

    /* The current rank. */
    bool in_rank;
    struct step_tables tables;
    mark_list fetch_marks, step_marks;
    size_t empty, unclosed, unpaired; /* counts for the warnings */

    /* Its current model. */
    enum { ITERATION_IDLE, ITERATION_RUNNING, ITERATION_LOOPING } state;
    struct iteration current;
    uint64_t last_times[TAG_ITERATION_END + 1];    /* by tag */
    size_t closed_collectives, closed_fetch_marks; /* those after belong to the current iteration */
    MAP(size_t) latest_collective;                 /* by stream: its index among the collectives */
};

/* Whether the mark begins another rank. The caller must then call tracker_finish_rank before it adds it. */
static inline bool tracker_leaves_rank(const struct tracker *t, const struct mark *mark)
{
    return t->in_rank && mark->rank != t->tables.rank;
}

/* Fails when the marks are not in the order that trace-reorder gives. */
MUST_CHECK int tracker_add(struct tracker *t, const struct mark *mark);

/* Hands over the wanted tables of the current rank, and warns of the marks that were of no use. Free the
 * result with tables_free. */
struct step_tables tracker_finish_rank(struct tracker *t);
void tracker_free(struct tracker *t);

#endif
