/* What the verdict needs of a rank. trace-summarize makes these, and trace-diagnose reads them
 * back. Times are nanoseconds. */
#ifndef MODEL_SUMMARY_H
#define MODEL_SUMMARY_H

#include "model/opportunity.h"

/* Why a device idles. */
enum idle_cause {
    IDLE_DATA,
    IDLE_GC,
    IDLE_COMPILE,
    IDLE_COPY,
    IDLE_SYNC,
    IDLE_PYTHON, /* the host runs Python or operators, and has not launched the next work yet */
    IDLE_ALLOCATOR,
    IDLE_START_UP,
    IDLE_UNEXPLAINED, /* the next work was launched already, or the profile does not show the host */
    IDLE_CAUSE_COUNT
};

/* Each cause's word in records. */
extern const char *const idle_cause_names[IDLE_CAUSE_COUNT];

/* Why a device would idle while its host is in a span of this role. */
enum idle_cause idle_cause_of(enum role role, enum direction direction);

#define NO_JOB_STEP SIZE_MAX

/* One step of a rank. It ends with the step's last work, and begins where the step before ended; failing
 * that, where the host began it. So the steps' lengths add up to the job's. */
struct rank_step {
    int64_t number; /* NONE when the rank has no steps, and this is all of its work */
    int64_t ts, wall;
    bool continues;  /* it begins where the step before ended */
    size_t job_step; /* the job's step that this is, or NO_JOB_STEP until the ranks' steps are matched */

    uint8_t phase;            /* of a server's step: prefill, decode or mixed; else PHASE_NONE */
    int64_t requests, tokens; /* in a server's batch; 0 when not known */

    int64_t computing, exposed, idle; /* they add up to `wall`; of marks, only `idle` is known */
    int64_t idle_by[IDLE_CAUSE_COUNT];
    int64_t after_sync; /* the part of IDLE_PYTHON that follows a blocking call */
    int64_t longest_gap;
    int64_t kernels, blocking_calls;
    int64_t python_calls;   /* that the profiler recorded on the threads that feed the device */
    int64_t gradient_syncs; /* backward passes that reduce their gradients, for each step of the optimizer */
    int64_t outside; /* beside `wall`: time at the profile's edge in which the device may run work that the
                        file lacks */
    int64_t copy_bytes, copy_time;        /* of the copies to or from the host */
    int64_t pinned_bytes, pageable_bytes; /* of those, where the profile says which memory they use */
    int64_t graph_time;                   /* the sum of the compute spans that graphs launched */
    int64_t lost_launches;                /* launches with no device work, and graphs recorded as one piece */
    double volume;                        /* the elements of all inputs, or 0 without shapes */
    double mhz;                           /* the mean core clock while computing, or NAN */

    /* Of a server's step: the shares of the peak FLOP/s and of the memory's peak bandwidth that it reaches,
     * and the share of its kernel time that they count. 0 or NAN when not known. */
    double mfu, mbu, modeled_share;
};

enum figure_type {
    FIGURE_AMOUNT,      /* an int64_t that is 0 or more */
    FIGURE_HOST_AMOUNT, /* the same, but where the profile does not show the host, 0 means "not known" */
    FIGURE_REAL,        /* a double; it is not known unless it is above 0 */
};

/* A measured member of `struct rank_step`, and its field in the record. */
struct step_figure {
    const char *field;
    size_t offset;
    enum figure_type type;
};

/* All of them, in the order of their columns. The last row has no field. Records are written and read by this
 * table, so a new figure is a member, a row here, and a field in schemas/rank_step.json. */
extern const struct step_figure step_figures[];

static inline int64_t *step_amount(const struct rank_step *step, const struct step_figure *figure)
{
    return (void *)((char *)step + figure->offset);
}

static inline double *step_real(const struct rank_step *step, const struct step_figure *figure)
{
    return (void *)((char *)step + figure->offset);
}

/* The time that a rank needs for a step when nobody keeps it waiting. A rank that waits does so inside
 * communication, so this tells the origin of a delay from its victims, and needs no common clock. */
static inline int64_t own_time(const struct rank_step *step)
{
    return step->computing + step->idle;
}

/* All calls of one kernel on one set of shapes. */
struct kernel_sum {
    uint32_t name, shapes, site;
    uint32_t count;
    double total, volume;
    uint8_t work_class, phase;
};

/* The idle time that one cause has at one line. */
struct idle_site {
    uint32_t frame, site, op;
    enum idle_cause cause;
    int64_t time;
};

/* A node of the rank's directly-follows graph, and an edge between two of their indexes. */
struct activity {
    uint32_t name;
    int64_t count, total;

    /* Of a user's frame that has a part in the steps: its thread feeds the device, or holds the GIL. */
    bool is_frame;
    enum frame_work work;
    int64_t background; /* the time in which it holds the GIL on a thread that does not feed the device */
};

struct succession {
    uint32_t from, to;
    int64_t count;
};

/* A link's transfers of similar sizes. */
struct link_sum {
    int64_t src, dst, size_class;
    uint32_t group; /* set when `src` and `dst` count within this group, and not within the job */
    uint32_t transport;
    int64_t count, bytes, total, exposed;
    double pace; /* the median, in nanoseconds a byte */
};

/* The collectives of one group, operation and size. */
struct collective_sum {
    uint32_t group_name, group_ranks, collective;
    int64_t group_size, size, count;
    int64_t lower_quartile;
};

/* Whom a rank waited for in one operator. */
struct comm_wait {
    int64_t rank, step, ts, peer, wait;
    uint32_t op_name, group_name;
    bool peer_in_group; /* `peer` counts within the group, since the job's number is not known */
};

typedef VEC(struct comm_wait) wait_list;

/* The memory of one device, or of the host, in bytes. What is not known is NONE. */
struct memory_sum {
    int64_t device, allocated, reserved, capacity;
    uint32_t op, site; /* at the peak */
    int64_t steps;
    int64_t growth, least_growth; /* over all steps, and in one; a step that shrinks counts as 0 */
};

struct rank_summary {
    bool sees_host;  /* the profile has host events */
    bool from_marks; /* the steps come from device marks, which show only the wait for data */
    bool in_ticks;   /* and their rate is not known */

    VEC(struct kernel_sum) kernels;
    VEC(struct idle_site) idle_sites;
    VEC(struct activity) activities;
    VEC(struct succession) successions;
    VEC(struct link_sum) links;
    VEC(struct collective_sum) collectives;
    VEC(struct opportunity) opportunities;
    VEC(struct memory_sum) memories;
    wait_list waits; /* those that the rank's own sub-tasks show */
    struct rank_graph graph;
    bool graph_was_joined; /* it has moved into the job's graph */
};

static inline bool has_graph(const struct rank_summary *summary)
{
    return summary->graph.nodes.n || summary->graph_was_joined;
}

void rank_summary_free(struct rank_summary *summary);

#endif
