/* A span or a communication sub-task as a struct: what a reader says about it, in words that name no vendor.
 *
 * Texts are numbers among the caller's names, and 0 when not known. Integers that are not known are NONE. */
#ifndef RECORD_SPAN_H
#define RECORD_SPAN_H

#include "record/record.h"

/* What a span's time is spent on. On the host, the innermost span with a role other than ROLE_WORK decides.
 */
enum role {
    ROLE_UNKNOWN,     /* only in records of the first release, or made by hand */
    ROLE_WORK,        /* a kernel, an operator, Python, a launch */
    ROLE_TRANSFER,    /* communication or a copy; on the host, a call that starts a copy and does not block */
    ROLE_WAIT,        /* the host waits for communication to end */
    ROLE_BACKWARD,    /* the backward pass; in a job with no device, its own time may be such a wait */
    ROLE_SYNC,        /* the host waits for the device: a synchronization, or a copy that blocks */
    ROLE_STREAM_WAIT, /* a stream is told to wait for another one; the host goes on */
    ROLE_DATA,        /* the wait for the data loader, on the host or on the device */
    ROLE_GC,          /* Python's garbage collector */
    ROLE_ALLOCATION,  /* the runtime allocates or frees memory */
    ROLE_COMPILE,     /* kernels are compiled or loaded */
    ROLE_START_UP,    /* the runtime or the profiler starts up */
    ROLE_COUNT
};

/* What a `comm` span does. */
enum operation {
    OPERATION_UNKNOWN,
    OPERATION_ALL_REDUCE,
    OPERATION_ALL_GATHER,
    OPERATION_REDUCE_SCATTER,
    OPERATION_ALL_TO_ALL,
    OPERATION_BARRIER,
    OPERATION_BROADCAST,
    OPERATION_REDUCE,
    OPERATION_GATHER,
    OPERATION_SCATTER,
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_SEND_RECEIVE, /* a batch of sends and receives, or one of the two that does not say which */
    OPERATION_COUNT
};

/* Of a copy, and of a runtime call that makes one. DIRECTION_OTHER is within a device, or not known. */
enum direction { DIRECTION_NONE, DIRECTION_TO_DEVICE, DIRECTION_TO_HOST, DIRECTION_OTHER, DIRECTION_COUNT };

/* Whose code a Python frame is. A built-in function or a module's label has no line. */
enum author { AUTHOR_UNKNOWN, AUTHOR_USER, AUTHOR_LIBRARY, AUTHOR_BUILT_IN, AUTHOR_COUNT };

/* What the own time of a user's Python frame goes into, as far as the calls in it show. */
enum frame_work {
    FRAME_UNKNOWN,
    FRAME_OPERATORS, /* it calls the framework's operators, and so launches kernels */
    FRAME_FILES,
    FRAME_COMPRESSION,
    FRAME_SUBPROCESS,
    FRAME_NETWORK,
    FRAME_SLEEP,
    FRAME_LOGGING,
    FRAME_EVALUATION,
    FRAME_HOOK,
    FRAME_WORK_COUNT
};

/* What kind of work a kernel does, or an operator of a job with no device. */
enum work_class {
    CLASS_NONE, /* it does not compute */
    CLASS_GEMM,
    CLASS_ATTENTION,
    CLASS_CONVOLUTION,
    CLASS_NORMALIZATION,
    CLASS_ELEMENTWISE,
    CLASS_REDUCTION,
    CLASS_INDEXING,
    CLASS_LAYOUT, /* casts, transposes, concatenation */
    CLASS_OTHER,
    CLASS_COUNT
};

/* The part of a training step that launched some work, or what a server's whole step does. */
enum phase {
    PHASE_NONE,
    PHASE_FORWARD,
    PHASE_BACKWARD,
    PHASE_OPTIMIZER,
    PHASE_PREFILL,
    PHASE_DECODE,
    PHASE_MIXED, /* some requests are in prefill, and some in decode */
    PHASE_COUNT
};

/* What a server's step works on. What is not known is 0. */
struct step_batch {
    uint32_t requests, tokens;
    uint8_t phase;
};

/* The host's end of a copy. */
enum host_memory { HOST_MEMORY_UNKNOWN, HOST_MEMORY_PINNED, HOST_MEMORY_PAGEABLE, HOST_MEMORY_COUNT };

/* The `core` of communication that a thread of the host does, and no device. */
#define HOST_CORE "host"

struct span {
    int64_t ts, dur, step, device;
    int64_t launch, issue; /* when the host launched this work, and when the framework handed it over */
    int64_t op_ts;         /* when the call of `op` began, which all the work of that call has in common */
    int64_t size;
    uint32_t requests, tokens; /* of a server's `step` span; 0 when not known */

