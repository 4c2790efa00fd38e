/* What the ranks' opportunities are worth to the job, and the order in which to take them after the fixes. */
#include "analysis/serving.h"
#include "base/sort.h"
#include "verdict/phrases.h"

/* A sentence names its rank if another rank saves less than this share of what that one saves. */
#define MIN_SIMILAR_SAVING 0.5

/* A gain of more than this many times what a fix gains alone rests on the fixes before it. */
#define MAX_GAIN_OVER_OWN 1.05

/* One cause, on all ranks that have it. */
struct candidate {
    uint32_t cause;
    size_t rank; /* the one that saves most, whose sentences stand for all */
    const struct opportunity *shown;
    size_t ranks;
    int64_t min_saved;

    bool has_estimate;
    bool is_chosen; /* for the next replay */
    double lost, gain_after_fixes;

    enum phase phase;  /* of a server: the one that gains most */
    double phase_gain; /* in a mean step of it */
};

/* By cause. */
typedef MAP(struct candidate) candidate_map;

/* What the opportunities are replayed against. */
struct baseline {
    const struct job_graph *g;
    const struct timing *timing;
    struct replay replay; /* of `timing` */
    struct timing fixed;  /* after the findings' plan */
    double step, fixed_step;
    double scale; /* from a gain after `fixed` to one in the plan */
};

/* A value that holds for one rank. */
struct cached {
    size_t stamp; /* the rank's index and 1 */
    double left;
};

struct tuner {
    const struct job_graph *g;
    const candidate_map *candidates;
    struct cached *labels, *mixes;
};

static candidate_map gather(const struct inquiry *q)
{
    candidate_map candidates = {0};
    judged_each (rank, q) {
        vec_each (o, &rank_at(q, rank)->summary.opportunities) {
            struct candidate *c = map_at(&candidates, KEY(o->cause));
            c->min_saved = c->ranks ? MIN(c->min_saved, o->saved) : o->saved;
            if (!c->ranks++ || o->saved > c->shown->saved) {
                c->rank = rank;
                c->shown = o;
            }
            c->cause = o->cause;
            c->has_estimate |= o->savings.n && q->account->path_graph;
        }
    }
    return candidates;
}

/* Each fix takes its share of what the others leave, so that no time counts twice. */
static double left_of_label(struct tuner *t, size_t rank, uint32_t label)
{
    struct cached *known = &t->labels[label];
    if (known->stamp == rank + 1)
        return known->left;

    *known = (struct cached){rank + 1, 1};
    vec_each (o, &t->g->job->ranks.v[rank].summary.opportunities) {
        const struct candidate *c = map_find(t->candidates, KEY(o->cause));
        if (c && c->is_chosen)
            known->left *= 1 - share_saved(o, label_at(t->g, label));
    }
    return known->left;
}

static double left_of_node(struct tuner *t, size_t index)
{
    const struct job_node *node = &t->g->nodes.v[index];
    const struct mix *mix = mix_of(t->g, index);
    struct cached *known = &t->mixes[node->node.mix];
    if (known->stamp == node->rank + 1)
        return known->left;

    *known = (struct cached){node->rank + 1, 1};
    mix_each (portion, &t->g->job->palette, mix)
        known->left -= portion_share(mix, portion) * (1 - left_of_label(t, node->rank, portion->label));
    return known->left;
}

/* The replay in which the chosen candidates have changed the timing `from`. The caller frees it. */
static struct replay replay_chosen(const struct job_graph *g, const struct timing *from,
                                   const candidate_map *candidates)
{
    const struct palette *palette = &g->job->palette;
    struct tuner t = {g, candidates, xcalloc(palette->labels.n, sizeof *t.labels),
                      xcalloc(palette->mixes.n, sizeof *t.mixes)};

    struct timing timing = timing_copy(g, from);
    for (size_t i = 0; i < g->nodes.n; i++)
        if (timing.dur[i])
            timing.dur[i] = round_to_int((double)timing.dur[i] * fmax(left_of_node(&t, i), 0));
    struct replay replay = replay_job(g, &timing);

    timing_free(&timing);
    xfree(t.labels);
    xfree(t.mixes);
    return replay;
}

static double step_with_chosen(const struct job_graph *g, const struct timing *from,
                               const candidate_map *candidates)
{
    struct replay replay = replay_chosen(g, from, candidates);
    double step = mean_step(g, &replay);
    replay_free(&replay);
    return step;
}

static void find_phase(const struct inquiry *q, const struct baseline *b, const struct replay *tuned,
                       struct candidate *c)
{
    enum phase *phases = job_step_phases(q->account);
    double gain[PHASE_COUNT] = {0}, steps[PHASE_COUNT] = {0};
    for (size_t i = 0; i < q->matching->steps.n; i++) {
        if (phases[i] && is_counted(b->g, i)) {
            gain[phases[i]] += (double)(replayed_length(&b->replay, i) - replayed_length(tuned, i));
            steps[phases[i]]++;
        }
    }
    xfree(phases);

    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (gain[phase] > gain[c->phase]) {
            c->phase = phase;
            c->phase_gain = gain[phase] / steps[phase];
        }
    }
}

