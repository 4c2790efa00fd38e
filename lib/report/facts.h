/* What several parts of the report need to know of the job. Each figure is held once, so that they agree. */
#ifndef REPORT_FACTS_H
#define REPORT_FACTS_H

#include "analysis/excerpt.h"

/* How a step is spent. `exposed` is communication that no computing hides, and `waiting` is part of it. */
struct step_times {
    double computing, exposed, waiting, idle;
};

struct step_facts {
    int64_t number, ts;
    struct step_times times; /* `waiting` is not known for single steps */
};

/* One rank's wait in one operation. */
struct wait_facts {
    int64_t ts, step, peer;
    double wait;
    bool peer_is_local; /* it counts within the communicator */
};

/* The counters that the page draws. */
enum curve { CURVE_FREQUENCY, CURVE_ALLOCATED, CURVE_RESERVED, CURVE_COUNT };

struct rank_facts {
    int64_t rank;
    int64_t stage, peer; /* or NONE; the peer is a healthy rank of the same stage */
    bool named;

    bool has_mean;
    struct step_times mean; /* over the steps that the verdict judged */

    VEC(struct step_facts) steps;    /* from summaries, in time order */
    VEC(struct step_facts) overlaps; /* from trace-overlap */
    VEC(struct wait_facts) waits;    /* in time order after facts_finish, as are the curves */
    sample_list curves[CURVE_COUNT];
    int64_t memory_device; /* whose memory the curves show; NONE for the host's */
};

/* All zero is empty. */
struct facts {
    MAP(struct rank_facts) ranks; /* as they came */
    int_vec named;                /* the ranks of the findings, costliest first */
    size_t warm_up_steps;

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
/* A healthy rank to hold a named one against, or NONE. */
int64_t healthy_peer(const struct facts *facts, int64_t rank);
/* The longest wait in the operation that starts at `ts`, or NULL. */
const struct wait_facts *wait_at(const struct facts *facts, int64_t rank, int64_t ts);

/* Puts `ranks`, which are sorted, in the order in which the timeline wants them: the rank in focus and its
 * peer, each named rank and its peer, one of each stage, and then the rest, spread evenly. Returns how many
 * come before the rest. */
size_t order_by_interest(const struct facts *facts, int_vec *ranks);

#endif
