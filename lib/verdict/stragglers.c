/* From suspects to findings. A suspect is at fault if the step would be shorter without its excess, once all
 * other suspects are fixed: faults hide behind each other. */
#include "base/sort.h"
#include "verdict/sentences.h"

struct suspect {
    struct contrast contrast;
    double excess, lost;
    struct phase_costs costs;
};

typedef VEC(struct suspect) suspect_list;

SORT_DEFINE(sort_by_excess, struct suspect, a->excess < b->excess)
SORT_DEFINE(sort_by_rank, struct suspect, a->contrast.rank < b->contrast.rank)

static void acquit(struct inquiry *q, size_t rank)
{
    q->excluded[rank] = false;
    q->ranks[rank].in_slow_cohort = false;
}

/* A rank of a slow cohort that has only sums for its steps takes its cause from one that has a timeline. */
static void share_causes(const struct inquiry *q, suspect_list *suspects)
{
    const struct contrast **examples = xcalloc(q->cohorts.members.n, sizeof *examples);
    vec_each (suspect, suspects)
        if (q->ranks[suspect->contrast.rank].in_slow_cohort && suspect->contrast.kernels.comparable)
            examples[q->cohorts.of_rank[suspect->contrast.rank]] = &suspect->contrast;

    vec_each (suspect, suspects) {
        struct contrast *c = &suspect->contrast;
        const struct contrast *example = examples[q->cohorts.of_rank[c->rank]];
        if (example && q->ranks[c->rank].in_slow_cohort && !c->kernels.comparable && c->cause != IDLES &&
            example->cause) {
            c->cause = example->cause;
            c->kernels = example->kernels;
        }
    }
    xfree(examples);
}

/* The caller frees it. */
static struct timing timing_with_fixed_ranks(const struct inquiry *q)
{
    struct timing timing = timing_copy(q->graph, &q->base);
    for (size_t rank = 0; rank < q->job->ranks.n; rank++)
        if (q->ranks[rank].fixed.dur)
            restore_fixed_rank(q, &timing, rank);
    return timing;
}

/* `timing` is all zero before the first suspect, since most jobs have none. */
static void fix_suspect(struct inquiry *q, const struct contrast *c, struct timing *timing)
{
    if (!timing->dur)
        *timing = timing_with_fixed_ranks(q);

    id_vec peers = peers_of(&q->cohorts, c->rank, q->excluded);
    if (c->cause == IDLES || c->cause == EXTRA_WORK)
        remove_extras_of_rank(q->whole->graph, timing, c->rank, &peers);
    else
        fix_rank(q->whole->graph, timing, c->rank, &peers);

    timing_free(&q->ranks[c->rank].fixed);
    q->ranks[c->rank].fixed = timing_of_rank(q->graph, timing, c->rank);
    vec_free(&peers);
}

/* Whether the rank is late only where it takes turns with others. Its turns may well be the longest. */
static bool only_takes_turns(const struct inquiry *q, const struct contrast *c)
{
    bool has_turns = false;
    for (size_t job_step = 0; job_step < q->step_count; job_step++)
        has_turns |= q->ranks[c->rank].turns[job_step] > 0;
    if (c->cause != IDLES || !has_turns)
        return false;

    vec_each (remedy, &q->remedies)
        if (remedy->kind == EVEN_LOCATIONS && remedy->locations.n == 1 &&
            same_location(remedy->locations.v[0], c->location.location))
            return true;
    return false;
}

static suspect_list examine_suspects(struct inquiry *q, struct timing *fixed)
{
    suspect_list all = {0}, kept = {0};
    judged_each (rank, q)
        if (is_named(q, rank) && !q->ranks[rank].reported)
            vec_push(&all, (struct suspect){contrast_of(q, rank), q->ranks[rank].excess});
    share_causes(q, &all);

    vec_each (suspect, &all) {
        const struct contrast *c = &suspect->contrast;
        bool once = c->cause != NO_CAUSE && q->account->counted_steps == 1 && !repeats_within_step(q, c);
        if (once) {
            note_stall(q, &(struct stall){c->rank, NO_JOB_STEP, suspect->excess});
            fix_suspect(q, c, fixed); /* or it would hide a fault */
        }
        if (c->cause == NO_CAUSE && c->own.of[COMPUTING] > NOTABLY_SLOWER * c->usual.of[COMPUTING])
            note_cpu_noise(q, c);

        if (once || c->cause == NO_CAUSE || only_takes_turns(q, c))
            acquit(q, c->rank);
        else
            vec_push(&kept, *suspect);
    }

    vec_free(&all);
    return kept;
}

