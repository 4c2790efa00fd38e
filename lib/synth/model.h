/* What to simulate: the shape of a job, its groups of ranks, and the faults planted in it. */
#ifndef SYNTH_MODEL_H
#define SYNTH_MODEL_H

#include "base/number.h"
#include "base/pattern.h"

enum fault_kind {
    FAULT_SLOW_COMPUTE,
    FAULT_LOW_FREQUENCY,
    FAULT_LOAD_IMBALANCE,
    FAULT_SLOW_DISPATCH,
    FAULT_SLOW_DATA,
    FAULT_SYNC_COPY,
    FAULT_SLOW_LINK,
    FAULT_SLOW_NETWORK,
    FAULT_GARBAGE,
    FAULT_SCATTERED_STALLS,
    FAULT_HEAVY_STAGE,
    FAULT_SLOW_SCHEDULER,
    FAULT_MISSED_GRAPH,
    FAULT_KIND_COUNT
};

struct fault_description {
    const char *name;  /* in --fault */
    const char *cause; /* what a verdict should call it */
    const char *site;  /* the frame to blame, or NULL */
};

extern const struct fault_description synth_faults[FAULT_KIND_COUNT];

struct fault {
    enum fault_kind kind;
    int64_t first, last; /* the ranks that it affects */
    bool rotating;       /* they take turns */
    double strength;     /* about the share that it adds to a rank's computing, or to a transfer */
    int64_t every;       /* it occurs in every n-th step */
};

/* Multiplies the length of all that has a matching name. */
struct scale {
    struct pattern pattern;
    double factor;
};

enum synth_format { SYNTH_KINETO, SYNTH_ASCEND, SYNTH_ASCEND_DB };

/* How pipeline stages exchange their tensors. */
enum sends {
    SENDS_BUFFERED, /* a send does not wait for its receive */
    SENDS_BLOCKING, /* it does */
    SENDS_BATCHED   /* the same, and a send and a receive share a kernel, which allows the 1F1B schedule */
};

/* A server's mix of steps. */
struct traffic {
    double prefills; /* their share of the steps */
    int64_t prompt;  /* the most tokens in a prefill */
    int64_t batch;   /* the most requests in a decode */
};

/* It owns neither the faults nor the scales. */
struct model {
    int64_t ranks, tensor, pipeline, steps, layers, microbatches;
    int64_t buckets; /* on a stream of their own; NONE for two on the stream of the other all-reduces */
    enum sends sends;
    enum synth_format format; /* it decides the names that a scale sees */
    bool is_server;
    struct traffic traffic;

    int64_t seed, stalls;
    int64_t skew;   /* nanoseconds */
    double noise;   /* the spread of the logarithm of a kernel's time */
    double warm_up; /* the first step's compiling, as a multiple of its computing time */

    const struct fault *faults;
    size_t fault_count;
    struct scale *scales;
    size_t scale_count;
};

/* The ranks first, first + stride, ... */
struct synth_group {
    int32_t id, first, stride, size;
};

enum { RANKS_IN_HOST = 8 };

/* Ranks count through a tensor group first, then through the replicas of a stage, then through the stages. */
int64_t synth_stage_size(const struct model *model);
int64_t synth_replicas(const struct model *model);
struct synth_group synth_tensor_group(const struct model *model, int64_t rank);
struct synth_group synth_data_group(const struct model *model, int64_t rank);
struct synth_group synth_pipeline_group(const struct model *model, int64_t rank);
/* Two ranks of neighbouring stages. */
struct synth_group synth_pair(const struct model *model, int64_t rank, int64_t peer);
/* All ids of groups are below this. */
int64_t synth_group_id_count(const struct model *model);

/* The rank at an index in a group, and the index of a rank. */
int64_t synth_member(struct synth_group group, int64_t index);
int64_t synth_member_index(struct synth_group group, int64_t rank);

/* A slow_link fault on `rank` slows the link to the next member of this group. */
struct synth_group synth_linked_group(const struct model *model, int64_t rank);
int64_t synth_linked_peer(const struct model *model, int64_t rank);

/* `step` counts from 0. */
bool synth_strikes(const struct model *model, const struct fault *fault, int64_t rank, int64_t step);

/* Sources of randomness beside the ranks, each of which is a source of its own. */
enum { RANDOM_STALLS = -1, RANDOM_CLOCKS = -2, RANDOM_TURNS = -3, RANDOM_BATCHES = -4, RANDOM_HANGS = -5 };

/* A number from 0 to below 1 that depends only on the seed and the arguments. */
double synth_random(const struct model *model, int64_t source, int64_t draw, int64_t part);

#endif
