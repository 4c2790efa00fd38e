#include "analysis/serving.h"

#include <math.h>

#include "base/sort.h"

#define NS_PER_SECOND 1e9

/* Of the slowest steps of a kind, and of the typical ones: enough to see what they have in common. */
enum { SAMPLED_STEPS = 16 };

struct step_kind step_kind_of(const struct rank_step *step)
{
    struct step_kind kind = {.phase = step->phase};
    kind.by_tokens = step->phase != PHASE_DECODE && step->tokens > 0;

    int64_t batch = kind.by_tokens ? step->tokens : step->requests;
    if (batch <= 0)
        return kind;

    kind.max_batch = 1;
    while (kind.max_batch < batch && kind.max_batch <= INT64_MAX / 2)
        kind.max_batch *= 2;
    return kind;
}

bool is_serving_rank(const struct rank *rank)
{
    vec_each (step, &rank->steps)
        if (is_serving_kind(step_kind_of(step)))
            return true;
    return false;
}

/* By step of the job, its row on the first rank that has it, or NULL. The caller frees the array. */
static const struct rank_step **first_rows(const struct account *account)
{
    const struct rank_step **rows = xcalloc(account->matching.steps.n, sizeof(const struct rank_step *));
    for (size_t rank = 0; rank < account->job->ranks.n; rank++)
        vec_each (row, &account->ranks[rank].rows)
            if (row->job_step != NO_JOB_STEP && !rows[row->job_step])
                rows[row->job_step] = row;
    return rows;
}

enum phase *job_step_phases(const struct account *account)
{
    const struct rank_step **rows = first_rows(account);
    enum phase *phases = xcalloc(account->matching.steps.n, sizeof *phases);
    for (size_t i = 0; i < account->matching.steps.n; i++)
        if (rows[i])
            phases[i] = rows[i]->phase;

    xfree(rows);
    return phases;
}

/* A mean over the steps that have the figure. */
struct weighted {
    double sum, weight;
};

