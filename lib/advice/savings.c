#include "advice/savings.h"

#include <math.h>

#include "base/sort.h"

/* A summary names so many savings of one kind of cost, of this share of their sum at least. The others are
 * spread evenly over the work that it does not name. */
enum { MAX_NAMED_SAVINGS = 24 };
#define SMALLEST_NAMED_SHARE 0.005

/* The Python between two operators takes a few microseconds, and some tens under a profiler. What a line
 * takes beyond this for each launch is other work, which stays when the launch goes. */
#define MAX_PYTHON_PER_LAUNCH 30000.0

/* In all steps. */
struct stake {
    struct saving key;
    double total, saved;
};

typedef MAP(struct stake) stake_map;

struct launch_count {
    double all, removed;
};

/* By operator and line. ANY stands for all of either. */
typedef MAP(struct launch_count) launch_counts;
#define ANY NO_ID

double *label_totals(const struct job *job, const struct rank_graph *graph)
{
    const struct palette *palette = &job->palette;
    double *by_mix = xcalloc(palette->mixes.n, sizeof *by_mix);
    vec_each (node, &graph->nodes)
        by_mix[node->mix] += (double)node->dur;

    double *totals = xcalloc(palette->labels.n, sizeof *totals);
    for (size_t i = 0; i < palette->mixes.n; i++) {
        const struct mix *mix = &palette->mixes.v[i];
        if (by_mix[i] > 0)
            mix_each (portion, palette, mix)
                totals[portion->label] += by_mix[i] * portion_share(mix, portion);
    }

    xfree(by_mix);
    return totals;
}

static void add_stake(stake_map *stakes, const struct label *label, double total, double saved)
{
    struct saving key = saving_for(label);
    struct stake *stake = map_at(stakes, SAVING_KEY(key));
    *stake = (struct stake){key, stake->total + total, stake->saved + saved};
}

static enum cost cost_of_row(const struct kernel_row *row)
{
    if (row->kind == KIND_COMM)
        return COST_COMM;
    return row->kind == KIND_COPY ? COST_COPY : COST_COMPUTE;
}

static void add_device_stakes(stake_map *stakes, const struct proposal *p, const struct rank *rank)
{
    for (size_t i = 0; p->rows && i < p->kernels->rows.n; i++) {
        const struct kernel_row *row = &p->kernels->rows.v[i];
        struct label label = {summary_name(rank, row->name), row->op, row->site,
                              .cost = (uint8_t)cost_of_row(row)};
        double total = (double)row->in_steps.total;
        add_stake(stakes, &label, total, total * p->rows[i].time);
    }
}

static launch_counts count_launches(const struct proposal *p)
{
    launch_counts counts = {0};
    for (size_t i = 0; p->rows && i < p->kernels->rows.n; i++) {
        const struct kernel_row *row = &p->kernels->rows.v[i];
        const uint32_t keys[][2] = {{row->op, row->site}, {row->op, ANY}, {ANY, row->site}, {ANY, ANY}};

        for (size_t k = 0; k < COUNT_OF(keys); k++) {
            struct launch_count *count = map_at(&counts, KEY(keys[k][0], keys[k][1]));
            count->all += (double)row->in_steps.count;
            count->removed += (double)row->in_steps.count * p->rows[i].launches;
        }
    }
    return counts;
}

/* What goes of a label's `total` with the launches. */
static double saved_with_launches(const launch_counts *counts, const struct label *label, double total)
{
    const struct launch_count *count;
    if (label->cost == COST_IDLE)
        count = map_find(counts, KEY(ANY, ANY));
    else if (!label->op)
        count = map_find(counts, KEY(ANY, label->site));
    else if (!(count = map_find(counts, KEY(label->op, label->site))))
        count = map_find(counts, KEY(label->op, ANY));
    if (!count || count->removed <= 0)
        return 0;

    double saved = total * count->removed / count->all;
    return label->op ? saved : fmin(saved, count->removed * MAX_PYTHON_PER_LAUNCH);
}

