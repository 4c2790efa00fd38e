#include "analysis/breakdown.h"

#include "base/sort.h"
#include "read/classes.h"

SORT_DEFINE(sort_longest_first, struct kernel_time, a->time > b->time)

void classify_labels(struct job *job)
{
    MAP(uint8_t) known = {0};

    vec_each (label, &job->palette.labels) {
        if (label->cost != COST_COMPUTE || label->work_class != CLASS_NONE)
            continue;

        uint8_t *work_class = map_at(&known, KEY(label->op, label->name));
        if (*work_class == CLASS_NONE)
            *work_class = (uint8_t)class_of_work(job_text(job, label->op), job_text(job, label->name));
        label->work_class = *work_class;
    }
    map_free(&known);
}

/* The nodes that have one mix. */
struct mix_sum {
    uint32_t mix;
    double nodes, time;
};

typedef MAP(struct mix_sum) mix_sums;

/* Adds the rank's nodes in the counted steps, and returns in how many of those it has work. */
static size_t add_rank(mix_sums *mixes, const struct job_graph *g, const struct timing *timing, size_t rank)
{
    bool *seen = xcalloc(g->matching->steps.n + 1, sizeof *seen);
    size_t steps = 0;

    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct node *node = &g->nodes.v[i].node;
        if (!timing->dur[i] || !is_counted(g, node->step))
            continue;

        struct mix_sum *sum = map_at(mixes, KEY(node->mix));
        *sum = (struct mix_sum){node->mix, sum->nodes + 1, sum->time + (double)timing->dur[i]};
        steps += !seen[node->step];
        seen[node->step] = true;
    }

    xfree(seen);
    return steps;
}

static void add_mix(struct breakdown *sums, const struct job_graph *g, const struct mix *mix, double time)
{
    mix_each (portion, &g->job->palette, mix) {
        const struct label *label = label_at(g, portion->label);
        if (label->cost != COST_COMPUTE)
            continue;

        double part = time * portion_share(mix, portion);
        sums->total += part;
        sums->by_class[label->work_class] += part;
        sums->by_phase[label->phase] += part;
    }
}

struct breakdown breakdown_of(const struct job_graph *g, const struct timing *timing)
{
    mix_sums mixes = {0};
    size_t steps = 0;
    for (size_t rank = 0; rank < g->job->ranks.n; rank++)
        steps += add_rank(&mixes, g, timing, rank);

    struct breakdown sums = {0};
    vec_each (sum, &mixes)
        add_mix(&sums, g, &g->job->palette.mixes.v[sum->mix], sum->time / (double)steps);

    map_free(&mixes);
    return sums;
}

/* By name and class. */
typedef MAP(struct kernel_time) kernel_time_map;

static struct kernel_time *kernel_at(kernel_time_map *kernels, uint32_t name, uint8_t work_class)
{
    struct kernel_time *kernel = map_at(kernels, KEY(name, work_class));
    kernel->name = name;
    kernel->work_class = work_class;
    return kernel;
}

static void add_mix_kernels(kernel_time_map *kernels, const struct job_graph *g, const struct mix_sum *sum)
{
    const struct mix *mix = &g->job->palette.mixes.v[sum->mix];
    mix_each (portion, &g->job->palette, mix) {
        const struct label *label = label_at(g, portion->label);
        if (label->cost != COST_COMPUTE)
            continue;

        struct kernel_time *kernel = kernel_at(kernels, label->name, label->work_class);
        kernel->calls += sum->nodes * portion->calls;
        kernel->time += sum->time * portion_share(mix, portion);
    }
}

/* Returns what add_rank does. */
static size_t add_rank_kernels(kernel_time_map *all, const struct job_graph *g, const struct timing *timing,
                               size_t rank)
{
    mix_sums mixes = {0};
    kernel_time_map kernels = {0};
    size_t steps = add_rank(&mixes, g, timing, rank);
    vec_each (sum, &mixes)
        add_mix_kernels(&kernels, g, sum);

    vec_each (own, &kernels) {
        struct kernel_time *kernel = kernel_at(all, own->name, own->work_class);
        kernel->calls += own->calls;
        kernel->time += own->time;
        if (own->time / (double)steps > kernel->max_time) {
            kernel->max_time = own->time / (double)steps;
            kernel->max_rank = g->job->ranks.v[rank].rank;
        }
    }

    map_free(&mixes);
    map_free(&kernels);
    return steps;
}

kernel_time_list kernel_times_of(const struct job_graph *g, const struct timing *timing)
{
    kernel_time_map all = {0};
    size_t steps = 0;
    for (size_t rank = 0; rank < g->job->ranks.n; rank++)
        steps += add_rank_kernels(&all, g, timing, rank);

    kernel_time_list list = {0};
    vec_each (kernel, &all) {
        kernel->calls /= (double)steps;
        kernel->time /= (double)steps;
        if (kernel->time > 0)
            vec_push(&list, *kernel);
    }

    sort_longest_first(list.v, list.n);
    map_free(&all);
    return list;
}