static void add_weighted(struct weighted *w, double value, double weight)
{
    if (!(value > 0))
        return;

    w->sum += value * weight;
    w->weight += weight;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

struct kind_sums {
    struct step_kind kind;
    double_vec lengths;
    double total;
    struct weighted requests, tokens;
    double hold_up, longest_hold_up;

    /* Of all ranks. */
    double wall, idle, computing, graph_time;
    struct weighted mfu, mbu, modeled_share;
};

typedef MAP(struct kind_sums) kind_map;

static struct kind_sums *sums_for(kind_map *kinds, const struct rank_step *step)
{
    struct step_kind kind = step_kind_of(step);
    struct kind_sums *sums = map_at(kinds, STEP_KIND_KEY(kind));
    sums->kind = kind;
    return sums;
}

static int64_t length_of(const struct rank_step *row)
{
    return row->wall - row->idle_by[IDLE_START_UP];
}

SORT_DEFINE(sort_slowest_first, const struct rank_step *, length_of(*a) > length_of(*b))

bool *sample_steps(const struct account *account)
{
    const struct rank_step **rows = first_rows(account);
    bool *sampled = xcalloc(account->matching.steps.n, sizeof *sampled);
    typedef VEC(const struct rank_step *) step_list;
    MAP(step_list) kinds = {0};

    for (size_t i = 0; i < account->matching.steps.n; i++) {
        struct step_kind kind = rows[i] ? step_kind_of(rows[i]) : (struct step_kind){0};
        sampled[i] = !is_serving_kind(kind);
        if (!sampled[i] && account->matching.steps.v[i].counted) {
            step_list *steps = map_at(&kinds, STEP_KIND_KEY(kind));
            vec_push(steps, rows[i]);
        }
    }

    vec_each (steps, &kinds) {
        sort_slowest_first(steps->v, steps->n);
        size_t middle = MAX(steps->n / 2, (size_t)SAMPLED_STEPS * 3 / 2) - SAMPLED_STEPS / 2;
        for (size_t i = 0; i < steps->n; i++)
            sampled[steps->v[i]->job_step] = i < SAMPLED_STEPS || (i >= middle && i < middle + SAMPLED_STEPS);
        vec_free(steps);
    }

    map_free(&kinds);
    xfree(rows);
    return sampled;
}

static void add_job_step(struct kind_sums *sums, const struct rank_step *row)
{
    vec_push(&sums->lengths, (double)length_of(row));
    sums->total += (double)length_of(row);
    add_weighted(&sums->requests, (double)row->requests, 1);
    add_weighted(&sums->tokens, (double)row->tokens, 1);
}

/* `row` is the job's step as the rank spends it. Kernels belong to the rank's `own` step. */
static void add_rank_step(struct kind_sums *sums, const struct rank_step *row, const struct rank_step *own)
{
    sums->wall += (double)length_of(row);
    sums->idle += (double)(row->idle - row->idle_by[IDLE_START_UP]);
    sums->computing += (double)own->computing;
    sums->graph_time += (double)MIN(own->graph_time, own->computing);

    double wall = (double)own->wall;
    add_weighted(&sums->mfu, own->mfu, wall);
    add_weighted(&sums->mbu, own->mbu, wall);
    add_weighted(&sums->modeled_share, own->modeled_share, wall);
}

static bool has_prefill(const struct rank_step *step)
{
    return step && (step->phase == PHASE_PREFILL || step->phase == PHASE_MIXED);
}

static bool is_decode(const struct rank_step *step)
{
    return step && step->phase == PHASE_DECODE;
}

/* Whether a request decodes both before and after a run of steps with prefills. If the decode after it has
 * no more requests than the run took in, all earlier ones may have ended. */
static bool interrupts_decodes(const struct rank_step *const *run, size_t count,
                               const struct rank_step *after)
{
    int64_t taken_in = 0;
    for (size_t i = 0; i < count; i++) {
        if (run[i]->phase == PHASE_MIXED)
            return true;
        taken_in += run[i]->requests;
    }
    return is_decode(after) && after->requests > taken_in;
}

/* A mixed step also gives each decoding request a token, which takes `decode` without the prefill. */
static void add_hold_up(kind_map *kinds, const struct rank_step *const *run, size_t count, int64_t decode)
{
    double whole = 0;
    for (size_t i = 0; i < count; i++) {
        double time = (double)MAX(length_of(run[i]) - (run[i]->phase == PHASE_MIXED ? decode : 0), 0);
        sums_for(kinds, run[i])->hold_up += time;
        whole += time;
    }

    struct kind_sums *last = sums_for(kinds, run[count - 1]);
    last->longest_hold_up = fmax(last->longest_hold_up, whole);
}

/* `steps` is NULL where one does not count. If the server waited for requests, none was decoding. */
static void add_hold_ups(kind_map *kinds, const struct rank_step *const *steps, size_t count)
{
    for (size_t first = 1; first < count; first++) {
        if (!is_decode(steps[first - 1]) || !has_prefill(steps[first]) || !steps[first]->continues)
            continue;

        size_t end = first;
        while (end < count && has_prefill(steps[end]))
            end++;
        if (interrupts_decodes(steps + first, end - first, end < count ? steps[end] : NULL))
            add_hold_up(kinds, steps + first, end - first, length_of(steps[first - 1]));
    }
}

static kind_map sum_kinds(const struct account *account)
{
    const struct rank_step **steps = first_rows(account);
    size_t count = account->matching.steps.n;
    kind_map kinds = {0};

    for (size_t i = 0; i < count; i++) {
        if (!account->matching.steps.v[i].counted)
            steps[i] = NULL;
        if (steps[i])
            add_job_step(sums_for(&kinds, steps[i]), steps[i]);
    }
    add_hold_ups(&kinds, steps, count);

    vec_each (rank, &account->job->ranks) {
        const struct rank_step *rows = account->ranks[rank_index(account->job, rank)].rows.v;
        for (size_t i = 0; i < rank->steps.n; i++)
            if (is_counted_row(account, &rows[i]))
                add_rank_step(sums_for(&kinds, steps[rows[i].job_step]), &rows[i], &rank->steps.v[i]);
    }

    xfree(steps);
    return kinds;
}

static double mean_of(struct weighted w)
{
    return ratio(w.sum, w.weight);
}

static struct serving_row row_of(struct kind_sums *sums, double all)
{
    double_vec *lengths = &sums->lengths;
    struct serving_row row = {.kind = sums->kind, .steps = (int64_t)lengths->n, .total = sums->total};
    row.median = median(lengths->v, lengths->n);
    row.p99 = quantile(lengths->v, lengths->n, 0.99);
    row.share = ratio(sums->total, all);

    row.requests = mean_of(sums->requests);
    row.tokens = mean_of(sums->tokens);
    row.tokens_per_second = ratio(row.tokens * (double)row.steps * NS_PER_SECOND, sums->total);

    row.idle_share = ratio(sums->idle, sums->wall);
    row.graph_share = ratio(sums->graph_time, sums->computing);
    row.mfu = mean_of(sums->mfu);
    row.mbu = mean_of(sums->mbu);
    row.modeled_share = mean_of(sums->modeled_share);

    bool can_hold_up = row.kind.phase == PHASE_PREFILL || row.kind.phase == PHASE_MIXED;
    row.hold_up = can_hold_up ? sums->hold_up : NAN;
    row.longest_hold_up = can_hold_up ? sums->longest_hold_up : NAN;
    return row;
}

static bool comes_before(struct step_kind a, struct step_kind b)
{
    if (a.phase != b.phase)
        return a.phase != PHASE_NONE && (b.phase == PHASE_NONE || a.phase < b.phase);
    if (a.by_tokens != b.by_tokens)
        return a.by_tokens;
    return a.max_batch < b.max_batch;
}

SORT_DEFINE(sort_by_kind, struct serving_row, comes_before(a->kind, b->kind))

serving_rows serving_rows_of(const struct account *account)
{
    serving_rows rows = {0};
    bool is_server = false;
    vec_each (rank, &account->job->ranks)
        is_server |= is_serving_rank(rank);
    if (!is_server)
        return rows;

    kind_map kinds = sum_kinds(account);
    double all = 0;
    vec_each (sums, &kinds)
        all += sums->total;

    vec_each (sums, &kinds) {
        vec_push(&rows, row_of(sums, all));
        vec_free(&sums->lengths);
    }
    map_free(&kinds);

    sort_by_kind(rows.v, rows.n);
    return rows;
}
