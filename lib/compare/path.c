/* A run's work from its graph: what each rank spends on it, and how much of that is on the critical path. */
#include <math.h>

#include "analysis/what_if.h"
#include "compare/digest.h"

/* One rank's part of one work in one step. */
struct cell {
    uint32_t job_step, work;
    double time, calls, path;
};

typedef MAP(struct cell) cell_map;

/* The same over all steps. */
struct tally {
    struct moments time;
    double calls, path, exposure;
    double steps; /* in which it occurs */
};

/* The messages of one communication operation. */
struct call_sum {
    double count, volume;
};

struct gathering {
    struct job *job;
    const struct job_graph *g;
    const struct timing *timing;
    double steps; /* that count */

    MAP(struct run_work) work;
    id_vec work_of_label;      /* its index plus 1, or 0 until it is known */
    VEC(struct tally) tallies; /* by work, of the rank in hand */
    cell_map *cells;           /* by rank: what is on the path */
    cell_map idle;             /* on the path, whatever the rank */
    MAP(struct cell) excess;   /* `path` is the time on the path beyond the usual time of what is on it */
};

/* The index of the work with this label, or NO_ID for a host that only waits for other ranks. */
static uint32_t work_of(struct gathering *a, const struct label *label, enum pause pause)
{
    struct run_work work = {label->cost, pause, label->name, label->op, label->site};
    if (work.cost == COST_HOST && label->role == ROLE_WAIT)
        return NO_ID;

    if (work.cost == COST_HOST && (work.site || work.op))
        work.name = 0;
    work.counted = work.cost != COST_HOST && work.cost != COST_IDLE;

    size_t known = a->work.n;
    struct run_work *found = map_at(&a->work, KEY(work.cost, work.pause, work.name, work.op, work.site));
    if (a->work.n > known)
        *found = work;
    return (uint32_t)(found - a->work.v);
}

/* The same for one of the palette's labels that is no idle time. */
static uint32_t work_at(struct gathering *a, uint32_t label)
{
    while (a->work_of_label.n <= label)
        vec_push(&a->work_of_label, 0);

    if (!a->work_of_label.v[label])
        a->work_of_label.v[label] = work_of(a, label_at(a->g, label), PAUSE_NONE) + 1;
    return a->work_of_label.v[label] - 1;
}

static struct cell *cell_at(cell_map *cells, uint32_t job_step, uint32_t work)
{
    struct cell *cell = map_at(cells, KEY(job_step, work));
    cell->job_step = job_step;
    cell->work = work;
    return cell;
}

static void add_paths(struct gathering *a)
{
    for (struct path_walk walk = {a->g, a->timing}; path_next(&walk); a->steps++) {
        vec_each (piece, &walk.pieces) {
            uint32_t work = work_of(a, &piece->label, piece->pause);
            cell_map *cells = piece->label.cost == COST_IDLE ? &a->idle : &a->cells[piece->rank];
            if (work != NO_ID)
                cell_at(cells, (uint32_t)walk.job_step, work)->path += (double)piece->dur;
        }
    }
}

static void add_to_tally(struct gathering *a, const struct cell *cell)
{
    if (cell->time <= 0)
        return;

    while (a->tallies.n <= cell->work)
        vec_push(&a->tallies, (struct tally){0});

    struct tally *tally = &a->tallies.v[cell->work];
    moments_add(&tally->time, cell->time);
    tally->calls += cell->calls;
    tally->path += cell->path;
    tally->exposure += cell->path / cell->time;
    tally->steps++;
}

/* Tallies the rank's work in some steps, and gives its cells on the path their time. Returns how many of
 * those steps count, and hold work of the rank. */
static double tally_steps(struct gathering *a, size_t rank, size_t first, size_t end)
{
    label_times times = label_times_between(a->g, a->timing, rank, first, end);
    struct intern job_steps = {0};
    cell_map cells = {0};

    vec_each (sum, &times) {
        const struct label *label = label_at(a->g, sum->label);
        if (!is_counted(a->g, sum->job_step) || label->cost == COST_IDLE)
            continue;

        intern_add(&job_steps, KEY(sum->job_step));
        uint32_t work = work_at(a, sum->label);
        if (work == NO_ID)
            continue;

        struct cell *cell = cell_at(&cells, sum->job_step, work);
        cell->time += sum->time;
        cell->calls += sum->calls;
    }

    vec_each (cell, &cells) {
        struct cell *on_path = map_find(&a->cells[rank], KEY(cell->job_step, cell->work));
        if (on_path) {
            on_path->time = cell->time;
            cell->path = on_path->path;
        }
        add_to_tally(a, cell);
    }

    double steps = (double)job_steps.items.n;
    intern_free(&job_steps);
    map_free(&cells);
    map_free(&times);
    return steps;
}

