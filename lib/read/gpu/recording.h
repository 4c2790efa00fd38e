/* What the GPU vendors' own profilers have in common. A reader adds the kernels, calls and ranges of each
 * process in any order; gpu_put then links them as PyTorch's traces are linked, and makes each process a
 * rank.
 */
#ifndef READ_GPU_RECORDING_H
#define READ_GPU_RECORDING_H

#include "read/gpu/collectives.h"
#include "read/gpu/environment.h"
#include "read/survey.h"

/* Integers that are not known are NONE. */
struct gpu_process {
    struct timeline t;
    int64_t pid;
    int64_t own_rank; /* the file's word */
    int64_t rank;     /* the one that it is read as; gpu_put sets it */
    int64_t device;   /* the lowest on which it ran a kernel */
    bool has_kernels;
    bool has_runtime_calls; /* so that its launches were recorded */

    int64_t start, end; /* of all that was added */
    size_t untimed;     /* events that had no start or no end */
    bool keeps_events, keeps_args;

    MAP(uint32_t) lanes;
    VEC(uint8_t) kernel_kinds; /* by name; KIND_COUNT until it is known */
    library_calls library_calls;

    MAP(struct membership) memberships; /* by communicator; they have no rank yet */
    int64_t min_world_size;             /* as the payloads show it */
};

struct gpu_recording {
    MAP(struct gpu_process *) processes;
    bool is_survey; /* events are only counted */
    bool keeps_args;

    int64_t base;                   /* added to every time */
    int64_t world_size;             /* or NONE */
    struct environment environment; /* of the command that the profiler ran, which may be a launcher */
};

/* One thing that a process did. */
struct gpu_event {
    int64_t start, end;
    int64_t correlation; /* ties device work to its call, within the process; or NONE */
    uint32_t name, lane;
    bool in_graph; /* false leaves it to the call that launched it */
};

/* `run` is NULL for a survey. */
struct gpu_recording gpu_recording_new(const struct reading *run);
void gpu_recording_free(struct gpu_recording *r);

/* The process with this key, which is made at first. It stays in place. */
struct gpu_process *gpu_process(struct gpu_recording *r, struct str key);
bool gpu_has_kernels(const struct gpu_recording *r);

/* Lanes. Set the process's pid first. A queue stands in for a stream that is not known. */
uint32_t gpu_thread(struct gpu_process *process, int64_t tid);
uint32_t gpu_stream(struct gpu_process *process, int64_t device, int64_t stream);
uint32_t gpu_queue(struct gpu_process *process, int64_t device, int64_t queue);

/* The name tells whether it computes, communicates or copies. */
void gpu_add_kernel(struct gpu_process *process, struct gpu_event kernel);
/* `size` is in bytes, or NONE. */
void gpu_add_copy(struct gpu_process *process, struct gpu_event copy, int64_t size);
/* A call of the runtime, the driver or the collective library. */
void gpu_add_call(struct gpu_process *process, struct gpu_event call);
/* The record of a synchronization, on a stream's lane. If it waits for an event, `awaited_call` is the
 * correlation of the call that recorded that on `awaited_stream`; else both are NONE. */
void gpu_add_sync(struct gpu_process *process, struct gpu_event sync, int64_t awaited_stream,
                  int64_t awaited_call);
/* Time that the profiler or the driver took on a thread. */
void gpu_add_overhead(struct gpu_process *process, struct gpu_event overhead);
/* An NVTX or ROCTx range or mark, whose name is made from `text`. `payload` may be NULL. */
void gpu_add_range(struct gpu_process *process, struct gpu_event range, struct str text,
                   const struct payload *payload);
/* Notes that the process uses the payload's communicator, if it names one. gpu_add_range does so too. */
void gpu_add_membership(struct gpu_process *process, const struct payload *payload);

/* In ranks.c. */

/* Adds the rank, the device work and a fingerprint. Times that count from a base are added too, with the pid;
 * others count from the boot of some machine, and cannot be compared. */
void gpu_survey(struct gpu_recording *r, struct survey *s);
/* Finishes each process that is a rank, writes it, and frees its timeline. */
void gpu_put(struct reading *run, const struct profile *p, struct gpu_recording *r, struct source source);

#endif
