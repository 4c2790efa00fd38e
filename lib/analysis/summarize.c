#include "analysis/summarize.h"

#include <tracepipe/points.h>

#include "analysis/wait.h"
#include "base/thread.h"
#include "model/build_graph.h"

/* A rank with fewer spans is done before a thread has paid for itself. */
enum { FEWEST_FOR_THREAD = 20000 };

struct summarizing {
    struct job *job;
    struct rank *rank;
    const struct device_time *time;
};

static void add_sums(void *context)
{
    const struct summarizing *s = context;
    struct rank *rank = s->rank;

    if (rank->steps.n && !rank->steps_given) {
        summarize_steps(rank, s->time);
        summarize_kernels(s->job, rank);
        summarize_activities(rank);
    }
    summarize_communication(rank, s->time);
    rank->summary.waits = own_waits(rank);
}

/* Of the steps it reads only where they lie, and of the job it changes only the palette. */
static void add_graph(void *context)
{
    const struct summarizing *s = context;
    struct rank_graph full = build_graph(s->job, s->rank);

    s->rank->summary.graph = shorten_graph(&s->job->palette, s->rank, &full);
    rank_graph_free(&full);
}

void summarize_rank(struct job *job, struct rank *rank, const struct device_time *time,
                    const struct step_tables *marks)
{
    TP_TASK_SCOPE(SummarizeRank);
    if (!rank->steps.n)
        summarize_marks(rank, marks);

    /* Rules make the graph read the job's names, to which the sums add. */
    bool side_by_side = !job->rules.n && rank->work.n + rank->host.n >= FEWEST_FOR_THREAD;
    both_at_once(add_sums, add_graph, &(struct summarizing){job, rank, time}, side_by_side);
}
