/* What the timeline holds: some ranks' spans on one clock, their collectives, and the critical path. */
#ifndef REPORT_SCENE_H
#define REPORT_SCENE_H

#include "base/spool.h"
#include "model/match.h"
#include "report/facts.h"

enum {
    /* The page still opens in well under a second with these. */
    MAX_SCENE_SPANS = 240000,
    MAX_SCENE_RANKS = 128,
};

struct held_rank {
    const struct rank *rank;
    int64_t shift;          /* to add to its times, for the scene's clock */
    bool aligned;           /* collectives set its clock by that of the first rank */
    struct excerpt excerpt; /* what the page holds of it */
};

/* A `path` record. */
struct held_piece {
    int64_t step; /* first, as the key in a spool */
    int64_t rank, ts, dur;
    uint32_t kind, name, op, site; /* among the job's names */
    uint8_t work_class, phase;

    /* A piece of a run is a sum of calls, which lie somewhere within the time of the whole run. */
    int64_t run, calls;     /* or NONE */
    struct interval within; /* its own time, or that of its run */
};

struct collective_member {
    const struct held_rank *held;
    const struct comm_op *op;
    int64_t wait; /* the rest of its time is transfer */
};

struct collective {
    VEC(struct collective_member) members; /* those that the scene holds, by rank */
    const struct collective_member *longest_waiter;
    int64_t awaited; /* the rank that it waited for, or NONE when that is not sure */
    int64_t size;    /* its members in the job, or NONE */
};

/* The names that links have, in the order of their first use. They are the first of the page's texts. */
typedef MAP(uint32_t) linked_names;

/* All zero is empty. */
struct scene {
    range_list wanted_ranks, wanted_steps; /* the user's choice; empty for ours */

    struct job job;
    size_t span_count;
    struct intern host_operations;    /* the rank and start of each communication that a host runs */
    MAP(struct excerpt_step) thinned; /* what `excerpt` records say, by rank and step */

    /* Which of these the page shows is known only when all spans have come. */
    struct spool *all_waits, *all_path_pieces;

    /* After scene_finish. */
    const struct facts *facts;
    VEC(struct held_piece) path;        /* of the steps that it holds */
    VEC(struct held_rank) ranks;        /* the most wanted first */
    VEC(struct collective) collectives; /* the longest wait first */
    int64_t first_step;                 /* the one to show at first, on the first rank; it may be NONE */
    struct span_index *spans_by_name;
    linked_names *linked; /* grows as links are made */
};

/* Takes any record. Returns -1 for a faulty one. */
MUST_CHECK int scene_add(struct scene *scene, struct record *r);
/* Fails when a temporary file could not be used. */
MUST_CHECK int scene_finish(struct scene *scene, const struct facts *facts);

/* NULL for a rank that is not held. */
const struct held_rank *scene_rank(const struct scene *scene, int64_t number);

/* The name of the lane that work is drawn in. */
static inline uint32_t stream_of(const struct span *work)
{
    return work->lane ? work->lane : work->tid;
}

static inline bool is_same_run(const struct held_piece *a, const struct held_piece *b)
{
    return a->run != NONE && a->run == b->run && a->step == b->step && a->rank == b->rank;
}

/* The sub-tasks of communication are held as spans of the host, of a kind and role that no others have. */
static inline bool is_subtask(const struct host_span *span)
{
    return span->kind == KIND_OTHER && (span->role == ROLE_WAIT || span->role == ROLE_TRANSFER);
}

#endif
