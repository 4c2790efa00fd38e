/* From suspects to findings. A suspect is at fault if the step would be shorter without its excess, once all
 * other suspects are mended: faults hide behind each other. */
#include "base/sort.h"
#include "verdict/sentences.h"

struct suspect {
    struct contrast contrast;
    double excess, lost;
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
        if (example && q->ranks[c->rank].in_slow_cohort && !c->kernels.comparable && c->cause != IDLES) {
            c->cause = example->cause;
            c->kernels = example->kernels;
        }
    }
    xfree(examples);
}

static void mend_rank(struct inquiry *q, size_t rank)
{
    id_vec peers = peers_of(&q->cohorts, rank, q->excluded);
    fix_rank(q->graph, &q->mended, rank, &peers);
    vec_free(&peers);
}

static suspect_list examine_suspects(struct inquiry *q)
{
    suspect_list all = {0}, kept = {0};
    judged_each (rank, q)
        if (is_named(q, rank))
            vec_push(&all, (struct suspect){contrast_of(q, rank), q->ranks[rank].excess});
    share_causes(q, &all);

    vec_each (suspect, &all) {
        const struct contrast *c = &suspect->contrast;
        bool once = c->cause != NO_CAUSE && q->verdict->steps == 1 && !repeats_within_step(q, c);
        if (once) {
            note_stall(q, &(struct stall){c->rank, NO_SLOT, suspect->excess});
            mend_rank(q, c->rank); /* or it would hide a fault */
        }
        if (c->cause == NO_CAUSE && q->on_host &&
            c->own.of[COMPUTING] > LONGER_WORK_ON_HOST * c->usual.of[COMPUTING])
            note_cpu_noise(q, c);

        if (once || c->cause == NO_CAUSE)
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
                           const struct replay *without)
{
    timing_restore_rank(q->graph, timing, &q->base, rank);
    struct replay with = replay_job(q->graph, timing);
    timing_restore_rank(q->graph, timing, &q->mended, rank);

    double sum = 0, most = 0, second = 0;
    for (size_t slot = 0; slot < q->slots; slot++) {
        if (!q->graph->slots[slot].counts)
            continue;
        double longer = (double)(replayed_length(&with, slot) - replayed_length(without, slot));
        sum += longer;
        second = fmax(second, fmin(most, longer));
        most = fmax(most, longer);
    }
    replay_free(&with);

    if (q->verdict->steps >= FEWEST_REPEATS && most > 2 * second)
        sum -= most - second;
    return fmax(sum, 0) / (double)q->verdict->steps;
}

/* The suspects are in the order of their excess. */
static void cost_suspects(struct inquiry *q, suspect_list *suspects)
{
    struct timing timing = timing_copy(q->graph, &q->mended);
    vec_each (remedy, &q->remedies)
        apply_remedy(q, remedy, &timing);
    struct replay without = replay_job(q->graph, &timing);

    size_t stride = (suspects->n + MOST_REPLAYED_SUSPECTS - 1) / MOST_REPLAYED_SUSPECTS;
    for (size_t first = 0; first < suspects->n; first += stride) {
        size_t end = LEAST(first + stride, suspects->n);
        const struct suspect *sample = &suspects->v[(first + end) / 2];
        double lost = cost_of_rank(q, sample->contrast.rank, &timing, &without);

        for (size_t i = first; i < end; i++)
            suspects->v[i].lost = sample->excess > 0 ? lost * suspects->v[i].excess / sample->excess : lost;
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
                timing_restore_rank(q->graph, &q->mended, &q->base, rank);
                acquit(q, rank);
            }
        }
    }
    sort_by_rank(suspects->v, suspects->n);
}

/* With most of a job unseen, a rank that itself waits longer than it is late is hardly the one that all wait
 * for.
 */
static bool may_be_victim(const struct inquiry *q, const struct suspect *suspect)
{
    int64_t judged = (int64_t)q->verdict->ranks, world_size = q->matching->world_size;
    bool mostly_unseen = 2 * judged < world_size || (!world_size && q->verdict->steps == 1 && judged < 3);
    return mostly_unseen && q->ranks[suspect->contrast.rank].mean.of[EXPOSED] > 2 * suspect->lost;
}

/* Ranks with the same cause at the same line, such as those of one host or one stage, are mended together. */
static void add_to_remedy(struct inquiry *q, const struct contrast *c)
{
    const struct finding *f = vec_last(&q->verdict->findings);
    bool levels = c->cause == MORE_WORK_THAN_PEERS && q->ranks[c->rank].in_slow_cohort && f->stage != NONE;
    enum remedy_kind kind = levels ? LEVEL_STAGES : MAKE_LIKE_PEERS;

    vec_each (remedy, &q->remedies) {
        const struct finding *first = &q->verdict->findings.v[remedy->findings.v[0]];
        bool alike = strcmp(first->cause, f->cause) == 0 && first->site == f->site;
        if (remedy->kind == kind && (levels || alike)) {
            vec_push(&remedy->findings, (uint32_t)(f - q->verdict->findings.v));
            vec_push(&remedy->ranks, (uint32_t)c->rank);
            return;
        }
    }

    struct remedy remedy = {kind};
    vec_push(&remedy.ranks, (uint32_t)c->rank);
    add_remedy(q, remedy);
}

void name_stragglers(struct inquiry *q)
{
    suspect_list suspects = examine_suspects(q);
    vec_each (suspect, &suspects)
        mend_rank(q, suspect->contrast.rank);
    keep_costly(q, &suspects);

    vec_each (suspect, &suspects) {
        report_straggler(q, &suspect->contrast, suspect->lost);
        if (may_be_victim(q, suspect))
            demote_as_victim(q, vec_last(&q->verdict->findings), suspect->contrast.rank);
        else
            add_to_remedy(q, &suspect->contrast);
    }
    vec_free(&suspects);
}
