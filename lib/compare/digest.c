#include "compare/digest.h"

#include <math.h>

#include "analysis/serving.h"
#include "base/buf.h"
#include "base/sort.h"

/* A kernel whose shapes change all the time is known well enough by those that take it the longest. */
enum { MAX_SHAPES = 64 };

const char *const basis_names[BASIS_COUNT] = {"path", "sums"};
const char *const fact_names[FACT_COUNT] = {"hardware", "software", "format", "groups"};

void rank_work_add(struct rank_work *sum, const struct rank_work *part, double weight)
{
    sum->time += weight * part->time;
    sum->spread += weight * part->spread;
    sum->calls += weight * part->calls;
    sum->volume += weight * part->volume;
    sum->path += weight * part->path;
    sum->exposure += weight * part->exposure;
}

/* These lists are most of a large job's digest, so they get no room that no rank can fill. */
void add_rank_work(const struct job *job, struct run_work *work, struct rank_work part)
{
    if (work->ranks.n == work->ranks.cap) {
        work->ranks.cap = work->ranks.n + 1;
        if (work->ranks.n < job->ranks.n)
            work->ranks.cap = MIN(4 * work->ranks.cap, job->ranks.n);
        work->ranks.v = xrealloc(work->ranks.v, work->ranks.cap, sizeof part);
    }
    work->ranks.v[work->ranks.n++] = part;
}

bool has_rank(const int_vec *ranks, int64_t rank)
{
    size_t low = 0, high = ranks->n;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranks->v[middle] < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranks->n && ranks->v[low] == rank;
}

double moments_spread(struct moments m, double count)
{
    if (count < 2)
        return 0;
    return sqrt(fmax(m.squares - m.sum * m.sum / count, 0) / (count - 1));
}

/* Of the numbers alone, since each profiler has its own brackets. NONE for shapes with no number. */
static int64_t hash_shapes(struct str shapes, struct buf *numbers)
{
    numbers->n = 0;
    for (size_t i = 0; i < shapes.n; i++) {
        if (!is_digit(shapes.p[i]))
            continue;
        if (!i || !is_digit(shapes.p[i - 1]))
            buf_char(numbers, ' ');
        buf_char(numbers, shapes.p[i]);
    }

    /* The hash is stored, so it must be the same in every build: FNV-1a. */
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < numbers->n; i++)
        hash = (hash ^ (unsigned char)numbers->p[i]) * 16777619U;
    return numbers->n ? (int64_t)hash : NONE;
}

SORT_DEFINE(sort_longest_first, struct kernel_sum, a->total > b->total)

/* What the graph does not know of a kernel. The class and the phase are those of its longest shapes. */
struct kernel_facts {
    enum work_class work_class;
    enum phase phase;
    int_vec shapes;
};

typedef MAP(struct kernel_facts) fact_map;

/* By name. The caller frees the map, and the `shapes` in it. */
static fact_map facts_of_kernels(const struct job *job)
{
    MAP(struct kernel_sum) kernels = {0};
    vec_each (rank, &job->ranks) {
        vec_each (kernel, &rank->summary.kernels) {
            struct kernel_sum *sum = map_at(&kernels, KEY(kernel->name, kernel->shapes));
            if (sum->count)
                sum->total += kernel->total;
            else
                *sum = *kernel;
        }
    }
    sort_longest_first(kernels.v, kernels.n);

    fact_map by_name = {0};
    struct buf numbers = {0};
    vec_each (kernel, &kernels) {
        struct kernel_facts *facts = map_at(&by_name, KEY(kernel->name));
        if (facts->work_class == CLASS_NONE) {
            facts->work_class = kernel->work_class;
            facts->phase = kernel->phase;
        }

        int64_t hash = hash_shapes(job_text(job, kernel->shapes), &numbers);
        if (hash != NONE && facts->shapes.n < MAX_SHAPES)
            vec_push(&facts->shapes, hash);
    }

    map_free(&kernels);
    buf_free(&numbers);
    return by_name;
}

static void add_kernel_facts(const struct job *job, struct digest *digest)
{
    fact_map by_name = facts_of_kernels(job);
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++) {
        vec_each (work, &digest->work[basis]) {
            const struct kernel_facts *facts = map_find(&by_name, KEY(work->name));
            if (work->cost != COST_COMPUTE || !facts)
                continue;

            work->work_class = facts->work_class;
            work->phase = facts->phase;
            vec_each (hash, &facts->shapes)
                vec_push(&work->shapes, *hash);
        }
    }

    vec_each (facts, &by_name)
        vec_free(&facts->shapes);
    map_free(&by_name);
}

/* The sizes that its groups have, such as "2, 4"; 0 when none is known. */
static uint32_t group_sizes(struct job *job)
{
    struct intern seen = {0};
    int_vec sizes = {0};
    vec_each (kind, &job->comm_kinds)
        if (kind->group_size > 0 && intern_add(&seen, KEY(kind->group_size)) == sizes.n)
            vec_push(&sizes, kind->group_size);
    sort_ints(sizes.v, sizes.n);

    struct buf text = {0};
    vec_each (size, &sizes)
        buf_printf(&text, "%s%lld", text.n ? ", " : "", (long long)*size);
    uint32_t name = name_add(&job->names, buf_str(&text));

    buf_free(&text);
    vec_free(&sizes);
    intern_free(&seen);
    return name;
}

