#include "analysis/launch.h"

#include "base/sort.h"

typedef MAP(struct step_launches) launch_map;
typedef MAP(int64_t) time_map;

SORT_DEFINE(sort_longest_first, struct gap, a->time.end - a->time.start > b->time.end - b->time.start)
SORT_DEFINE(sort_by_device, struct gap, a->next->device < b->next->device)

static struct step_launches *step_at(launch_map *steps, int64_t number)
{
    struct step_launches *step = map_at(steps, KEY(number));
    step->step = number;
    return step;
}

static void add_upload(launch_map *steps, const struct span *copy)
{
    struct step_launches *step = step_at(steps, copy->step);
    step->uploads++;
    step->upload_bytes += MOST(copy->size, 0);
    step->uploads_sized |= copy->size != NONE;
}

/* `busy_until` is NONE for the device's first work. */
static void add_kernel(launch_map *steps, const struct span *work, int64_t busy_until)
{
    struct step_launches *step = step_at(steps, work->step);
    step->kernels++;
    if (work->launch != NONE) {
        step->launches++;
        step->found_idle += busy_until <= LEAST(work->launch, work->ts);
    }
}

static void gather_work(struct launch_table *table, launch_map *steps, const struct rank *rank,
                        int64_t shortest_gap)
{
    time_map ends = {0}; /* by device */

    vec_each (work, &rank->work) {
        if (work->kind == KIND_COPY && work->direction == DIRECTION_TO_DEVICE)
            add_upload(steps, work);
        if (!is_busy(work))
            continue;

        size_t known = ends.n;
        int64_t *busy_until = map_at(&ends, KEY(work->device));
        if (ends.n > known)
            *busy_until = NONE;

        add_kernel(steps, work, *busy_until);
        if (*busy_until != NONE && work->ts > *busy_until && work->ts - *busy_until >= shortest_gap)
            vec_push(&table->gaps, (struct gap){{*busy_until, work->ts}, work});
        *busy_until = MOST(*busy_until, span_end(work));
    }
    map_free(&ends);
}

/* The steps' delays share one array, since only large arrays can be spilled. */
static void gather_delays(struct launch_table *table, launch_map *steps, const struct rank *rank)
{
    size_t count = 0;
    vec_each (step, steps)
        count += step->launches;

    double *next = table->all_delays = xcalloc(count, sizeof *next);
    vec_each (step, steps) {
        step->delays = next;
        next += step->launches;
        step->launches = 0; /* counted again as its part is filled */
    }

    vec_each (work, &rank->work) {
        if (!is_busy(work) || work->launch == NONE)
            continue;
        struct step_launches *step = step_at(steps, work->step);
        step->delays[step->launches++] = (double)(work->ts - work->launch);
    }
}

static void gather_syncs(launch_map *steps, const struct rank *rank)
{
    landmark_each (span, rank) {
        if (span->kind != KIND_RUNTIME || span->role != ROLE_SYNC)
            continue;
        struct step_launches *step = step_at(steps, span->step);
        step->syncs++;
        step->sync_time += span->dur;
    }
}

/* The name that has the most time so far. */
struct leader {
    time_map times;
    uint32_t name;
    int64_t time;
};

struct gap_sums {
    int64_t by_activity[IDLE_CAUSE_COUNT];
    struct leader frames, ops;
};

static void add_to(struct leader *leader, uint32_t name, int64_t time)
{
    if (!name)
        return;

    int64_t sum = *map_at(&leader->times, KEY(name)) += time;
    if (sum > leader->time) {
        leader->time = sum;
        leader->name = name;
    }
}

static void add_piece(void *context, const struct idle_piece *piece)
{
    struct gap_sums *sums = context;
    sums->by_activity[piece->activity] += piece->length;
    if (piece->host) {
        add_to(&sums->frames, piece->host->frame, piece->length);
        add_to(&sums->ops, piece->host->op, piece->length);
    }
}

static void explain_gap(struct gap *gap, const struct rank *rank, const struct device_time *time)
{
    struct gap_sums sums = {0};
    explain_idle_time(rank, time, gap->time, add_piece, &sums);

    for (enum idle_cause cause = 1; cause < IDLE_CAUSE_COUNT; cause++)
        if (sums.by_activity[cause] > sums.by_activity[gap->activity])
            gap->activity = cause;
    gap->activity_time = sums.by_activity[gap->activity];
    gap->host_is_seen = true;
    gap->frame = sums.frames.name;
    gap->host_op = sums.ops.name;

    /* Python counts only as far as the host is seen in one frame or operator. */
    if (gap->activity == IDLE_PYTHON) {
        gap->activity_time = LEAST(gap->activity_time, gap->frame ? sums.frames.time : sums.ops.time);
        gap->host_is_seen = gap->activity_time > 0;
    }

    map_free(&sums.frames.times);
    map_free(&sums.ops.times);
}

struct launch_table launches_of(const struct rank *rank, const struct device_time *time,
                                struct gap_limits limits)
{
    struct launch_table table = {0};
    launch_map steps = {0};
    gather_work(&table, &steps, rank, limits.shortest);
    gather_delays(&table, &steps, rank);
    if (steps.n)
        gather_syncs(&steps, rank);

    vec_each (step, &steps) {
        sort_doubles(step->delays, step->launches);
        vec_push(&table.steps, *step);
    }
    map_free(&steps);

    sort_by_device(table.gaps.v, table.gaps.n);
    if (limits.most != NONE) {
        sort_longest_first(table.gaps.v, table.gaps.n);
        table.gaps.n = LEAST(table.gaps.n, (size_t)limits.most);
    }
    vec_each (gap, &table.gaps)
        explain_gap(gap, rank, time);
    return table;
}

void launch_table_free(struct launch_table *table)
{
    xfree(table->all_delays);
    vec_free(&table->steps);
    vec_free(&table->gaps);
}
