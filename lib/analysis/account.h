/* The one account of a job: which steps count, how long they are, and how each rank spends them. The verdict,
 * the tables, the comparison and the page all take their times from here. Times are nanoseconds. */
#ifndef ANALYSIS_ACCOUNT_H
#define ANALYSIS_ACCOUNT_H

#include "analysis/replay.h"
#include "ranking/dfg.h"

enum { ACCOUNT_WANTS = WANT_SUMMARIES | WANT_COMM_OPS };

/* Where the time of a mean step goes on a rank. The parts add up to `wall`; NAN when not known. */
struct step_parts {
    double wall, computing, idle;
    double exposed;           /* communication that nothing overlaps */
    double transfer, waiting; /* its two parts */
};

/* How long a rank waits for a peer in a mean step. */
struct rank_wait {
    int64_t peer;   /* NONE where it is not known, and in the row of the other peers */
    int64_t others; /* in that row, how many peers it holds; else 0 */
    double wait;
    double exposed; /* the part that nothing else on the rank hides, with each moment counted once */
};

struct rank_account {
    /* The job's steps as this rank spends them, with `ts` on its own clock. Then come its steps that cannot
     * be trusted, as they were recorded, with NO_JOB_STEP. */
    VEC(struct rank_step) rows;
    size_t counted_steps;
    struct step_parts mean;      /* of the counted rows, without start-up */
    VEC(struct rank_wait) waits; /* the longest first; `exposed` adds up to the mean's `waiting` */
};

struct account {
    struct job *job;
    struct matching matching;
    struct rank_account *ranks; /* by index among the job's */

    /* The graph that costs come from. It is coarse if a rank has no graph, or if ranks could not be matched.
     */
    struct job_graph *graph;
    struct timing *timing; /* as recorded, but without start-up */
    /* The same for the critical path, which is never coarse. NULL when no summary has a graph. */
    struct job_graph *path_graph;
    struct timing *path_timing;

    size_t counted_ranks, counted_steps;
    double step;   /* the mean of the counted steps, without start-up */
    bool in_ticks; /* marks with no known rate: there are shares, but no times */

    /* What is set aside. */
    size_t warm_up_steps;
    double warm_up, start_up;
};

/* Takes a finished job that holds ACCOUNT_WANTS, and borrows it. It drops the steps that cannot be trusted
 * from the job, and takes the start-up out of the others. Free the result with account_free. */
struct account *account_of(struct job *job);
void account_free(struct account *account);

/* The same in two parts. The first matches the ranks. The second changes neither the meetings, the ranks'
 * operations nor the names, so another thread may read those meanwhile. */
struct account *account_begin(struct job *job);
void account_finish(struct account *account);

/* The account as if only the `chosen` steps counted; there is a flag for each of the job's. It borrows from
 * `whole`. Free the result with account_of_steps_free. */
struct account *account_of_steps(const struct account *whole, const bool *chosen);
void account_of_steps_free(struct account *part);

static inline bool is_counted_row(const struct account *account, const struct rank_step *row)
{
    return row->job_step != NO_JOB_STEP && account->matching.steps.v[row->job_step].counted;
}

/* A kernel on all its shapes, in a mean step of a rank. */
struct kernel_mean {
    uint32_t name;
    uint32_t site; /* of the shapes with the most time */
    double calls, time, volume;
};

typedef MAP(struct kernel_mean) kernel_means;

/* By name. The caller frees the map. */
kernel_means kernel_means_of(const struct rank *rank);
/* Adds the rank's activities, and which follows which, to one side of a graph. */
void add_activities(struct dfg *graph, const struct rank *rank, enum side side);

/* For account_of. `start_up` has the job's start-up time in each of its steps. */

void split_job_steps(struct account *account, size_t rank, const struct replay *recorded,
                     const int64_t *start_up);
void take_mean_step(struct account *account, size_t rank);
void split_exposed_time(struct account *account, size_t rank);

bool is_counted_transfer(const struct job_graph *g, uint32_t node);
/* Whether the rank has sub-tasks, or all members of the operation are here and have steps that count. */
bool shows_its_waiting(const struct account *account, const struct job_node *transfer);
/* When the rank began to wait: at its arrival, or when the host asked for an operation that had stayed open.
 */
int64_t start_of_wait(const struct job_graph *g, uint32_t transfer);

/* When a rank computes, transfers and communicates, on the job's clock. On a CPU, `working` is all of the
 * host's own time. */
struct rank_covers {
    cover working, transferring, communicating;
};

struct rank_covers rank_covers_of(const struct job_graph *g, size_t rank);
void rank_covers_free(struct rank_covers *covers);

#endif
