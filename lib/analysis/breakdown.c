#include "analysis/breakdown.h"

#include "read/classes.h"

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

/* Adds the rank's time in each mix, and returns in how many counted steps it has work. */
static size_t add_rank(double *mix_times, const struct job_graph *g, const struct timing *timing, size_t rank)
{
    bool *seen = xcalloc(g->matching->steps.n + 1, sizeof *seen);
    size_t steps = 0;

    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct node *node = &g->nodes.v[i].node;
        if (!timing->dur[i] || !is_counted(g, node->step))
            continue;

        mix_times[node->mix] += (double)timing->dur[i];
        steps += !seen[node->step];
        seen[node->step] = true;
    }

    xfree(seen);
    return steps;
}

struct breakdown breakdown_of(const struct job_graph *g, const struct timing *timing)
{
    const struct palette *palette = &g->job->palette;
    double *mix_times = xcalloc(palette->mixes.n + 1, sizeof *mix_times);
    size_t steps = 0;
    for (size_t rank = 0; rank < g->job->ranks.n; rank++)
        steps += add_rank(mix_times, g, timing, rank);

    struct breakdown sums = {0};
    for (size_t i = 0; i < palette->mixes.n; i++)
        if (mix_times[i] > 0)
            add_mix(&sums, g, &palette->mixes.v[i], mix_times[i] / (double)steps);

    xfree(mix_times);
    return sums;
}
