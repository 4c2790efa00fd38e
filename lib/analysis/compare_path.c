/* A run's work from its graph: what each rank spends on it, and how much of that is on the critical path. */
#include <math.h>

#include "analysis/compare_digest.h"
#include "analysis/what_if.h"

/* One rank's part of one work in one step. */
struct cell {
    uint32_t slot, work;
    double time, calls, path;
};

typedef MAP(struct cell) cell_map;

/* The same over all steps. */
struct tally {
    uint32_t work;
    struct moments time;
    double calls, path, exposure;
    double steps; /* in which it occurs */
};

typedef MAP(struct tally) tally_map;

/* What a rank's summary knows of the calls of one kernel or frame. */
struct call_sum {
    double count, volume;
};

struct gathering {
    struct job *job;
    const struct job_graph *g;
    const struct timing *timing;
    double steps; /* that count */

    MAP(struct run_work) work;
    cell_map *cells;         /* by rank: what is on the path */
    cell_map idle;           /* on the path, whatever the rank */
    MAP(struct cell) excess; /* `path` is the time on the path beyond the usual time of what is on it */
};

/* The place of the work with this label, or NO_ID for a host that only waits for other ranks. */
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

static struct cell *cell_at(cell_map *cells, uint32_t slot, uint32_t work)
{
    struct cell *cell = map_at(cells, KEY(slot, work));
    cell->slot = slot;
    cell->work = work;
    return cell;
}

static void add_paths(struct gathering *a)
{
    struct replay replay = replay_job(a->g, a->timing);
    piece_list pieces = {0};

    for (uint32_t slot = 0; slot < a->g->matching->slots.n; slot++) {
        if (!a->g->slots[slot].counts)
            continue;
        a->steps++;
        pieces.n = 0;
        add_critical_path(&pieces, a->g, a->timing, &replay, slot);

        vec_each (piece, &pieces) {
            uint32_t work = work_of(a, &piece->label, piece->pause);
            cell_map *cells = piece->label.cost == COST_IDLE ? &a->idle : &a->cells[piece->rank];
            if (work != NO_ID)
                cell_at(cells, slot, work)->path += (double)piece->dur;
        }
    }

    vec_free(&pieces);
    replay_free(&replay);
}

static void add_to_tally(tally_map *tallies, const struct cell *cell)
{
    if (cell->time <= 0)
        return;

    struct tally *tally = map_at(tallies, KEY(cell->work));
    tally->work = cell->work;
    moments_add(&tally->time, cell->time);
    tally->calls += cell->calls;
    tally->path += cell->path;
    tally->exposure += cell->path / cell->time;
    tally->steps++;
}

/* Tallies the rank's work in some slots, and gives its cells on the path their time. Returns how many of
 * those slots count, and hold work of the rank. */
static double tally_slots(struct gathering *a, size_t rank, size_t first, size_t end, tally_map *tallies)
{
    label_times times = label_times_between(a->g, a->timing, rank, first, end);
    struct intern slots = {0};
    cell_map cells = {0};

    vec_each (sum, &times) {
        const struct label *label = label_at(a->g, sum->label);
        if (!a->g->slots[sum->slot].counts || label->cost == COST_IDLE)
            continue;

        intern_add(&slots, KEY(sum->slot));
        uint32_t work = work_of(a, label, PAUSE_NONE);
        if (work == NO_ID)
            continue;

        struct cell *cell = cell_at(&cells, sum->slot, work);
        cell->time += sum->time;
        cell->calls += sum->calls;
    }

    vec_each (cell, &cells) {
        struct cell *on_path = map_find(&a->cells[rank], KEY(cell->slot, cell->work));
        if (on_path) {
            on_path->time = cell->time;
            cell->path = on_path->path;
        }
        add_to_tally(tallies, cell);
    }

    double steps = (double)slots.items.n;
    intern_free(&slots);
    map_free(&cells);
    map_free(&times);
    return steps;
}

