#include "analysis/summarize.h"

#include <tracepipe/points.h>

#include "analysis/wait.h"
#include "model/build_graph.h"

void summarize_sums(struct job *job, struct rank *rank, const struct device_time *time)
{
    TP_TASK_SCOPE(SummarizeRank);
    if (rank->steps.n && !rank->steps_given) {
        summarize_steps(rank, time);
        summarize_kernels(job, rank);
        summarize_activities(rank);
    }
    summarize_communication(rank, time);
    rank->summary.waits = own_waits(rank);
}

void summarize_graph(struct job *job, struct rank *rank)
{
    struct rank_graph full = build_graph(job, rank);
    rank->summary.graph = shorten_graph(&job->palette, rank, &full);
    rank_graph_free(&full);
}
