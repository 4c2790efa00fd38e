/* What the parts of the reader of Nsight Systems' SQLite export share. Each load function adds one or two
 * tables, which may be missing, and returns -1 with the cause in failure(). */
#ifndef READ_NSIGHT_EXPORT_H
#define READ_NSIGHT_EXPORT_H

#include "read/database.h"
#include "read/gpu/recording.h"

#define NSIGHT_KERNELS "CUPTI_ACTIVITY_KIND_KERNEL"
#define NSIGHT_GRAPHS "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"
#define NSIGHT_CALLS "CUPTI_ACTIVITY_KIND_RUNTIME"
#define NSIGHT_RANGES "NVTX_EVENTS"

struct nsight_export {
    const struct profile *p;
    struct gpu_recording recording;
    bool names_no_processes; /* its kernels have no globalPid, so all is taken for one process */

    struct intern texts;
    MAP(uint32_t) strings; /* the table StringIds: numbers among `texts`, by id */

    /* Rows of one process mostly follow each other. */
    struct gpu_process *last_process;
    int64_t last_key;
};

/* The process of a globalPid or a globalTid. */
struct gpu_process *nsight_process(struct nsight_export *e, int64_t global_id);
/* The lane of a globalTid, in its process. */
uint32_t nsight_thread(struct gpu_process *process, int64_t global_tid);
/* Empty for an id that is not there. */
struct str nsight_string(const struct nsight_export *e, int64_t id);

/* In device.c. */
MUST_CHECK int nsight_load_kernels(struct nsight_export *e);
MUST_CHECK int nsight_load_graphs(struct nsight_export *e);
MUST_CHECK int nsight_load_copies(struct nsight_export *e);
MUST_CHECK int nsight_load_fills(struct nsight_export *e);
MUST_CHECK int nsight_load_syncs(struct nsight_export *e);

/* In host.c. */
MUST_CHECK int nsight_load_calls(struct nsight_export *e);
MUST_CHECK int nsight_load_overhead(struct nsight_export *e);
MUST_CHECK int nsight_load_ranges(struct nsight_export *e);
/* Of the ranges, only which communicators each process uses. */
MUST_CHECK int nsight_load_memberships(struct nsight_export *e);
MUST_CHECK int nsight_load_thread_names(struct nsight_export *e);

#endif