static void try_each(const struct inquiry *q, const struct baseline *b, candidate_map *candidates)
{
    vec_each (c, candidates) {
        c->lost = c->gain_after_fixes = NAN;
        if (!c->has_estimate)
            continue;

        c->is_chosen = true;
        struct replay tuned = replay_chosen(b->g, b->timing, candidates);
        c->lost = fmax(b->step - mean_step(b->g, &tuned), 0);
        find_phase(q, b, &tuned, c);
        replay_free(&tuned);

        c->gain_after_fixes =
            q->fixes ? b->fixed_step - step_with_chosen(b->g, &b->fixed, candidates) : c->lost;
        c->is_chosen = false;
    }
}

static const char *filters_for(const struct opportunity *o)
{
    if (o->savings.n && o->savings.v[0].cost == COST_COMM)
        return "comm-bw --total | trace-write --type comm_packet";
    return "trace-efficiency | trace-write --type efficiency";
}

static char *summary_of(const struct inquiry *q, const struct candidate *c)
{
    struct str summary = job_text(q->job, c->shown->summary);
    size_t judged = 0;
    judged_each (rank, q)
        judged++;

    if (c->ranks == judged && (double)c->min_saved >= MIN_SIMILAR_SAVING * (double)c->shown->saved)
        return str_copy(summary);
    return xprintf("Rank %lld: %.*s", (long long)rank_at(q, c->rank)->rank, STR_ARG(summary));
}

static struct finding *add_opportunity(struct inquiry *q, const struct candidate *c)
{
    const struct opportunity *o = c->shown;
    struct finding *f = add_finding(q, job_text(q->job, c->cause).p, NONE, c->lost);
    f->is_opportunity = true;
    f->limits_verdict = c->lost >= MAX_GAIN_IN_ALL_CLEAR * q->step_time;
    f->site = o->site;
    f->op = o->op;
    f->phase = c->phase;
    f->summary = summary_of(q, c);
    f->advice = o->advice ? str_copy(job_text(q->job, o->advice)) : NULL;
    f->dig = dig_command(q, c->rank, filters_for(o));

    vec_each (premise, &o->evidence)
        vec_push(&f->evidence,
                 (struct evidence){job_text(q->job, premise->name).p, premise->value, premise->is_time});
    if (c->phase)
        vec_push(&f->evidence, (struct evidence){"phase_gain", c->phase_gain, true});
    if (q->account->counted_ranks > 1) {
        add_number(f, "ranks", (double)c->ranks);
        add_number(f, "shown_rank", (double)rank_at(q, c->rank)->rank);
    }
    return f;
}

static bool comes_before(const struct candidate *a, const struct candidate *b)
{
    if (a->has_estimate != b->has_estimate)
        return a->has_estimate;
    return a->gain_after_fixes > b->gain_after_fixes;
}

SORT_DEFINE(sort_by_gain, struct candidate *, comes_before(*a, *b))

static double planned_step(const struct inquiry *q)
{
    return q->fixes ? q->verdict->step_after_fixes : q->step_time;
}

/* A coarse graph has no kernels. Where the findings were costed on one, their fixes cannot be replayed with
 * the opportunities, which then gain the same share of the step that is left. */
static struct baseline baseline_of(struct inquiry *q)
{
    struct baseline b = {q->account->path_graph, q->account->path_timing, .scale = 1};
    if (!b.g)
        return b;

    b.fixed = q->graph->coarse ? timing_copy(b.g, b.timing) : timing_after_fixes(q);
    b.replay = replay_job(b.g, b.timing);
    b.step = mean_step(b.g, &b.replay);
    b.fixed_step = q->fixes ? replayed_mean_step(b.g, &b.fixed) : b.step;
    if (q->graph->coarse)
        b.scale = planned_step(q) / q->step_time;
    return b;
}

static bool has_bound_fix(const struct inquiry *q)
{
    vec_each (f, &q->verdict->findings)
        if (f->fix != NONE && f->gain_is_bound)
            return true;
    return false;
}

/* The findings' plan may promise less than its replay gains. The rest is no gain of the
 * opportunities, so theirs are differences between replays. */
static void plan_tuning(struct inquiry *q, const struct baseline *b, candidate_map *candidates)
{
    VEC(struct candidate *) order = {0};
    vec_each (c, candidates)
        vec_push(&order, c);
    sort_by_gain(order.v, order.n);

    bool follows_bound = has_bound_fix(q);
    double step = planned_step(q), replayed = b->fixed_step;
    for (size_t i = 0; i < order.n; i++) {
        struct candidate *c = order.v[i];
        struct finding *f = add_opportunity(q, c);
        if (!c->has_estimate)
            continue;

        c->is_chosen = true;
        double shorter = i ? step_with_chosen(b->g, &b->fixed, candidates) : replayed - c->gain_after_fixes;
        f->fix = ++q->fixes;
        f->gain = fmin(fmax(replayed - shorter, 0) * b->scale, step);
        f->gain_is_bound = follows_bound && f->gain > MAX_GAIN_OVER_OWN * c->lost;
        replayed = fmin(replayed, shorter);
        step -= f->gain;
        q->verdict->step_after_tuning = step;
    }
    vec_free(&order);
}

void find_opportunities(struct inquiry *q)
{
    candidate_map candidates = gather(q);
    if (!candidates.n)
        return;

    struct baseline b = baseline_of(q);
    try_each(q, &b, &candidates);
    plan_tuning(q, &b, &candidates);

    replay_free(&b.replay);
    timing_free(&b.fixed);
    map_free(&candidates);
}
