/* The records of a job's timelines in memory, rank by rank, with only the parts that an analysis asks for. */
#ifndef ANALYSIS_JOB_H
#define ANALYSIS_JOB_H

#include "record/mark.h"

/* What to hold: a bit for each kind of span, then these. */
enum {
    WANT_COMPUTE = 1 << KIND_COMPUTE,
    WANT_COMM = 1 << KIND_COMM,
    WANT_COPIES = 1 << KIND_COPY,
    WANT_STEPS = 1 << KIND_STEP,
    WANT_HOST = (1 << KIND_COUNT) - (1 << KIND_OP),
    WANT_TASKS = 1 << KIND_COUNT,
    WANT_CLOCK = WANT_TASKS << 1, /* the counters of the core frequency */
    WANT_MARKS = WANT_CLOCK << 1,
    WANT_ORIGINS = WANT_MARKS << 1, /* of device work: launch, issue, op, site, shapes and lane */
};

/* Texts are numbers among the job's `names`; what is not known is 0 or NONE. */
struct work {
    int64_t ts, dur, step, device, launch, issue, size, group_size;
    uint32_t name, op, site, shapes, lane, group, group_ranks, collective;
    uint8_t kind;
    bool fetch; /* Ascend's GetNext, which looks like computing and is a wait for data */
};

struct host_span {
    int64_t ts, dur, step;
    uint32_t name;
    unsigned thread : 24; /* its place among the rank's `threads` */
    unsigned kind : 8;
};

enum task_role { TASK_OTHER, TASK_WAIT, TASK_SDMA, TASK_PAYLOAD };
/* LOCAL is last, since only the link table has it. */
enum transport { VIA_RDMA, VIA_HCCS, VIA_PCIE, VIA_SDMA, VIA_SIO, VIA_LOCAL, TRANSPORT_COUNT };
extern const char *const transport_names[TRANSPORT_COUNT];

struct task {
    int64_t ts, dur, size, plane, src, dst, global_src, global_dst;
    uint32_t owner; /* its place among the rank's `operators` */
    uint8_t role, transport;
    bool master;
};

struct comm_operator {
    uint32_t name, group;
    int64_t iteration, step, start;
};

struct clock_sample {
    int64_t ts;
    double mhz;
};

struct rank {
    int64_t rank, world_size;
    bool several_groups; /* among its operators */
    VEC(struct work) work;
    VEC(struct host_span) host;
    VEC(struct task) tasks;
    VEC(struct clock_sample) clock;
    VEC(struct mark) marks; /* as they came */
    double tick_mhz;        /* of the marks, or 0 */
    MAP(struct comm_operator) operators;
    MAP(uint32_t) threads; /* the lane's name, by tid */
};

/* Set `wants` in one that is otherwise zero. */
struct job {
    unsigned wants;
    struct intern names;
    MAP(struct rank) ranks;
    size_t last; /* the place of the last record's rank */
};

MUST_CHECK int job_add(struct job *job, struct record *r);
/* Puts the ranks in order, and all that they hold in time order. Nothing can be added afterwards. */
void job_finish(struct job *job);

static inline struct str job_text(const struct job *job, uint32_t name)
{
    return name_text(&job->names, name);
}

static inline bool is_busy(const struct work *work)
{
    return work->kind == KIND_COMPUTE || work->kind == KIND_COMM;
}

/* A name that like work has in common: Ascend numbers each collective. */
static inline uint32_t lasting_name(const struct job *job, const struct work *work)
{
    return work->collective && str_starts(job_text(job, work->name), "hcom_") ? work->collective : work->name;
}

/* The fields of a `comm` span from group_name to collective. */
void put_group(struct buf *out, const struct job *job, const struct work *work);

/* Whether an operator or a collective of this name is a send or a receive. */
bool is_point_to_point(struct str name);
/* The same for a `comm` span, which goes by its collective: an all-to-all runs in a SendRecv kernel too. */
bool work_is_point_to_point(const struct job *job, const struct work *work);

#endif