/* Adds a `rank_work` to each work in the tallies, and empties them. */
static void sum_up(struct gathering *a, const cell_map *on_path, int64_t rank, double steps)
{
    vec_each (tally, &a->tallies) {
        if (tally->steps == 0)
            continue;

        struct rank_work mean = {.rank = rank,
                                 .time = tally->time.sum / steps,
                                 .spread = moments_spread(tally->time, steps),
                                 .calls = tally->calls / steps,
                                 .path = tally->path / a->steps,
                                 .exposure = tally->exposure / tally->steps};
        add_rank_work(a->job, &a->work.v[tally - a->tallies.v], mean);
    }

    vec_each (cell, on_path) {
        if (cell->time <= 0 || cell->path <= 0)
            continue;

        double usual = vec_last(&a->work.v[cell->work].ranks)->time;
        struct cell *excess = map_at(&a->excess, KEY(cell->job_step, cell->work));
        excess->work = cell->work;
        excess->path += cell->path * (1 - usual / cell->time);
    }
    a->tallies.n = 0;
}

/* Thousands of steps are taken in turns, since their cells would be most of the memory. */
static void add_own_times(struct gathering *a, size_t rank)
{
    enum { MIN_IN_TURN = 256, MAX_TURNS = 16 };
    size_t job_steps = a->g->matching->steps.n, turn = MAX(job_steps / MAX_TURNS + 1, (size_t)MIN_IN_TURN);
    double steps = 0;

    for (size_t first = 0; first < job_steps; first += turn)
        steps += tally_steps(a, rank, first, first + turn);
    sum_up(a, &a->cells[rank], a->job->ranks.v[rank].rank, steps);
}

static void add_idle_times(struct gathering *a)
{
    vec_each (cell, &a->idle) {
        cell->time = cell->path;
        add_to_tally(a, cell);
    }
    sum_up(a, &a->idle, NONE, a->steps);
}

/* The rank's part of a work, if sum_up has just added one. */
static struct rank_work *newest_part(struct run_work *work, const struct rank *rank)
{
    if (!work->ranks.n || vec_last(&work->ranks)->rank != rank->rank)
        return NULL;
    return vec_last(&work->ranks);
}

/* The graph knows neither shapes nor how often a Python frame is entered; the rank's sums do. */
static void add_calls(struct gathering *a, const struct rank *rank)
{
    kernel_means kernels = kernel_means_of(rank);
    MAP(double) entries = {0};
    vec_each (activity, &rank->summary.activities)
        *map_at(&entries, KEY(activity->name)) += (double)activity->count;

    vec_each (work, &a->work) {
        struct rank_work *part = newest_part(work, rank);
        if (!part)
            continue;

        const struct kernel_mean *kernel = map_find(&kernels, KEY(work->name));
        if (work->cost == COST_COMPUTE && kernel)
            part->volume = part->calls * kernel->volume / kernel->calls;

        const double *count = map_find(&entries, KEY(work->site));
        if (work->cost == COST_HOST && !work->op && count) {
            part->calls = *count / (double)rank->steps.n;
            work->counted = true;
        }
    }

    map_free(&kernels);
    map_free(&entries);
}

static void add_messages(struct gathering *a, size_t index)
{
    const struct job_graph *g = a->g;
    MAP(struct call_sum) messages = {0};

    for (uint32_t i = g->ranks[index].first_node; i < g->ranks[index].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        if (node->node.type != NODE_TRANSFER || !is_counted(g, node->node.step) || !mix_of(g, i)->count)
            continue;

        const struct label *label = label_at(g, a->job->palette.portions.v[mix_of(g, i)->first].label);
        if (label->cost != COST_COMM)
            continue;

        const struct comm_kind *kind = kind_of(a->job, comm_of(g, node));
        uint32_t work = work_of(a, label, PAUSE_NONE);
        if (!a->work.v[work].operation && kind->operation != OPERATION_UNKNOWN)
            a->work.v[work].operation = name_add(&a->job->names, str_of(operation_names[kind->operation]));

        struct call_sum *sum = map_at(&messages, KEY(work));
        sum->count++;
        sum->volume += (double)MAX(kind->size, 0);
    }

    vec_each (sum, &messages) {
        struct rank_work *part =
            newest_part(&a->work.v[map_ints(&messages, sum)[0]], &a->job->ranks.v[index]);
        if (part)
            part->volume = part->calls * sum->volume / sum->count;
    }
    map_free(&messages);
}

work_list work_on_path(struct job *job, const struct job_graph *g, const struct timing *timing)
{
    struct gathering a = {job, g, timing, .cells = xcalloc(job->ranks.n, sizeof *a.cells)};
    add_paths(&a);

    vec_each (rank, &job->ranks) {
        size_t index = rank_index(job, rank);
        add_own_times(&a, index);
        add_calls(&a, rank);
        add_messages(&a, index);
        map_free(&a.cells[index]);
    }

    add_idle_times(&a);

    vec_each (excess, &a.excess) {
        struct run_work *work = &a.work.v[excess->work];
        work->surge = fmax(work->surge, excess->path);
    }

    xfree(a.cells);
    vec_free(&a.work_of_label);
    vec_free(&a.tallies);
    map_free(&a.idle);
    map_free(&a.excess);
    intern_free(&a.work.keys);
    return (work_list){a.work.v, a.work.n, a.work.cap};
}
