/* An act is one thing that a simulated host does, with the device work that it launches. */
#ifndef SYNTH_ACT_H
#define SYNTH_ACT_H

#include "synth/model.h"

#define SYNTH_LOADER "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"

enum {
    MICROSECOND = 1000,
    HIDDEN_SIZE = 1024,
    FIRST_STEP = 10, /* the number of the first step in a profile */
    MAX_PLANES = 7   /* a collective sends equal parts to this many peers at once */
};

enum act_type {
    ACT_STEP,   /* it spans all other acts of its step */
    ACT_LOADER, /* a wait for the next batch */
    ACT_FRAME,  /* Python that launches nothing */
    ACT_SYNC,   /* a wait for the compute stream */
    ACT_COPY,   /* to the device; the host waits until it is done */
    ACT_KERNEL,
    ACT_ALL_REDUCE,
    ACT_SEND,
    ACT_RECEIVE,
    ACT_BATCH /* a send, a receive or both, with one peer */
};

enum act_stream { STREAM_COMPUTE, STREAM_COLLECTIVES, STREAM_GRADIENTS, STREAM_PIPELINE, STREAM_COUNT };

struct act_comm {
    struct synth_group group; /* as the profile gives it */
    int32_t sequence;         /* among this rank's operations in that group */
    int32_t peer;             /* the other rank of a send, a receive or a batch */
    int64_t transfer;         /* on healthy links */
    double link_factor;       /* of the link to the next member */

    /* Of an all-reduce, once it has run: */
    int32_t latest;  /* the index in the group of the member that came last */
    size_t arrivals; /* where the members' start times begin in the run's list of them */
};

/* Times are nanoseconds on the rank's clock. All text is static. */
struct act {
    enum act_type type;
    enum act_stream stream;
    int32_t step;
    float mhz;

    /* The host's part. */
    const char *frame; /* the Python frame; NULL for a step */
    const char *op;    /* the operator or annotation in it, or NULL */
    int64_t host_ts, host_dur;

    /* The device's part. */
    const char *name;
    int64_t ts, dur;
    int64_t size; /* bytes; for a kernel, tokens */

    bool backward;       /* it belongs to the backward pass */
    bool overlaps;       /* communication that the compute stream does not wait for at once */
    bool needs_buckets;  /* a kernel that waits for all such communication */
    int64_t autograd_id; /* shared by a layer's operator and its gradient; else NONE */
    struct act_comm comm;
};

typedef VEC(struct act) act_list;

static inline bool act_communicates(const struct act *act)
{
    return act->stream != STREAM_COMPUTE;
}

#endif
