/* What several parts of the report need to know of the job. Each figure is held once, so that they agree. */
#ifndef REPORT_FACTS_H
#define REPORT_FACTS_H

#include "analysis/excerpt.h"

/* How a step is spent, as a record gives it. `exposed` is communication that no computing hides, and
 * `waiting` is part of it. */
struct step_times {
    double computing, exposed, waiting, idle;
};

struct step_facts {
    int64_t number;
    bool counted;            /* false for warm-up, and for any other step that the verdict set aside */
    bool replaces;           /* an earlier record of the same step */
    struct step_times times; /* `waiting` is not known for single steps */
};

/* After facts_finish, it has each step once, in the order of their numbers. */
typedef VEC(struct step_facts) step_list;

/* The counters that the page draws. */
enum curve { CURVE_FREQUENCY, CURVE_ALLOCATED, CURVE_RESERVED, CURVE_COUNT };

struct rank_facts {
    int64_t rank;
    int64_t stage, peer; /* or NONE; the peer is a healthy rank of the same stage */
    bool named;
    double on_path; /* its time in the `path` records */

    bool has_mean;
    struct step_times mean; /* over the steps that the verdict judged */

    step_list steps;                 /* from `rank_step` records */
    step_list overlaps;              /* from `overlap` records */
    sample_list curves[CURVE_COUNT]; /* in time order after facts_finish */
    int64_t memory_device;           /* whose memory the curves show; NONE for the host's */
};

/* All zero is empty. */
struct facts {
    MAP(struct rank_facts) ranks; /* as they came */
    int_vec named;                /* the ranks of the findings, costliest first */

    /* From the `job` record. */
    bool has_verdict;
    int64_t focus, peer;
    double wall, after_fixes;

    char *hardware, *path; /* of the first source that says; or NULL */
};

/* Takes any record. Returns -1 for a faulty one. */
MUST_CHECK int facts_add(struct facts *facts, struct record *r);
void facts_finish(struct facts *facts);

/* NULL for a rank of which nothing is known. */
const struct rank_facts *facts_of(const struct facts *facts, int64_t rank);
bool is_named(const struct facts *facts, int64_t rank);
/* A healthy peer to compare a named rank with, or NONE. */
int64_t healthy_peer(const struct facts *facts, int64_t rank);
/* NULL when no `rank_step` record gives it. */
const struct step_facts *step_facts_of(const struct facts *facts, int64_t rank, int64_t step);

/* True for any step of a rank whose steps no record gives. */
bool is_counted_step(const struct facts *facts, int64_t rank, int64_t step);
/* A step's time without its communication, or NAN when no record gives it. */
double own_time_in(const struct facts *facts, int64_t rank, int64_t step);
/* Whether no rank of the same stage has a longer own time in the step. */
bool is_slowest_in(const struct facts *facts, int64_t rank, int64_t step);

/* Puts `ranks`, which are sorted, in the order in which the timeline wants them: the rank in focus and its
 * peer, each named rank and its peer, one of each stage, and then the rest: those on the critical path,
 * the longest there first, and the others spread evenly. Returns how many come before the rest. */
size_t order_by_interest(const struct facts *facts, int_vec *ranks);

#endif
