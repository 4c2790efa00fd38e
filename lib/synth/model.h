/* A simulated training job: each rank has a host that runs ahead of its device, a compute stream and a
 * communication stream; collectives end when their last member has come, so waits spread as they do in a real
 * job. */
#ifndef SYNTH_MODEL_H
#define SYNTH_MODEL_H

#include "base/number.h"

#define FAULT_NAMES \
    "slow_compute", "low_frequency", "load_imbalance", "slow_dispatch", "slow_data", "sync_copy", \
        "slow_link", "exposed_communication"
enum fault_cause {
    SLOW_COMPUTE,
    LOW_FREQUENCY,
    LOAD_IMBALANCE,
    SLOW_DISPATCH,
    SLOW_DATA,
    SYNC_COPY,
    SLOW_LINK,
    SLOW_NETWORK,
    FAULT_COUNT
};

struct fault {
    enum fault_cause cause;
    int64_t first, last; /* ranks */
    double strength; /* about the share that it adds to a rank's computing time; for links, to the transfer
                        time */
    int64_t every;   /* it strikes in each n-th step */
};

struct model {
    int64_t ranks, tensor, pipeline, steps, layers, microbatches, stalls, skew, seed;
    double noise;
    const struct fault *faults;
    size_t fault_count;
};

enum act_type {
    ACT_STEP,
    ACT_LOADER,
    ACT_FRAME,
    ACT_SYNC,
    ACT_COPY,
    ACT_KERNEL,
    ACT_COLLECTIVE,
    ACT_SEND,
    ACT_RECEIVE
};

/* The ranks first, first + stride, ... */
struct group {
    int32_t id, first, stride, size;
};

/* One thing that a host does, and the device work that it launches. Times are nanoseconds on the rank's
 * clock. */
struct act {
    int64_t host_ts, host_dur, ts, dur;
    int64_t size; /* bytes; for a kernel, tokens */
    const char *name, *op, *frame;
    enum act_type type;
    int32_t step;
    float mhz;
    /* For communication: */
    struct group group;
    int32_t sequence;  /* in its group */
    int32_t last;      /* the member that came last */
    int64_t transfer;  /* on a healthy link */
    float link_factor; /* of the link to the next member */
    size_t arrivals;   /* the place of the members' start times */
};

typedef VEC(struct act) act_list;

struct run {
    act_list *acts;   /* by rank; NULL when only the time was asked for */
    int_vec arrivals; /* on one clock for all ranks */
    int64_t total;    /* from the first step's start to the last one's end */
};

/* A collective sends equal parts to up to MOST_PLANES peers at once. */
enum { MOST_PLANES = 7, HIDDEN_SIZE = 1024, FIRST_STEP = 10 };

/* The same seed gives the same noise whatever the faults, so two runs differ by the faults alone. */
struct run simulate(const struct model *model, bool record);
void run_free(struct run *run, const struct model *model);

/* The frame to blame for a fault, or NULL. */
const char *fault_site(enum fault_cause cause);
/* The rank at the other end of the link that a slow_link fault on `rank` slows. */
int64_t slow_link_peer(const struct model *model, int64_t rank);

#endif