    uint32_t name;
    uint32_t family; /* the name without the numbers that make it unique; 0 when that is the name itself */
    uint32_t pid, tid, lane, category;
    uint32_t op, site, shapes, core;
    uint32_t annotation, module; /* the innermost of each around its launch */
    uint32_t operands;           /* a JSON object: what the operator's model needs beside `shapes` */
    uint32_t pipes; /* a JSON object: the vendor's own measures of how busy the core's parts were */

    /* Communication. */
    uint32_t collective; /* the profiler's own word */
    uint32_t group_name, group_ranks;
    uint32_t group_id; /* the same on all members of one group, and on no other rank; 0 when not known */
    int64_t group_size;
    int64_t seq; /* the profiler's own number of a collective: the same on all members, unique in the group */
    int64_t peer; /* of a send or a receive, as a rank of the job */

    /* What a ROLE_SYNC call or a ROLE_STREAM_WAIT `control` span waits for, where the profile recorded it:
     * the work on the stream `awaits_tid` that was launched before `awaits_until`. */
    uint32_t awaits_tid;
    int64_t awaits_until;

    uint8_t kind, role, operation, direction, author;
    uint8_t work_class, phase, host_memory;
    bool in_graph; /* a captured graph launched it */
};

/* What a sub-task is to the tables of communication. */
enum task_role {
    TASK_OTHER,
    TASK_WAIT,     /* for a peer's notification */
    TASK_TRANSFER, /* a whole transfer */
    TASK_PAYLOAD,  /* the start of a remote transfer, which the tasks after it complete */
};

struct subtask {
    int64_t ts, dur, step, device, size, iteration, plane;
    int64_t src_rank, dst_rank;               /* within the communicator */
    int64_t global_src_rank, global_dst_rank; /* within the job */
    uint32_t op_name, group_name, name;
    uint32_t transport_type, link_type, rdma_type; /* the vendor's own words */
    int8_t master;                                 /* 1, 0, or -1 when the source has no such flag */

    /* What those words mean; see subtask_complete. */
    uint8_t role, operation;
    bool local;   /* within the chip */
    uint32_t via; /* of a transfer: "RDMA", "HCCS", "PCIE", "SIO", "LOCAL", or "SDMA" for any other link */
};

/* The framework's allocator hands out a block or takes it back. With no `size`, it only gives its totals. */
struct allocation {
    int64_t ts, step;
    int64_t device;              /* NONE for the host's memory */
    int64_t size;                /* below 0 for a free */
    int64_t allocated, reserved; /* the allocator's totals afterwards */
    uint64_t address;            /* what a free has in common with its allocation; 0 when not known */
    uint32_t op, site;
};

/* Where read/meaning.h remembers what the names of one set mean. All zero is ready. */
struct span_rules {
    VEC(struct name_meaning) meanings; /* by name */
    VEC(uint8_t) operations;           /* by name; OPERATION_COUNT until it is known */
    VEC(uint8_t) classes;              /* by name; CLASS_NONE until it is known */
    struct buf scratch;
};

void span_rules_free(struct span_rules *rules);

/* The counters that carry those totals. */
#define ALLOCATED_COUNTER "memory allocated"
#define RESERVED_COUNTER "memory reserved"

/* The words of the records. That of number 0, "not known", is empty. */
extern const char *const role_names[ROLE_COUNT];
extern const char *const operation_names[OPERATION_COUNT];
extern const char *const direction_names[DIRECTION_COUNT];
extern const char *const author_names[AUTHOR_COUNT];
extern const char *const frame_work_names[FRAME_WORK_COUNT];
extern const char *const class_names[CLASS_COUNT];
extern const char *const phase_names[PHASE_COUNT];
extern const char *const host_memory_names[HOST_MEMORY_COUNT];

/* Each fills in the whole struct from a record of its type, and adds the texts to `names`, unescaped. `pid`
 * and `tid` become text; `shapes` and `group_ranks` are as record_name gives them. A word that is not known,
 * as from a later version, counts as missing. Returns -1 for a faulty record, with the cause in failure(). */
MUST_CHECK int span_of(struct record *r, struct intern *names, struct span *span);
MUST_CHECK int subtask_of(struct record *r, struct intern *names, struct subtask *task);
MUST_CHECK int allocation_of(struct record *r, struct intern *names, struct allocation *allocation);

/* The role of a span of which nothing more is known. */
static inline enum role plain_role(enum kind kind)
{
    return kind == KIND_COMM || kind == KIND_COPY ? ROLE_TRANSFER : ROLE_WORK;
}

static inline bool is_point_to_point_operation(enum operation operation)
{
    return operation >= OPERATION_SEND;
}

#endif
