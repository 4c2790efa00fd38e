/* What the records of rocprofv3 mean, whichever of its three formats they come in. */
#ifndef READ_ROCPROF_RECORDS_H
#define READ_ROCPROF_RECORDS_H

#include "read/gpu/recording.h"

/* All zero is ready, once `process` is set. */
struct rocprof_process {
    struct gpu_process *process;
    MAP(int64_t) devices;        /* the number of each GPU among the GPUs, by agent */
    MAP(uint32_t) products;      /* their names, by that number */
    MAP(int64_t) default_queues; /* by device: the queue of the first kernel on stream 0 */
};

/* Integers that a format does not have are NONE. */
struct rocprof_record {
    int64_t start, end, correlation, thread;
    int64_t agent; /* where a kernel ran, or where a copy went */
    int64_t source_agent, queue, stream, size;
};

extern const struct rocprof_record no_rocprof_record;

void rocprof_add_gpu(struct rocprof_process *r, int64_t agent, int64_t device, struct str product);
/* The number of a kernel's name. */
uint32_t rocprof_kernel_name(struct rocprof_process *r, struct str symbol);

/* An agent that was not added is its own device number. */
void rocprof_add_kernel(struct rocprof_process *r, const struct rocprof_record *record, uint32_t name);
/* `operation` is such as MEMORY_COPY_HOST_TO_DEVICE. */
void rocprof_add_copy(struct rocprof_process *r, const struct rocprof_record *record, struct str operation);
/* `domain` is such as HIP_RUNTIME_API or MARKER_CORE_API. The name of a marker is its message. */
void rocprof_add_region(struct rocprof_process *r, const struct rocprof_record *record, struct str domain,
                        struct str name);

/* Notes the hardware, and frees all but the process itself. */
void rocprof_end_process(struct rocprof_process *r);

#endif
