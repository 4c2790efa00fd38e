#include "analysis/launch.h"

#include "base/map_again.h"
#include "base/sort.h"

/* The name that has the most time so far. */
struct leader {
    MAP(int64_t) times;
    uint32_t name;
    int64_t time;
};

struct gap_sums {
    int64_t by_activity[IDLE_CAUSE_COUNT];
    struct leader frames, ops;
};

struct device_feed {
    cover busy; /* from the window's start on */
    int64_t busy_until;

    /* The gap that the last cut fell into, if it has one. */
    bool has_open_gap;
    struct idle_stretch open_gap;
    struct gap_sums open_sums;
};

static int64_t length_of(const struct gap *gap)
{
    return gap->time.end - gap->time.start;
}

static bool is_earlier(const struct gap *a, const struct gap *b)
{
    return a->device != b->device ? a->device < b->device : a->time.start < b->time.start;
}

SORT_DEFINE(sort_by_device, struct gap, is_earlier(a, b))
SORT_DEFINE(sort_longest_first, struct gap,
            length_of(a) != length_of(b) ? length_of(a) > length_of(b) : is_earlier(a, b))

static struct step_launches *step_at(struct launch_table *table, int64_t number)
{
    struct step_launches *step = map_at_again(&table->steps, KEY(number));
    step->step = number;
    return step;
}

static void add_upload(struct launch_table *table, const struct span *copy)
{
    struct step_launches *step = step_at(table, copy->step);
    step->uploads++;
    step->upload_bytes += MAX(copy->size, 0);
    step->uploads_sized |= copy->size != NONE;
}

static void add_kernel(struct launch_table *table, const struct rank *rank, const struct span *work)
{
    const struct interval *extent = map_find_again(&rank->devices, KEY(work->device));
    struct device_feed *device = extent ? &table->devices[extent - rank->devices.v] : NULL;
    struct step_launches *step = step_at(table, work->step);

    step->kernels++;
    if (work->launch != NONE) {
        step->found_idle += !device || device->busy_until <= MIN(work->launch, work->ts);
        quantiles_add(&table->delays, (size_t)(step - table->steps.v), work->ts - work->launch);
    }

    if (device)
        device->busy_until = MAX(device->busy_until, span_end(work));
    if (device && is_kernel(work))
        cover_add(&device->busy, work->ts, span_end(work));
}

static void add_syncs(struct launch_table *table, const struct rank *rank)
{
    vec_each (span, &rank->host) {
        if (span->kind != KIND_RUNTIME || span->role != ROLE_SYNC)
            continue;

        struct step_launches *step = step_at(table, span->step);
        step->syncs++;
        step->sync_time += span->dur;
    }
}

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

/* Empties the sums into the gap. */
static void name_activity(struct gap *gap, struct gap_sums *sums)
{
    for (enum idle_cause cause = 1; cause < IDLE_CAUSE_COUNT; cause++)
        if (sums->by_activity[cause] > sums->by_activity[gap->activity])
            gap->activity = cause;
    gap->activity_time = sums->by_activity[gap->activity];
    gap->is_explained = gap->host_is_seen = true;
    gap->frame = sums->frames.name;
    gap->host_op = sums->ops.name;

    /* Python counts only as far as the host is seen in one frame or operator. */
    if (gap->activity == IDLE_PYTHON) {
        gap->activity_time = MIN(gap->activity_time, gap->frame ? sums->frames.time : sums->ops.time);
        gap->host_is_seen = gap->activity_time > 0;
    }

    map_free(&sums->frames.times);
    map_free(&sums->ops.times);
    *sums = (struct gap_sums){0};
}

/* The device's first kernel that starts at `time`, or NULL. */
static const struct span *kernel_at(const struct rank *rank, int64_t device, int64_t time)
{
    size_t i;
    FIRST_WHERE_NEAR(i, &rank->work, rank->work.v[i].ts >= time);
    for (; i < rank->work.n && rank->work.v[i].ts == time; i++)
        if (is_kernel(&rank->work.v[i]) && rank->work.v[i].device == device)
            return &rank->work.v[i];
    return NULL;
}

