/* The parts of a rank's summary. Each struct starts all zero, takes the windows of one pass with its `_add`,
 * and is emptied into the rank's `summary` and `steps` by its `_finish`. */
#ifndef ANALYSIS_SUMMARIZE_H
#define ANALYSIS_SUMMARIZE_H

#include "analysis/idle.h"
#include "analysis/kernels.h"
#include "marks/iterations.h"
#include "read/calls.h"

enum { SUMMARY_WANTS = WANT_GRAPH | WANT_TASKS | WANT_CLOCK | WANT_MARKS };

/* Gives a rank with no device work its steps, from its step tables. */
void summarize_marks(struct rank *rank, const struct step_tables *marks);

/* Where each step's time went. */
struct step_split {
    struct idle_stretch gap;  /* the latest */
    bool after_sync;          /* the host has waited for the device in that gap, so nothing was queued */
    struct host_state holder; /* the call that held the host until that gap, though it was not asked to */
    int64_t lost_lead;        /* how much of the gap's dispatch could have run meanwhile */
    MAP(struct idle_site) sites;
    double_vec clock_sums; /* by step */
};

void step_split_add(struct step_split *split, struct rank *rank, const struct device_time *time);
void step_split_finish(struct step_split *split, struct rank *rank);

/* Each step's copies, graphs and lost launches. It has nothing to finish, only to free. */
struct launch_check {
    VEC(uint8_t) by_name; /* an `enum launching`; LAUNCHING_COUNT until it is known */
    id_vec unconfirmed;   /* the step of each launch with no work, since the last one that has some */
    int64_t last_end;     /* of the latest launch call */
    uint32_t last_thread;
    bool is_capturing; /* launches go into a graph, and run nothing */
};

void launch_check_add(struct launch_check *check, const struct job *job, const struct rank *rank);
void launch_check_free(struct launch_check *check);

/* In which order the rank does things. */
struct activity_graph {
    MAP(struct activity) activities; /* by name */
    MAP(struct succession) successions;
    uint32_t last; /* the index of the latest activity, if there is any */
};

void activities_add(struct activity_graph *graph, const struct rank *rank);
void activities_finish(struct activity_graph *graph, struct rank *rank, const struct kernel_table *kernels);

/* By name. */
typedef VEC(struct call_meaning) call_meanings;

static inline struct call_meaning meaning_of_call(call_meanings *known, const struct job *job,
                                                  const struct host_span *span)
{
    while (known->n <= span->name)
        vec_push(known, (struct call_meaning){0});

    if (!known->v[span->name].is_known)
        known->v[span->name] = call_named(job_text(job, span->name), span->kind, span->author);
    return known->v[span->name];
}

/* All calls of one frame of the user's. Its own time is all down to the next such frame. */
struct frame_sum {
    /* On the threads that feed the device. */
    int64_t time[FRAME_WORK_COUNT]; /* own time, by what it goes into */
    int64_t total, as_hook, as_evaluation;

    /* Own time in Python on the other threads: between calls, and in long stretches with none. */
    int64_t running, silent;
};

/* What the user's frames do, and each step's Python calls. Finish it after the activities. */
struct frame_sums {
    MAP(struct frame_sum) frames;     /* by name */
    VEC(struct thread_calls) threads; /* as the rank's */
    call_meanings meanings;
    int64_t gil_waits;
    bool has_python, trains;
};

void frame_sums_add(struct frame_sums *sums, const struct job *job, const struct rank *rank);
void frame_sums_finish(struct frame_sums *sums, struct rank *rank);

struct step_syncs {
    int64_t passes, optimizers;
};

/* Each step's backward passes that reduce their gradients. */
struct sync_count {
    MAP(struct step_syncs) steps; /* by index */
    call_meanings meanings;
    struct interval accumulation, optimizer; /* the latest of each */
    int64_t passes;                          /* since that step of the optimizer */
    bool pass_is_counted;
};

void sync_count_add(struct sync_count *count, const struct job *job, const struct rank *rank);
void sync_count_finish(struct sync_count *count, struct rank *rank);

/* What its links and groups can be compared by. */
struct link_samples {
    struct link_sum sum;
    double_vec paces;
};

struct collective_samples {
    struct collective_sum sum;
    double_vec durations;
};

struct comm_sums {
    MAP(struct link_samples) links;
    MAP(struct collective_samples) collectives;
};

void comm_sums_add(struct comm_sums *sums, const struct rank *rank, const struct device_time *time);
void comm_sums_finish(struct comm_sums *sums, struct rank *rank);

#endif