static double share_by_name(const struct proposal *p, const struct label *label)
{
    double share = 0;
    vec_each (saving, &p->host)
        if (saving->op && (saving->op == label->op || saving->op == label->name))
            share += saving->share;
    return fmin(share, 1);
}

/* The host's time, and the ordinary gaps between kernels. */
static void add_host_stakes(stake_map *stakes, const struct proposal *p, const struct palette *palette,
                            const double *totals)
{
    launch_counts counts = count_launches(p);

    for (size_t i = 0; i < palette->labels.n; i++) {
        const struct label *label = &palette->labels.v[i];
        if (totals[i] <= 0 || (label->cost != COST_HOST && label->cost != COST_IDLE))
            continue;

        double saved = totals[i] * share_by_name(p, label);
        if (is_plain_label(label))
            saved = fmax(saved, saved_with_launches(&counts, label, totals[i]));
        if (saved > 0 || is_plain_label(label))
            add_stake(stakes, label, totals[i], saved);
    }
    map_free(&counts);
}

SORT_DEFINE(sort_by_saved, struct stake, a->saved > b->saved)

static void keep_saving(struct opportunity *o, struct stake stake)
{
    stake.key.share = fmin(stake.saved / stake.total, 1);
    *map_at(&o->savings, SAVING_KEY(stake.key)) = stake.key;
}

/* The stakes are sorted. */
static void keep_savings(struct opportunity *o, const stake_map *stakes, enum cost cost)
{
    double saved = 0;
    vec_each (stake, stakes)
        if (stake->key.cost == cost)
            saved += stake->saved;

    struct stake rest = {.key = {.cost = cost, .is_rest = true}};
    size_t named = 0;
    vec_each (stake, stakes) {
        if (stake->key.cost != cost)
            continue;

        if (stake->saved > SMALLEST_NAMED_SHARE * saved && named++ < MAX_NAMED_SAVINGS) {
            keep_saving(o, *stake);
        } else {
            rest.total += stake->total;
            rest.saved += stake->saved;
        }
    }

    if (rest.saved > 0)
        keep_saving(o, rest);
}

/* The operator and line of the device's work that saves most. */
static void locate(struct opportunity *o, const struct proposal *p)
{
    MAP(double) sums = {0};
    double most = 0;

    for (size_t i = 0; p->rows && i < p->kernels->rows.n; i++) {
        const struct kernel_row *row = &p->kernels->rows.v[i];
        double *sum = map_at(&sums, KEY(row->op, row->site));
        *sum += (double)row->in_steps.total * p->rows[i].time;
        if (*sum > most) {
            most = *sum;
            o->op = row->op;
            o->site = row->site;
        }
    }
    map_free(&sums);
}

struct opportunity opportunity_of(const char *cause, const struct proposal *p, const struct advice_input *in,
                                  const double *label_totals)
{
    struct intern *names = &in->job->names;
    struct opportunity o = {.cause = name_add(names, str_of(cause)),
                            .site = p->site,
                            .op = p->op,
                            .summary = name_add(names, str_of(p->summary)),
                            .advice = p->advice ? name_add(names, str_of(p->advice)) : 0};
    if (!p->site && !p->op)
        locate(&o, p);
    vec_each (fact, &p->evidence)
        vec_push(&o.evidence,
                 (struct premise){name_add(names, str_of(fact->name)), fact->is_time, fact->value});

    stake_map stakes = {0};
    add_device_stakes(&stakes, p, in->rank);
    add_host_stakes(&stakes, p, &in->job->palette, label_totals);
    sort_by_saved(stakes.v, stakes.n);

    for (enum cost cost = 0; cost < COST_COUNT; cost++)
        keep_savings(&o, &stakes, cost);
    vec_each (stake, &stakes)
        o.saved += round_to_int(stake->saved / (double)MAX(in->rank->steps.n, (size_t)1));

    map_free(&stakes);
    return o;
}