static void keep_longest_gaps(struct launch_table *table)
{
    sort_longest_first(table->gaps.v, table->gaps.n);
    table->gaps.n = MIN(table->gaps.n, (size_t)table->limits.count);
    if (table->gaps.n && table->gaps.n == (size_t)table->limits.count)
        table->limits.shortest = length_of(vec_last(&table->gaps));
}

/* `sums` has what the host did in the gap, or is NULL if that is still to be found. */
static void add_gap(struct launch_table *table, const struct rank *rank, int64_t device,
                    const struct idle_stretch *stretch, struct gap_sums *sums)
{
    struct gap gap = {stretch->time, device, stretch->step ? stretch->step->number : NONE, .issue = NONE,
                      .launch = NONE};
    if (sums)
        name_activity(&gap, sums);
    if (length_of(&gap) < table->limits.shortest)
        return;

    const struct span *next = kernel_at(rank, device, gap.time.end);
    if (next) {
        gap.kernel = next->name;
        gap.op = next->op;
        gap.site = next->site;
        gap.issue = next->issue;
        gap.launch = next->launch;
    }
    if (next && rank->steps_given)
        gap.step = next->step;
    vec_push(&table->gaps, gap);

    /* That raises the bar, so that most of the later gaps are not even looked at. */
    if (table->limits.count != NONE && table->gaps.n / 4 > (size_t)table->limits.count)
        keep_longest_gaps(table);
}

static void add_gaps(struct launch_table *table, const struct rank *rank, const struct device_time *time,
                     size_t index)
{
    struct device_feed *feed = &table->devices[index];
    int64_t device = map_ints(&rank->devices, &rank->devices.v[index])[0];
    idle_list idle = idle_stretches(rank, &feed->busy, &rank->devices.v[index]);

    if (feed->has_open_gap && !(idle.n && idle_goes_on(&feed->open_gap, idle.v))) {
        add_gap(table, rank, device, &feed->open_gap, &feed->open_sums);
        feed->has_open_gap = false;
    }

    vec_each (stretch, &idle) {
        bool reaches_cut = stretch->time.end == rank->window.end;
        if (!feed->has_open_gap && !reaches_cut) {
            add_gap(table, rank, device, stretch, NULL);
            continue;
        }

        if (!feed->has_open_gap)
            feed->open_gap = *stretch;
        feed->open_gap.time.end = stretch->time.end;
        feed->has_open_gap = reaches_cut;
        explain_idle_time(rank, time, stretch->time, add_piece, &feed->open_sums);
        if (!reaches_cut)
            add_gap(table, rank, device, &feed->open_gap, &feed->open_sums);
    }

    vec_free(&idle);
    forget_before(&feed->busy, rank->window.end);
}

void launches_add(struct launch_table *table, const struct rank *rank, const struct device_time *time)
{
    if (!table->devices) {
        table->devices = xcalloc(rank->devices.n, sizeof *table->devices);
        for (size_t i = 0; i < rank->devices.n; i++)
            table->devices[i].busy_until = NONE;
    }

    started_each (work, rank) {
        if (work->kind == KIND_COPY && work->direction == DIRECTION_TO_DEVICE)
            add_upload(table, work);
        if (is_busy(work))
            add_kernel(table, rank, work);
    }
    if (rank->has.kernels || table->steps.n)
        add_syncs(table, rank);

    for (size_t i = 0; i < rank->devices.n; i++)
        add_gaps(table, rank, time, i);
    if (table->limits.count != NONE)
        keep_longest_gaps(table);

    vec_each (gap, &table->gaps) {
        if (gap->is_explained)
            continue;

        struct gap_sums sums = {0};
        explain_idle_time(rank, time, gap->time, add_piece, &sums);
        name_activity(gap, &sums);
    }
}

int launches_finish(struct launch_table *table, const struct rank *rank)
{
    for (size_t i = 0; table->devices && i < rank->devices.n; i++)
        vec_free(&table->devices[i].busy);
    xfree(table->devices);
    table->devices = NULL;

    if (table->limits.count == NONE)
        sort_by_device(table->gaps.v, table->gaps.n);
    quantiles_set(&table->delays, table->steps.n); /* a step may have no launches */
    return quantiles_finish(&table->delays);
}

void launch_table_free(struct launch_table *table)
{
    map_free(&table->steps);
    vec_free(&table->delays.sets);
    vec_free(&table->gaps);
}
