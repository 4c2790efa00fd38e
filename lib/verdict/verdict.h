/* The verdict: from the ranks' summaries to findings. docs/verdict.md gives the method. */
#ifndef VERDICT_VERDICT_H
#define VERDICT_VERDICT_H

#include "analysis/peers.h"
#include "analysis/replay.h"
#include "ranking/dfg.h"

enum { VERDICT_WANTS = WANT_SUMMARIES | WANT_COMM_OPS };

/* A number behind a finding. */
struct evidence {
    const char *name;
    double value;
    bool is_time;
};

/* A finding, or a note. What is not known is NONE, NAN, 0 or NULL. It owns its sentences. */
struct finding {
    const char *cause;
    bool is_note;
    bool limits_verdict; /* of a note: what it names may hide a fault */
    bool rotating;
    int64_t rank, stage, step, src_rank, dst_rank;

    double lost;        /* by how much a step would be shorter without it */
    int64_t fix;        /* its place in the order of mending, from 1 */
    double gain;        /* of that fix, after those before it */
    bool gain_is_bound; /* the fix takes the whole cost away, which no real one does */

    uint32_t site, op;
    char *summary, *advice, *dig, *differs;
    VEC(struct evidence) evidence;
};

/* Where the time of the mean step goes on a rank. The parts add up to `wall`; NAN when not known. */
struct step_parts {
    double wall, computing, idle;
    double exposed;           /* communication that nothing overlaps */
    double transfer, waiting; /* its two parts */
};

struct rank_overview {
    int64_t rank, stage;
    bool named;
    int64_t peer_rank; /* a healthy one to hold it against, of its stage if there is any; or NONE */
    struct step_parts step;
    double_vec own_times; /* one for each step that was judged */
};

/* How long a rank waits for one peer in a mean step. */
struct rank_wait {
    int64_t rank, peer; /* the peer is NONE where only its number within a group is known */
    double wait;
    double exposed; /* the part that its computing does not hide, with each moment counted once */
};

/* A named rank's directly-follows graph against its peers'. */
struct rank_difference {
    int64_t rank;
    struct dfg graph;
};

struct verdict {
    struct job *job;
    struct matching matching;

    VEC(struct finding) findings; /* the costliest first, then the notes */
    char *headline;               /* what to say when there is no finding; else NULL */
    size_t ranks, steps;          /* that were judged */
    struct step_parts step;       /* of a typical rank */
    double step_after_fixes;      /* NAN when there is none */
    bool in_ticks;                /* marks with no known rate: there are shares, but no times */

    int64_t focus_rank, peer_rank;      /* the two that are worth a look side by side, or NONE */
    VEC(struct rank_overview) overview; /* of the judged ranks, in order */
    VEC(struct rank_wait) waits;
    VEC(struct rank_difference) differences;

    /* For the critical path, without warm-up and start-up. NULL when no summary has a graph. */
    struct job_graph *detailed_graph;
    struct timing *detailed_timing;
};

/* Takes a finished job that holds VERDICT_WANTS, which it borrows. It drops the steps that cannot be trusted
 * from the job, and fills in `matching`. Free the result with verdict_free. */
struct verdict *verdict_begin(struct job *job);
/* Judges the job, and fills in all the rest. */
void verdict_complete(struct verdict *verdict);
void verdict_free(struct verdict *verdict);

#endif
