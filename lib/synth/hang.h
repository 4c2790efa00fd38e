/* A job that hangs, simulated call by call: what PyTorch's flight recorder would hold of it.
 *
 * A device runs its rank's calls in order, and a call ends once all its members have come with the same call.
 * Under NCCL the host runs ahead of the device until the step's last call; under Gloo it waits for each. */
#ifndef SYNTH_HANG_H
#define SYNTH_HANG_H

#include "synth/model.h"

enum planted_how {
    PLANTED_NEVER_CALLED,
    PLANTED_DEVICE_STOPPED,
    PLANTED_NO_DUMP,
    PLANTED_OTHER_CALL,
    PLANTED_NETWORK,
    PLANTED_LAGGING,
    PLANTED_NONE
};

extern const char *const synth_hang_names[PLANTED_NONE + 1];

/* A rank's groups, in the order of their pg_id. */
enum synth_scope { SCOPE_WORLD, SCOPE_TENSOR, SCOPE_DATA, SCOPE_PIPELINE, SCOPE_COUNT };

struct synth_call {
    enum synth_scope scope;
    const char *operation, *dtype;
    int64_t elements;
    int toward;           /* of a send or a receive, the peer's stage less this one's; else 0 */
    const char *function; /* the caller in train.py */
    int64_t line;
    bool blocks_host;
};

typedef VEC(struct synth_call) synth_call_list;

/* In nanoseconds since the job began; NONE for what never happened. */
struct synth_call_times {
    int64_t created, started, completed;
};

struct hung_rank {
    enum planted_how how;
    int64_t fault_index; /* the call at which the fault strikes */
    bool struck;         /* false if another fault blocked the rank before it got there */
    struct synth_call other_call;

    const synth_call_list *step;        /* the calls of each step */
    VEC(struct synth_call_times) calls; /* one for each call that the host made */
};

struct hung_job {
    const struct model *model;
    bool gloo;
    synth_call_list *stages;
    struct hung_rank *ranks;
    int64_t lag; /* what a lagging rank's host loses in each step */
    int64_t end; /* when the last call ended */
};

/* A healthy job that has not run. It borrows the model. */
struct hung_job synth_hang_new(const struct model *model, bool gloo);
void synth_hang_free(struct hung_job *job);

/* Plants a fault at a random call of the last step. Returns -1 with failure() set if no call suits it. */
MUST_CHECK int synth_hang_plant(struct hung_job *job, enum planted_how how, int64_t rank);

/* Runs the job until no rank can go on. Returns the time that lagging ranks add to a step. */
int64_t synth_hang_run(struct hung_job *job);

struct synth_group synth_scope_group(const struct model *model, enum synth_scope scope, int64_t rank);
/* The rank's call at an index, which counts from the start of the job. */
const struct synth_call *synth_call_at(const struct hung_rank *rank, int64_t index);

#endif
