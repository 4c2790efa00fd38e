#include "analysis/what_if.h"

#include <math.h>

/* No change makes a node longer than this, so that sums of them cannot overflow. It is about 13 days. */
#define LONGEST_NODE 1125899906842624.0

static int64_t as_length(double time)
{
    return round_to_int(fmin(fmax(time, 0), LONGEST_NODE));
}

static void scale_node(const struct job_graph *g, struct timing *timing, uint32_t index, label_factor *factor,
                       const void *context)
{
    const struct job_node *node = &g->nodes.v[index];
    const struct mix *mix = mix_of(g, index);
    double change = 0;
    mix_each (portion, &g->job->palette, mix)
        change +=
            portion_share(mix, portion) * (factor(context, node->rank, node->node.step, portion->label) - 1);

    /* The shares of a run hold for its recorded length, whatever other changes have taken from it since. */
    int64_t shared = mix->count > 1 ? node->node.dur : timing->dur[index];
    timing->dur[index] = as_length((double)timing->dur[index] + change * (double)shared);
}

void scale_rank(const struct job_graph *g, struct timing *timing, size_t rank, label_factor *factor,
                const void *context)
{
    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++)
        if (timing->dur[i])
            scale_node(g, timing, i, factor, context);
}

void scale_job(const struct job_graph *g, struct timing *timing, label_factor *factor, const void *context)
{
    for (uint32_t i = 0; i < g->nodes.n; i++)
        if (timing->dur[i])
            scale_node(g, timing, i, factor, context);
}

struct rule_factors {
    const struct job_graph *g;
    const double *factors;
};

static double factor_by_rules(const void *context, size_t rank, size_t job_step, uint32_t label)
{
    const struct rule_factors *rules = context;
    double factor = 1;
    (void)rank;
    (void)job_step;

    for (size_t i = 0; i < rules->g->job->rules.n; i++)
        if (label_at(rules->g, label)->rules >> i & 1)
            factor *= rules->factors[i];
    return factor;
}

void scale_by_rules(const struct job_graph *g, struct timing *timing, const double *factors)
{
    scale_job(g, timing, factor_by_rules, &(struct rule_factors){g, factors});
}

void scale_gaps(const struct job_graph *g, struct timing *timing, size_t rank, double factor)
{
    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++)
        if (timing->gap[i] > ORDINARY_GAP && g->nodes.v[i].node.type != NODE_TRANSFER)
            timing->gap[i] = as_length((double)timing->gap[i] * factor);
}

label_times label_times_of(const struct job_graph *g, const struct timing *timing, size_t rank)
{
    return label_times_between(g, timing, rank, 0, SIZE_MAX);
}

label_times label_times_between(const struct job_graph *g, const struct timing *timing, size_t rank,
                                size_t first_step, size_t end_step)
{
    /* By label, the index of its last sum. The next node with that label is mostly of the same step. */
    enum { REMEMBERED = 256 };
    size_t last_indexes[REMEMBERED] = {0};
    label_times times = {0};

    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct node *node = &g->nodes.v[i].node;
        const struct mix *mix = mix_of(g, i);
        if (node->type == NODE_ARRIVAL || node->step < first_step || node->step >= end_step)
            continue;

        mix_each (portion, &g->job->palette, mix) {
            size_t *last = &last_indexes[portion->label % REMEMBERED];
            struct label_time *sum = times.n ? &times.v[*last] : NULL;
            if (!sum || sum->job_step != node->step || sum->label != portion->label)
                sum = map_at(&times, KEY(node->step, portion->label));

            *last = (size_t)(sum - times.v);
            sum->job_step = node->step;
            sum->label = portion->label;
            sum->time += (double)timing->dur[i] * portion_share(mix, portion);
            sum->calls += portion->calls;
        }
    }
    return times;
}
