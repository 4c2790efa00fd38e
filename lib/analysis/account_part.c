/* The account of some of a job's steps, such as those of one phase of a server. */
#include "analysis/account.h"

/* A copy that shares its nodes and edges, but takes from `matching` which steps count. */
static struct job_graph *graph_for(const struct job_graph *graph, const struct matching *matching)
{
    struct job_graph *copy = xcalloc(1, sizeof *copy);
    *copy = *graph;
    copy->matching = matching;
    return copy;
}

struct account *account_of_steps(const struct account *whole, const bool *chosen)
{
    struct account *part = xcalloc(1, sizeof *part);
    *part = *whole;
    part->counted_ranks = part->counted_steps = 0;

    part->matching.steps = (job_step_list){0};
    for (size_t i = 0; i < whole->matching.steps.n; i++) {
        struct job_step step = whole->matching.steps.v[i];
        step.counted &= chosen[i];
        part->counted_steps += step.counted;
        vec_push(&part->matching.steps, step);
    }

    part->graph = graph_for(whole->graph, &part->matching);
    if (whole->path_graph == whole->graph)
        part->path_graph = part->graph;
    else if (whole->path_graph)
        part->path_graph = graph_for(whole->path_graph, &part->matching);
    part->step = replayed_mean_step(part->graph, part->timing);

    part->ranks = xcalloc(whole->job->ranks.n, sizeof *part->ranks);
    for (size_t rank = 0; rank < whole->job->ranks.n; rank++) {
        part->ranks[rank].rows = whole->ranks[rank].rows;
        take_mean_step(part, rank);
        part->counted_ranks += part->ranks[rank].counted_steps > 0;
    }
    for (size_t rank = 0; rank < whole->job->ranks.n; rank++)
        if (part->ranks[rank].counted_steps)
            split_exposed_time(part, rank);
    return part;
}

void account_of_steps_free(struct account *part)
{
    for (size_t rank = 0; rank < part->job->ranks.n; rank++)
        vec_free(&part->ranks[rank].waits);
    xfree(part->ranks);

    if (part->path_graph != part->graph)
        xfree(part->path_graph);
    xfree(part->graph);
    vec_free(&part->matching.steps);
    xfree(part);
}
