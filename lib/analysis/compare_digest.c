#include "analysis/compare_digest.h"

#include <math.h>

#include "base/buf.h"
#include "base/sort.h"

/* A kernel whose shapes change all the time is known well enough by those that take it the longest. */
enum { MOST_SHAPES = 64 };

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

static void add_shapes(const struct job *job, struct digest *digest)
{
    MAP(struct kernel_sum) kernels = {0};
    vec_each (rank, &job->ranks) {
        vec_each (kernel, &rank->summary.kernels) {
            struct kernel_sum *sum = map_at(&kernels, KEY(kernel->name, kernel->shapes));
            *sum = (struct kernel_sum){kernel->name, kernel->shapes, .total = sum->total + kernel->total};
        }
    }
    sort_longest_first(kernels.v, kernels.n);

    MAP(int_vec) by_name = {0};
    struct buf numbers = {0};
    vec_each (kernel, &kernels) {
        int_vec *shapes = map_at(&by_name, KEY(kernel->name));
        int64_t hash = hash_shapes(job_text(job, kernel->shapes), &numbers);
        if (hash != NONE && shapes->n < MOST_SHAPES)
            vec_push(shapes, hash);
    }

    for (enum basis basis = 0; basis < BASIS_COUNT; basis++) {
        vec_each (work, &digest->work[basis]) {
            const int_vec *shapes = map_find(&by_name, KEY(work->name));
            if (work->cost != COST_COMPUTE || !shapes)
                continue;
            vec_each (hash, shapes)
                vec_push(&work->shapes, *hash);
        }
    }

    vec_each (shapes, &by_name)
        vec_free(shapes);
    map_free(&by_name);
    map_free(&kernels);
    buf_free(&numbers);
}

static void add_follows(struct dfg *graph, const struct rank_summary *summary)
{
    vec_each (activity, &summary->activities) {
        struct dfg_count *node = dfg_node(graph, activity->name);
        node->count[SIDE_FAST] += activity->count;
        node->time[SIDE_FAST] += activity->total;
    }

    const struct activity *activities = summary->activities.v;
    vec_each (next, &summary->successions)
        if (next->to < summary->activities.n)
            dfg_edge(graph, activities[next->from].name, activities[next->to].name)->count[SIDE_FAST] +=
                next->count;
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
    enum { MOST_TEXTS = 4 };
    struct intern seen = {0};
    struct buf text = {0};

    vec_each (rank, &job->ranks) {
        const struct rank_origin *origin = &rank->origin;
        const uint32_t given[FACT_COUNT] = {[FACT_HARDWARE] = origin->hardware,
                                            [FACT_SOFTWARE] = origin->software,
                                            [FACT_FORMAT] = origin->format};
        size_t known = seen.items.n;
        if (given[fact] && known < MOST_TEXTS && intern_add(&seen, KEY(given[fact])) == known)
            buf_printf(&text, "%s%.*s", known ? " and " : "", STR_ARG(job_text(job, given[fact])));
    }

    uint32_t name = name_add(&job->names, buf_str(&text));
    buf_free(&text);
    intern_free(&seen);
    return name;
}

static void add_ranks(struct digest *digest, const struct job *job, const struct job_graph *g)
{
    double calls = 0, steps = 0;

    vec_each (rank, &job->ranks) {
        digest->incomplete |= rank->origin.truncated;
        if (!rank->steps.n)
            continue;

        vec_push(&digest->ranks, rank->rank);
        digest->sees_host |= rank->summary.sees_host;
        digest->has_steps |= rank->steps.v[0].number != NONE;
        add_follows(&digest->follows, &rank->summary);

        vec_each (step, &rank->steps) {
            if (step->slot == NO_SLOT || !g->slots[step->slot].counts)
                continue;
            calls += (double)step->blocking_calls;
            steps++;
        }
    }
    digest->blocking_calls = calls / fmax(steps, 1);
}

static void add_steps(struct digest *digest, const struct job_graph *g, const struct timing *timing)
{
    struct replay replay = timing ? replay_job(g, timing) : recorded_times(g);

    for (size_t slot = 0; slot < g->matching->slots.n; slot++)
        if (g->slots[slot].counts)
            vec_push(&digest->steps, (double)replayed_length(&replay, slot));
    replay_free(&replay);
}

static void add_walls(struct digest *digest, const struct job *job, const struct job_graph *g)
{
    struct wall_sum {
        double time, ranks;
    } *sums = xcalloc(g->matching->slots.n, sizeof *sums);

    vec_each (rank, &job->ranks) {
        vec_each (step, &rank->steps) {
            if (step->slot == NO_SLOT)
                continue;
            sums[step->slot].time += (double)step->wall;
            sums[step->slot].ranks++;
        }
    }

    for (size_t slot = 0; slot < g->matching->slots.n; slot++)
        if (g->slots[slot].counts)
            vec_push(&digest->walls, sums[slot].time / fmax(sums[slot].ranks, 1));
    xfree(sums);
}

static bool has_whole_graph(const struct judged_job *judged)
{
    vec_each (rank, &judged->job->ranks)
        if (rank->steps.n && !has_graph(&rank->summary))
            return false;
    return judged->graph != NULL;
}

/* The steps that the verdict did not count are the warm-up. */
static void keep_last_steps(struct job_graph *g, size_t count)
{
    for (size_t slot = g->matching->slots.n; slot--;) {
        if (!count)
            g->slots[slot].counts = false;
        count -= g->slots[slot].counts;
    }
}

struct digest digest_of(const struct judged_job *judged)
{
    struct job *job = judged->job;
    const struct matching *m = judged->matching;
    struct digest digest = {.names = &job->names,
                            .step = judged->step,
                            .world_size = m->world_size > 0 ? m->world_size : NONE,
                            .stages = m->stage_count > 1 ? m->stage_count : NONE,
                            .in_ticks = judged->in_ticks,
                            .incomplete = job->omissions.n > 0};
    if (!judged->steps || !(judged->step > 0))
        return digest;

    const struct job_graph *g = judged->graph;
    struct job_graph coarse = {0};
    if (has_whole_graph(judged)) {
        add_steps(&digest, g, judged->timing);
        digest.work[BASIS_PATH] = work_on_path(job, g, judged->timing);
    } else {
        coarse = coarse_graph(job, m);
        keep_last_steps(&coarse, judged->steps);
        g = &coarse;
        add_steps(&digest, g, NULL);
    }

    digest.work[BASIS_SUMS] = work_in_sums(job, g);
    add_walls(&digest, job, g);
    add_shapes(job, &digest);
    add_ranks(&digest, job, g);

    digest.hides_waiting = !judged->sees_waiting || digest.world_size > (int64_t)digest.ranks.n;
    for (enum fact fact = 0; fact < FACT_COUNT; fact++)
        digest.facts[fact] = fact == FACT_GROUPS ? group_sizes(job) : fact_of_ranks(job, fact);

    if (g == &coarse)
        job_graph_free(&coarse);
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
    vec_free(&digest->ranks);
    dfg_free(&digest->follows);
}
