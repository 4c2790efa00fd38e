/* All that the verdict says. Each report_ function adds a finding with its sentences and its evidence, and
 * each note_ function a note. */
#ifndef VERDICT_SENTENCES_H
#define VERDICT_SENTENCES_H

#include "analysis/comm_groups.h"
#include "verdict/causes.h"

struct rotation {
    size_t ranks, steps; /* that have a turn */
    double excess;       /* of a mean turn */
    size_t locations;    /* at which the host loses its time */
    size_t worst_rank;
    double worst_excess;
};

struct stall {
    size_t rank, job_step; /* the step is NO_JOB_STEP when the profiles hold one step */
    double excess;
};

/* A peer with no profile. Times are for a mean step. */
struct lateness {
    int64_t peer;
    bool in_group; /* its number counts within a communicator */
    size_t witness, waiting_ranks, slow_steps;
    double wait;  /* of the median rank that waits */
    double later; /* than the slowest rank that has a profile */
};

/* A link's transfers, against what they would take at the usual pace. */
struct slow_link {
    size_t rank;
    const struct link_sum *sum;
    double time, usual, exposed, bytes;
    int64_t transfers;
};

/* A group's transfers, against those of comparable groups. */
struct slow_group {
    const struct collective_sum *sum;
    size_t rank, present;
    double time, usual;
};

struct job_idling {
    struct measures typical;
    size_t rank; /* a typical one */
    enum idling idling;
    struct idle_parts parts;
    struct location_excess worst; /* on the critical path */
    bool is_at_one_line;          /* that has most of it, and can be fixed by itself */
    double profiler;              /* what recording stacks adds to the idle time; it is not in `typical` */
};

/* Why a transfer takes the time that it does. */
enum exposure_reason { LARGE_TRANSFER, SMALL_CALLS, SLOWER_THAN_GROUP, SLOW_LINKS };

struct exposure {
    size_t rank;           /* a typical one */
    double transfer;       /* on the critical path */
    struct comm_group row; /* that costs most; it has no calls if the profiles hold only sums */
    enum exposure_reason reason;
    double group_bandwidth; /* the best bus bandwidth among the rows of its group */
    bool may_be_waiting;
    double bandwidth; /* in GB/s, or NAN */
    double link_bytes, link_time;
};

/* Communication that a step repeats needlessly. */
struct repetition {
    size_t rank; /* a typical one */
    struct comm_line line;
    double needed_calls;
    double backward_passes; /* that each reduce the gradients; 0 where the calls are just many and small */
};

/* A server's steps that ran without their graph. Times are sums over them. */
struct missed_graphs {
    size_t steps;
    const struct rank_step *example; /* the first */
    size_t rank;                     /* that missed it there */
    bool on_one_rank, in_one_phase;
    double cost, usual; /* beyond like steps that had a graph, and of those */
    struct phase_costs costs;
};

void report_missed_graphs(struct inquiry *q, const struct missed_graphs *missed);
void report_straggler(struct inquiry *q, const struct contrast *c, double lost);
void report_host_rotation(struct inquiry *q, const struct rotation *rotation, struct location location);
void report_computing_rotation(struct inquiry *q, const struct rotation *rotation, bool by_inputs);
void report_late_peer(struct inquiry *q, const struct lateness *late, double lost);
void report_slow_link(struct inquiry *q, const struct slow_link *link, double lost);
void report_slow_group(struct inquiry *q, const struct slow_group *group, const int_vec *members,
                       double lost);
void report_job_idling(struct inquiry *q, const struct job_idling *found, double lost);
void report_exposed_transfers(struct inquiry *q, const struct exposure *exposure, double lost);
void report_repeated_transfers(struct inquiry *q, const struct repetition *found, double lost);
void report_bubble(struct inquiry *q, int64_t microbatches, double lost);

/* Each adds to the summary: in which phase it was seen, and what it costs in each. */
void say_phase(struct finding *f, enum phase phase);
void say_costs_by_phase(const struct inquiry *q, struct finding *f);

/* Each makes a note of a finding, and says why. */
void demote_as_hidden(struct finding *f);
void demote_as_victim(struct inquiry *q, struct finding *f, size_t rank);

void note_warm_up(struct inquiry *q, size_t steps, double time);
void note_start_up(struct inquiry *q, double time);
void note_stall(struct inquiry *q, const struct stall *stall);
void note_job_stall(struct inquiry *q, const struct stall *stall);
void note_unexplained_waiting(struct inquiry *q, double waiting);
void note_profiler_cost(struct inquiry *q, double time, double calls);
void note_idle_device(struct inquiry *q, double idle);
void note_outside(struct inquiry *q, double time);
void note_late_start(struct inquiry *q, const int_vec *ranks, double longest);
void note_pauses(struct inquiry *q, double time, double share);
void note_lost_kernels(struct inquiry *q, int64_t launches);
void note_cpu_noise(struct inquiry *q, const struct contrast *c);
void note_unsteady(struct inquiry *q, double spread);
void note_omission(struct inquiry *q, const struct omission *omission);
void note_absent_ranks(struct inquiry *q, const int_vec *ranks, int64_t count);
void note_cut_profile(struct inquiry *q, int64_t rank);
void note_no_common_steps(struct inquiry *q, int64_t rank);
void note_no_device_work(struct inquiry *q, int64_t rank);
void note_only_sums(struct inquiry *q, const int_vec *ranks);
void note_no_classes(struct inquiry *q);
void note_unjoined_graphs(struct inquiry *q, double share);
void note_cut_durations(struct inquiry *q, int64_t count);
void note_unmatched(struct inquiry *q, size_t operations, const struct mismatches *mismatches);
void note_host_may_wait(struct inquiry *q);
void note_cycles(struct inquiry *q, size_t count);
void note_marks_only(struct inquiry *q);
void note_no_tick_rate(struct inquiry *q);
void note_on_host(struct inquiry *q);
void note_derived_steps(struct inquiry *q);
void note_one_rank(struct inquiry *q);
void note_one_step(struct inquiry *q, bool unmarked);

/* What to say in place of findings, or NULL if there are some. The caller frees it. */
char *headline_of(const struct inquiry *q);

#endif
