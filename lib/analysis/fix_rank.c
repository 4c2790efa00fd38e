/* Makes a rank like its peers. Two ranks seldom have the same nodes, so this goes by labels: in each step,
 * the rank's time under a label becomes the peers' median, and so does its sum over each kind of cost. */
#include <math.h>

#include "analysis/what_if.h"
#include "base/sort.h"

/* A rank keeps its waits for the device while it has no more of them than this many times its peers'. */
#define SIMILAR_NUMBER_OF_WAITS 1.5

/* What one rank does in one step. */
struct step_sums {
    bool present;
    double by_cost[COST_COUNT];
    double long_gaps;
};

struct rank_sums {
    label_times labels;
    MAP(double) waits; /* for the device, by step and label */
    struct step_sums *job_steps;
};

struct fix {
    const struct job_graph *g;
    struct rank_sums own;
    bool keeps_common_work;
    VEC(struct rank_sums) peers;
    double *factors; /* by index in own.labels */
    double_vec values;
};

static bool is_blocked(const struct job_graph *g, uint32_t node)
{
    edges_into (edge, g, node)
        if (edge->type == EDGE_BLOCK)
            return true;
    return false;
}

/* A node that follows a wait begins with the label of the call that waited. */
static uint32_t first_label(const struct job_graph *g, uint32_t node)
{
    return g->job->palette.portions.v[mix_of(g, node)->first].label;
}

static struct rank_sums sums_of(const struct job_graph *g, const struct timing *timing, size_t rank)
{
    struct rank_sums sums = {label_times_of(g, timing, rank),
                             .job_steps = xcalloc(g->matching->steps.n, sizeof *sums.job_steps)};
    vec_each (sum, &sums.labels) {
        sums.job_steps[sum->job_step].present = true;
        sums.job_steps[sum->job_step].by_cost[label_at(g, sum->label)->cost] += sum->time;
    }

    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct node *node = &g->nodes.v[i].node;
        if (timing->gap[i] > ORDINARY_GAP && node->type != NODE_TRANSFER)
            sums.job_steps[node->step].long_gaps += (double)timing->gap[i];
        if (is_blocked(g, i))
            *map_at(&sums.waits, KEY(node->step, first_label(g, i))) += 1;
    }
    return sums;
}

static void sums_free(struct rank_sums *sums)
{
    map_free(&sums->labels);
    map_free(&sums->waits);
    xfree(sums->job_steps);
}

enum measure { LABEL_TIME, LABEL_CALLS, COST_TIME, WAITS, LONG_GAPS };

static double measure_of(const struct rank_sums *sums, enum measure measure, uint32_t job_step,
                         uint32_t which)
{
    if (measure == COST_TIME)
        return sums->job_steps[job_step].by_cost[which];
    if (measure == LONG_GAPS)
        return sums->job_steps[job_step].long_gaps;

    if (measure == WAITS) {
        const double *waits = map_find(&sums->waits, KEY(job_step, which));
        return waits ? *waits : 0;
    }
    const struct label_time *time = map_find(&sums->labels, KEY(job_step, which));
    if (!time)
        return 0;
    return measure == LABEL_CALLS ? (double)time->calls : time->time;
}

/* The median over the peers that have the step; with none, the rank's own. `which` is a label or a cost. */
static double usual(struct fix *f, enum measure measure, uint32_t job_step, uint32_t which)
{
    f->values.n = 0;
    vec_each (peer, &f->peers)
        if (peer->job_steps[job_step].present)
            vec_push(&f->values, measure_of(peer, measure, job_step, which));
    return f->values.n ? median(f->values.v, f->values.n) : measure_of(&f->own, measure, job_step, which);
}

/* Host time that the peers have beyond the rank's is mostly waiting, which they have more of. So only kernels
 * can grow. */
static double target_of(struct fix *f, enum measure measure, uint32_t job_step, uint32_t which,
                        enum cost cost)
{
    double peers = usual(f, measure, job_step, which);
    return cost == COST_COMPUTE ? peers : fmin(peers, measure_of(&f->own, measure, job_step, which));
}

static bool is_common_work(struct fix *f, const struct label_time *own)
{
    return (double)own->calls <= usual(f, LABEL_CALLS, own->job_step, own->label);
}