/* Adds a `rank_work` to each work in the tallies, and frees them. */
static void sum_up(struct gathering *a, tally_map *tallies, const cell_map *on_path, int64_t rank,
                   double steps)
{
    vec_each (tally, tallies) {
        struct rank_work mean = {.rank = rank,
                                 .time = tally->time.sum / steps,
                                 .spread = moments_spread(tally->time, steps),
                                 .calls = tally->calls / steps,
                                 .path = tally->path / a->steps,
                                 .exposure = tally->exposure / tally->steps};
        vec_push(&a->work.v[tally->work].ranks, mean);
    }

    vec_each (cell, on_path) {
        if (cell->time <= 0 || cell->path <= 0)
            continue;

        double usual = vec_last(&a->work.v[cell->work].ranks)->time;
        struct cell *excess = map_at(&a->excess, KEY(cell->slot, cell->work));
        excess->work = cell->work;
        excess->path += cell->path * (1 - usual / cell->time);
    }
    map_free(tallies);
}

/* Thousands of steps are taken in turns, since their cells would be most of the memory. */
static void add_own_times(struct gathering *a, size_t rank)
{
    enum { FEWEST_IN_TURN = 256, MOST_TURNS = 16 };
    size_t slots = a->g->matching->slots.n, turn = MOST(slots / MOST_TURNS + 1, (size_t)FEWEST_IN_TURN);
    tally_map tallies = {0};
    double steps = 0;

    for (size_t first = 0; first < slots; first += turn)
        steps += tally_slots(a, rank, first, first + turn, &tallies);
    sum_up(a, &tallies, &a->cells[rank], a->job->ranks.v[rank].rank, steps);
}

static void add_idle_times(struct gathering *a)
{
    tally_map tallies = {0};
    vec_each (cell, &a->idle) {
        cell->time = cell->path;
        add_to_tally(&tallies, cell);
    }
    sum_up(a, &tallies, &a->idle, NONE, a->steps);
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
    MAP(struct call_sum) kernels = {0};
    vec_each (kernel, &rank->summary.kernels) {
        struct call_sum *sum = map_at(&kernels, KEY(kernel->name));
        sum->count += kernel->count;
        sum->volume += kernel->volume;
    }

    MAP(double) entries = {0};
    vec_each (activity, &rank->summary.activities)
        *map_at(&entries, KEY(activity->name)) += (double)activity->count;

    vec_each (work, &a->work) {
        struct rank_work *part = newest_part(work, rank);
        if (!part)
            continue;

        const struct call_sum *kernel = map_find(&kernels, KEY(work->name));
        if (work->cost == COST_COMPUTE && kernel)
            part->volume = part->calls * kernel->volume / kernel->count;

        const double *count = map_find(&entries, KEY(work->site));
        if (work->cost == COST_HOST && !work->op && count) {
            part->calls = *count / (double)rank->steps.n;
            work->counted = true;
        }
    }

    map_free(&kernels);
    map_free(&entries);
}

static void add_messages(struct gathering *a, size_t place)
{
    const struct job_graph *g = a->g;
    MAP(struct call_sum) messages = {0};

    for (uint32_t i = g->ranks[place].first_node; i < g->ranks[place].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        if (node->node.type != NODE_TRANSFER || !g->slots[node->node.step].counts || !mix_of(g, i)->count)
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
        sum->volume += (double)MOST(kind->size, 0);
    }

    vec_each (sum, &messages) {
        struct rank_work *part =
            newest_part(&a->work.v[map_ints(&messages, sum)[0]], &a->job->ranks.v[place]);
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
        size_t place = place_of(job, rank);
        add_own_times(&a, place);
        add_calls(&a, rank);
        add_messages(&a, place);
        map_free(&a.cells[place]);
    }

    add_idle_times(&a);

    vec_each (excess, &a.excess) {
        struct run_work *work = &a.work.v[excess->work];
        work->surge = fmax(work->surge, excess->path);
    }

    xfree(a.cells);
    map_free(&a.idle);
    map_free(&a.excess);
    intern_free(&a.work.keys);
    return (work_list){a.work.v, a.work.n, a.work.cap};
}
