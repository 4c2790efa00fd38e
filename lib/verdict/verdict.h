/* The verdict: from the job's account to findings. docs/verdict.md gives the method. */
#ifndef VERDICT_VERDICT_H
#define VERDICT_VERDICT_H

#include "analysis/account.h"
#include "analysis/peers.h"

/* A number behind a finding. */
struct evidence {
    const char *name;
    double value;
    bool is_time;
};

/* What a finding costs in a mean step of each of a server's phases. */
struct phase_costs {
    double in[PHASE_COUNT];
};

/* A finding, an opportunity or a note. What is not known is NONE, NAN, 0 or NULL. It owns its sentences. */
struct finding {
    const char *cause;
    bool is_note, is_opportunity;
    bool limits_verdict; /* it may hide a fault, or stands in the way of an all-clear */
    bool rotating;
    int64_t rank, stage, step, src_rank, dst_rank;

    double lost;           /* by how much a step would be shorter without it */
    int64_t fix;           /* its position in the order of fixes, from 1 */
    double gain;           /* of that fix, after those before it */
    bool covers_all_lines; /* its site and operator are only those of the largest part */
    bool gain_is_bound;    /* the fix takes the whole cost away, which no real one does */

    uint32_t site, op;
    enum phase phase; /* of a server: the one in which it costs, unless there are several; else PHASE_NONE */
    struct phase_costs costs;
    char *summary, *advice, *dig, *differs;
    VEC(struct evidence) evidence;
};

struct rank_overview {
    int64_t rank, stage;
    bool named;
    int64_t peer_rank; /* a healthy one to hold it against, of its stage if there is any; or NONE */
    const struct rank_account *account;
    double_vec own_times; /* one for each step that was judged */
};

/* A named rank's directly-follows graph against its peers'. */
struct rank_difference {
    int64_t rank;
    struct dfg graph;
};

struct verdict {
    const struct account *account;

    VEC(struct finding) findings; /* the costliest first, then the opportunities, then the notes */
    char *headline;               /* what to say when there is no finding; else NULL */
    struct step_parts step;       /* of a typical rank */
    double step_after_fixes;      /* NAN when there is none */
    double step_after_tuning;     /* after those and the opportunities; NAN when none has a gain */

    int64_t focus_rank, peer_rank;      /* the two that are worth a look side by side, or NONE */
    VEC(struct rank_overview) overview; /* of the judged ranks, in order */
    VEC(struct rank_difference) differences;
};

/* Judges a job. It borrows the account. Free the result with verdict_free. */
struct verdict *verdict_of(const struct account *account);
void verdict_free(struct verdict *verdict);

#endif