/* The mean by which the steps are longer with one rank as it was. A stall on top of a fault is not its cost.
 */
static double cost_of_rank(struct inquiry *q, size_t rank, struct timing *timing,
                           const struct replay *without, struct phase_costs *costs)
{
    timing_restore_rank(q->graph, timing, &q->base, rank);
    struct replay with = replay_job(q->graph, timing);
    restore_fixed_rank(q, timing, rank);

    double sum = 0, most = 0, second = 0, least = INFINITY;
    for (size_t job_step = 0; job_step < q->step_count; job_step++) {
        if (!is_counted(q->graph, job_step))
            continue;
        double longer = (double)(replayed_length(&with, job_step) - replayed_length(without, job_step));
        sum += longer;
        second = fmax(second, fmin(most, longer));
        most = fmax(most, longer);
        least = fmin(least, longer);
    }
    cost_by_phase(q, &with, without, costs);
    replay_free(&with);

    /* A stall is further from the other steps than any two of those are from each other. */
    if (q->account->counted_steps >= MIN_REPEATS && most - second > second - fmax(least, 0))
        sum -= most - second;
    return fmax(sum, 0) / (double)q->account->counted_steps;
}

/* The suspects are in the order of their excess. */
static void cost_suspects(struct inquiry *q, suspect_list *suspects)
{
    struct timing timing = timing_with_fixed_ranks(q);
    vec_each (remedy, &q->remedies)
        apply_remedy(q, remedy, &timing);
    struct replay without = replay_steps_only(q->graph, &timing);

    size_t stride = (suspects->n + MAX_REPLAYED_SUSPECTS - 1) / MAX_REPLAYED_SUSPECTS;
    for (size_t first = 0; first < suspects->n; first += stride) {
        size_t end = MIN(first + stride, suspects->n);
        const struct suspect *sample = &suspects->v[(first + end) / 2];
        struct phase_costs costs;
        double lost = cost_of_rank(q, sample->contrast.rank, &timing, &without, &costs);

        for (size_t i = first; i < end; i++) {
            struct suspect *suspect = &suspects->v[i];
            double factor = sample->excess > 0 ? suspect->excess / sample->excess : 1;
            suspect->lost = lost * factor;
            for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
                suspect->costs.in[phase] = costs.in[phase] * factor;
        }
    }

    replay_free(&without);
    timing_free(&timing);
}

/* Each suspect that costs too little stays as it is, and may then hide part of the others' cost. */
static void keep_costly(struct inquiry *q, suspect_list *suspects)
{
    sort_by_excess(suspects->v, suspects->n);

    for (size_t before = SIZE_MAX; suspects->n && suspects->n < before;) {
        before = suspects->n;
        cost_suspects(q, suspects);

        suspects->n = 0;
        for (size_t i = 0; i < before; i++) {
            size_t rank = suspects->v[i].contrast.rank;
            if (suspects->v[i].lost >= smallest_cost(q)) {
                suspects->v[suspects->n++] = suspects->v[i];
            } else {
                timing_free(&q->ranks[rank].fixed);
                acquit(q, rank);
            }
        }
    }
    sort_by_rank(suspects->v, suspects->n);
}

/* The suspects that were cleared are peers again. A finding's figures are against all of those, and not
 * against the few that were beyond suspicion. */
static void compare_with_cleared(struct inquiry *q, struct contrast *c)
{
    if (q->ranks[c->rank].in_slow_cohort)
        return;

    struct contrast again = contrast_of(q, c->rank);
    if (again.cause == c->cause)
        *c = again;
}

/* With most of a job unseen, a rank that itself waits longer than it is late is hardly the one that all wait
 * for.
 */
