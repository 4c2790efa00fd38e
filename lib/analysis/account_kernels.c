/* A rank's kernels and activities, in the forms in which ranks and runs are compared. */
#include "analysis/account.h"

kernel_means kernel_means_of(const struct rank *rank)
{
    kernel_means means = {0};
    double steps = (double)MAX(rank->steps.n, 1U);

    /* The summary has the shapes with the most time first. */
    vec_each (kernel, &rank->summary.kernels) {
        struct kernel_mean *mean = map_at(&means, KEY(kernel->name));
        if (mean->calls == 0)
            *mean = (struct kernel_mean){.name = kernel->name, .site = kernel->site};

        mean->calls += kernel->count / steps;
        mean->time += kernel->total / steps;
        mean->volume += kernel->volume / steps;
    }
    return means;
}

void add_activities(struct dfg *graph, const struct rank *rank, enum side side)
{
    const struct rank_summary *summary = &rank->summary;
    vec_each (activity, &summary->activities) {
        struct dfg_count *node = dfg_node(graph, activity->name);
        node->count[side] += activity->count;
        node->time[side] += activity->total;
    }

    const struct activity *activities = summary->activities.v;
    vec_each (next, &summary->successions)
        if (next->to < summary->activities.n)
            dfg_edge(graph, activities[next->from].name, activities[next->to].name)->count[side] +=
                next->count;
}