static void find_factors(struct fix *f)
{
    size_t job_steps = f->g->matching->steps.n;
    struct step_sums *matched = xcalloc(job_steps, sizeof *matched); /* the sums after the first pass */
    f->factors = xcalloc(f->own.labels.n, sizeof *f->factors);

    for (size_t i = 0; i < f->own.labels.n; i++) {
        const struct label_time *own = &f->own.labels.v[i];
        enum cost cost = label_at(f->g, own->label)->cost;
        f->factors[i] =
            own->time > 0 ? target_of(f, LABEL_TIME, own->job_step, own->label, cost) / own->time : 1;
        matched[own->job_step].by_cost[cost] += f->factors[i] * own->time;
    }

    /* The peers may do the same work under other labels. Where that is most of it, all labels shrink alike.
     */
    for (size_t i = 0; i < f->own.labels.n; i++) {
        const struct label_time *own = &f->own.labels.v[i];
        enum cost cost = label_at(f->g, own->label)->cost;
        double target = target_of(f, COST_TIME, own->job_step, cost, cost);
        double reached = matched[own->job_step].by_cost[cost],
               whole = f->own.job_steps[own->job_step].by_cost[cost];

        if (cost == COST_COMM || whole <= 0)
            f->factors[i] = 1;
        else if (cost == COST_COMPUTE && f->keeps_common_work)
            f->factors[i] = is_common_work(f, own) ? 1 : fmin(f->factors[i], 1);
        else if (reached > target / 2)
            f->factors[i] *= target / reached;
        else
            f->factors[i] = target / whole;
    }
    xfree(matched);
}

static double factor_of(const void *context, size_t rank, size_t job_step, uint32_t label)
{
    const struct fix *f = context;
    (void)rank;
    return f->factors[map_find(&f->own.labels, KEY((int64_t)job_step, label)) - f->own.labels.v];
}

static void shorten_gap(struct fix *f, struct timing *timing, uint32_t node)
{
    const struct node *own = &f->g->nodes.v[node].node;
    if (timing->gap[node] <= ORDINARY_GAP || own->type == NODE_TRANSFER)
        return;

    double factor = target_of(f, LONG_GAPS, own->step, 0, COST_IDLE) / f->own.job_steps[own->step].long_gaps;
    timing->gap[node] = round_to_int((double)timing->gap[node] * factor);
}

/* Of the waits under one label, the last ones stay, as many as the peers have. */
static void drop_extra_waits(struct fix *f, struct timing *timing, size_t rank)
{
    MAP(double) later_waits = {0};

    for (uint32_t node = f->g->ranks[rank].end_node; node-- > f->g->ranks[rank].first_node;) {
        if (!is_blocked(f->g, node))
            continue;

        uint32_t job_step = f->g->nodes.v[node].node.step, label = first_label(f->g, node);
        double peers = usual(f, WAITS, job_step, label),
               later = (*map_at(&later_waits, KEY(job_step, label)))++;
        bool has_extra = measure_of(&f->own, WAITS, job_step, label) > SIMILAR_NUMBER_OF_WAITS * peers;
        if (!has_extra || later < peers || label_at(f->g, label)->role == ROLE_WAIT)
            continue;

        edges_into (edge, f->g, node)
            if (edge->type == EDGE_BLOCK)
                timing->dropped[edge - f->g->edges.v] = true;
    }
    map_free(&later_waits);
}

static void make_like_peers(const struct job_graph *g, struct timing *timing, size_t rank,
                            const id_vec *peers, bool keeps_common_work)
{
    struct fix f = {g, sums_of(g, timing, rank), keeps_common_work};
    vec_each (peer, peers)
        vec_push(&f.peers, sums_of(g, timing, *peer));

    find_factors(&f);
    scale_rank(g, timing, rank, factor_of, &f);
    for (uint32_t node = g->ranks[rank].first_node; node < g->ranks[rank].end_node; node++)
        shorten_gap(&f, timing, node);
    drop_extra_waits(&f, timing, rank);

    sums_free(&f.own);
    vec_each (peer, &f.peers)
        sums_free(peer);
    vec_free(&f.peers);
    vec_free(&f.values);
    xfree(f.factors);
}

void fix_rank(const struct job_graph *g, struct timing *timing, size_t rank, const id_vec *peers)
{
    make_like_peers(g, timing, rank, peers, false);
}

void remove_extras_of_rank(const struct job_graph *g, struct timing *timing, size_t rank, const id_vec *peers)
{
    make_like_peers(g, timing, rank, peers, true);
}