static bool may_be_victim(const struct inquiry *q, const struct suspect *suspect)
{
    int64_t judged = (int64_t)q->account->counted_ranks, world_size = q->matching->world_size;
    bool mostly_unseen =
        2 * judged < world_size || (!world_size && q->account->counted_steps == 1 && judged < 3);
    return mostly_unseen && q->ranks[suspect->contrast.rank].mean.of[EXPOSED] > 2 * suspect->lost;
}

/* Ranks with the same cause at the same line, such as those of one host or one stage, are fixed together.
 * Uneven work does not go away: it is shared out. */
static void add_to_remedy(struct inquiry *q, const struct contrast *c)
{
    const struct finding *f = vec_last(&q->verdict->findings);
    enum remedy_kind kind = MAKE_LIKE_PEERS;
    if (c->cause == UNEVEN_WORK && !q->graph->coarse)
        kind = EVEN_COMPUTING;
    if (c->cause == UNEVEN_WORK && q->ranks[c->rank].in_slow_cohort)
        kind = f->stage != NONE ? LEVEL_STAGES : MAKE_LIKE_PEERS;

    vec_each (remedy, &q->remedies) {
        const struct finding *first = &q->verdict->findings.v[remedy->findings.v[0]];
        bool alike = strcmp(first->cause, f->cause) == 0 && first->site == f->site;
        if (remedy->kind == kind && (kind != MAKE_LIKE_PEERS || alike) && !first->rotating) {
            vec_push(&remedy->findings, (uint32_t)(f - q->verdict->findings.v));
            vec_push(&remedy->ranks, (uint32_t)c->rank);
            return;
        }
    }

    struct remedy remedy = {kind};
    vec_push(&remedy.ranks, (uint32_t)c->rank);
    add_remedy(q, remedy);
}

/* The upper quartile of a rank's computing over the lower, among the steps that do its usual work; or NAN. */
static double spread_of_computing(const struct inquiry *q, size_t rank)
{
    struct measures *const *steps = q->ranks[rank].steps;
    double_vec values = {0};
    for (size_t job_step = 0; job_step < q->step_count; job_step++)
        if (steps[job_step])
            vec_push(&values, steps[job_step]->of[VOLUME]);
    double volume = lower_median(values.v, values.n);

    values.n = 0;
    for (size_t job_step = 0; job_step < q->step_count; job_step++)
        if (steps[job_step] && fabs(steps[job_step]->of[VOLUME] - volume) < (MORE_WORK - 1) * volume)
            vec_push(&values, steps[job_step]->of[COMPUTING]);
    sort_doubles(values.v, values.n);

    size_t quarter = values.n / 4;
    double spread = quarter ? values.v[values.n - 1 - quarter] / values.v[quarter] : NAN;
    vec_free(&values);
    return spread;
}

/* Where the same work takes a different time in each step, a slow rank would not stand out. */
static void check_steadiness(struct inquiry *q)
{
    size_t unsteady = 0;
    double widest = 0;
    judged_each (rank, q) {
        double spread = is_named(q, rank) ? NAN : spread_of_computing(q, rank);
        unsteady += spread > UNSTEADY_SPREAD;
        widest = fmax(widest, spread);
    }
    /* Shapes do not show the length of a server's caches, on which its time depends. */
    if (!q->is_server && 2 * unsteady >= q->account->counted_ranks && !q->computing_rotates)
        note_unsteady(q, widest);
}

void name_stragglers(struct inquiry *q)
{
    struct timing fixed = {0};
    suspect_list suspects = examine_suspects(q, &fixed);
    vec_each (suspect, &suspects)
        fix_suspect(q, &suspect->contrast, &fixed);
    timing_free(&fixed);
    keep_costly(q, &suspects);

    vec_each (suspect, &suspects) {
        compare_with_cleared(q, &suspect->contrast);
        report_straggler(q, &suspect->contrast, suspect->lost);
        vec_last(&q->verdict->findings)->costs = suspect->costs;
        q->ranks[suspect->contrast.rank].reported = true;

        if (may_be_victim(q, suspect))
            demote_as_victim(q, vec_last(&q->verdict->findings), suspect->contrast.rank);
        else if (suspect->contrast.cause == IDLES && suspect->contrast.idle.largest == IDLING_UNEXPLAINED)
            promise_nothing(q);
        else
            add_to_remedy(q, &suspect->contrast);
    }
    check_steadiness(q);
    vec_free(&suspects);
}