/* The distinct texts that the ranks give for one fact, in the order of the ranks. */
static uint32_t fact_of_ranks(struct job *job, enum fact fact)
{
    enum { MAX_TEXTS = 4 };
    struct intern seen = {0};
    struct buf text = {0};

    vec_each (rank, &job->ranks) {
        const struct rank_origin *origin = &rank->origin;
        const uint32_t given[FACT_COUNT] = {[FACT_HARDWARE] = origin->hardware,
                                            [FACT_SOFTWARE] = origin->software,
                                            [FACT_FORMAT] = origin->format};
        size_t known = seen.items.n;
        if (given[fact] && known < MAX_TEXTS && intern_add(&seen, KEY(given[fact])) == known)
            buf_printf(&text, "%s%.*s", known ? " and " : "", STR_ARG(job_text(job, given[fact])));
    }

    uint32_t name = name_add(&job->names, buf_str(&text));
    buf_free(&text);
    intern_free(&seen);
    return name;
}

static void add_ranks(struct digest *digest, const struct account *account)
{
    const struct job *job = account->job;
    double calls = 0, steps = 0;

    vec_each (rank, &job->ranks) {
        digest->incomplete |= rank->origin.truncated;
        if (!rank->steps.n)
            continue;

        vec_push(&digest->ranks, rank->rank);
        if (rank->origin.truncated)
            vec_push(&digest->cut_ranks, rank->rank);
        digest->sees_host |= rank->summary.sees_host;
        digest->has_steps |= rank->steps.v[0].number != NONE;
        add_activities(&digest->follows, rank, SIDE_FAST);

        const struct rank_account *own = &account->ranks[rank_index(job, rank)];
        steps += (double)own->counted_steps;
        vec_each (row, &own->rows)
            if (is_counted_row(account, row))
                calls += (double)row->blocking_calls;
    }
    digest->blocking_calls = calls / fmax(steps, 1);
}

static void add_steps(struct digest *digest, const struct account *account)
{
    const struct job_graph *g = account->graph;
    struct replay replay = replay_job(g, account->timing);

    for (size_t job_step = 0; job_step < g->matching->steps.n; job_step++)
        if (is_counted(g, job_step))
            vec_push(&digest->steps, (double)replayed_length(&replay, job_step));
    replay_free(&replay);
}

static void add_walls(struct digest *digest, const struct job *job, const struct job_graph *g)
{
    struct wall_sum {
        double time, ranks;
    } *sums = xcalloc(g->matching->steps.n, sizeof *sums);

    vec_each (rank, &job->ranks) {
        vec_each (step, &rank->steps) {
            if (step->job_step == NO_JOB_STEP)
                continue;
            sums[step->job_step].time += (double)step->wall;
            sums[step->job_step].ranks++;
        }
    }

    for (size_t job_step = 0; job_step < g->matching->steps.n; job_step++)
        if (is_counted(g, job_step))
            vec_push(&digest->walls, sums[job_step].time / fmax(sums[job_step].ranks, 1));
    xfree(sums);
}

/* Where the ranks' batches differ, the largest sets the step. */
static void add_batches(struct digest *digest, const struct job *job, const struct job_graph *g)
{
    struct run_batch *batches = xcalloc(g->matching->steps.n, sizeof *batches);
    bool is_server = false;

    vec_each (rank, &job->ranks) {
        vec_each (step, &rank->steps) {
            struct step_kind kind = step_kind_of(step);
            if (step->job_step == NO_JOB_STEP || !is_serving_kind(kind))
                continue;

            int64_t size = kind.by_tokens ? step->tokens : step->requests;
            if (size >= batches[step->job_step].size)
                batches[step->job_step] = (struct run_batch){kind.phase, kind.by_tokens, size};
            is_server = true;
        }
    }

    for (size_t job_step = 0; is_server && job_step < g->matching->steps.n; job_step++)
        if (is_counted(g, job_step))
            vec_push(&digest->batches, batches[job_step]);
    xfree(batches);
}

static bool all_have_graphs(const struct account *account)
{
    vec_each (rank, &account->job->ranks)
        if (rank->steps.n && !has_graph(&rank->summary))
            return false;
    return account->path_graph != NULL;
}

static bool hides_waiting(const struct account *account)
{
    size_t blind = 0;
    for (size_t rank = 0; rank < account->job->ranks.n; rank++)
        blind += account->ranks[rank].counted_steps && isnan(account->ranks[rank].mean.waiting);
    return 2 * blind > account->counted_ranks ||
           account->matching.world_size > (int64_t)account->counted_ranks;
}

struct digest digest_of(const struct account *account)
{
    struct job *job = account->job;
    const struct matching *m = &account->matching;
    struct digest digest = {.names = &job->names,
                            .step = account->step,
                            .world_size = m->world_size > 0 ? m->world_size : NONE,
                            .stages = m->stage_count > 1 ? m->stage_count : NONE,
                            .in_ticks = account->in_ticks,
                            .hides_waiting = hides_waiting(account),
                            .incomplete = job->omissions.n > 0};
    if (!account->counted_steps || !(account->step > 0))
        return digest;

    if (all_have_graphs(account))
        digest.work[BASIS_PATH] = work_on_path(job, account->path_graph, account->path_timing);
    digest.work[BASIS_SUMS] = work_in_sums(account);

    add_kernel_facts(job, &digest);
    add_ranks(&digest, account);
    add_steps(&digest, account);
    add_walls(&digest, job, account->graph);
    add_batches(&digest, job, account->graph);
    for (enum fact fact = 0; fact < FACT_COUNT; fact++)
        digest.facts[fact] = fact == FACT_GROUPS ? group_sizes(job) : fact_of_ranks(job, fact);
    return digest;
}

void digest_free(struct digest *digest)
{
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++) {
        vec_each (work, &digest->work[basis]) {
            vec_free(&work->shapes);
            vec_free(&work->ranks);
        }
        vec_free(&digest->work[basis]);
    }

    vec_free(&digest->steps);
    vec_free(&digest->walls);
    vec_free(&digest->batches);
    vec_free(&digest->ranks);
    vec_free(&digest->cut_ranks);
    dfg_free(&digest->follows);
}
