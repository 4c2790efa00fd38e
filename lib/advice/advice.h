/* Sound work that could be done faster. A rule looks at one rank, and says what time a fix should leave to
 * its kernels and its host. The verdict replays the job with those times; see docs/advice.md.
 *
 * A rule is a file in this folder, and a row of the table in advice.c. Times are nanoseconds. */
#ifndef ADVICE_ADVICE_H
#define ADVICE_ADVICE_H

#include "advice/sequence.h"
#include "analysis/efficiency.h"

/* What a rule knows of a rank, once all its windows have passed. Its spans are gone by then. */
struct advice_input {
    struct job *job;
    const struct rank *rank; /* with its steps and its `summary` */
    const struct kernel_table *kernels;
    const struct efficiency *efficiency; /* finished, but for the headroom */
    struct sequence *sequence;           /* the advisor's */
    int64_t spare_memory;                /* bytes of the device that are free at the peak, or NONE */
    bool is_serving;
};

/* What one rule proposes for one rank. The rule has fired if it sets `summary`. */
struct proposal {
    uint32_t site, op; /* among the job's names; if both stay 0, those of the row that saves most */
    /* From xprintf. The summary says what was seen, and not what the step would gain, which only the replay
     * knows. The advice says what to change. */
    char *summary, *advice;

    /* The rest is set by the functions below. */
    const struct kernel_table *kernels;
    struct row_saving *rows; /* by row; NULL until one saves anything */
    VEC(struct host_saving) host;
    VEC(struct assumption) evidence;
};

/* The shares of a row's time and of its launches that a fix takes away. */
struct row_saving {
    double time, launches;
};

struct host_saving {
    uint32_t op;
    double share;
};

struct assumption {
    const char *name; /* a literal; it is declared under `evidence` in schemas/opportunity.json */
    double value;
    bool is_time;
};

struct advice_rule {
    const char *cause;

    /* Only for a rule that needs the spans. Its state begins all zero. `add` sees each window in time order
     * (started_each goes through the new work); it should return early once it has seen a few steps. */
    size_t state_size;
    void (*add)(void *state, struct job *job, const struct rank *rank);
    void (*release)(void *state); /* frees what the state points to */

    void (*propose)(void *state, const struct advice_input *in, struct proposal *p);
    bool is_for_training; /* a server has no backward pass and no optimizer */
};

/* For the rules. A `share` is from 0 to 1, and of the row as recorded, so that the shares of several calls
 * for one row add up, to 1 at most. */

/* The fix takes this share of the row's device time away. Of communication that is the transfer. */
void save_time(struct proposal *p, const struct kernel_row *row, double share);
/* This share of the row's launches goes, and with them the host's time in their operator and at their line.
 * Their device time goes only by save_time. */
void save_launches(struct proposal *p, const struct kernel_row *row, double share);
/* This share goes of the host's time in the operator or runtime call of that name. */
void save_host_time(struct proposal *p, uint32_t op, double share);
void assume_number(struct proposal *p, const char *name, double value);
void assume_time(struct proposal *p, const char *name, double time);

/* The use that a row belongs to, or NULL. */
const struct operator_use *use_of_row(const struct advice_input *in, const struct kernel_row *row);

/* For the caller of the rules. All zero is empty. */
struct advisor {
    void **states; /* by rule */
    struct sequence sequence;
};

/* Shows the rank's current window to the rules. It may add to the job's names. */
void advisor_add(struct advisor *advisor, struct job *job, const struct rank *rank);
/* Adds what the rules propose to the rank's summary, whose graph is finished, and frees the advisor. */
void advisor_finish(struct advisor *advisor, const struct advice_input *in, struct rank_summary *summary);

#endif
