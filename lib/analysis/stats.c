#include "analysis/stats.h"

#include <math.h>

#include "base/sort.h"

struct duration_stats duration_stats_of(double_vec *durations)
{
    const double *sorted = durations->v;
    size_t count = durations->n;
    sort_doubles(durations->v, count);

    struct duration_stats stats = {
        .count = (int64_t)count,
        .min = round_to_int(sorted[0]),
        .p25 = round_to_int(quantile(sorted, count, 0.25)),
        .median = round_to_int(quantile(sorted, count, 0.5)),
        .p75 = round_to_int(quantile(sorted, count, 0.75)),
        .p99 = round_to_int(quantile(sorted, count, 0.99)),
        .max = round_to_int(sorted[count - 1]),
    };
    for (size_t i = 0; i < count; i++)
        stats.total += round_to_int(sorted[i]);
    return stats;
}

bool groups_by(const struct grouping *grouping, enum field field)
{
    vec_each (by, &grouping->by)
        if (by->name.field == field)
            return true;
    return false;
}

static struct stat_group *group_of(struct stats *s, struct record *r)
{
    s->scratch.n = 0;
    vec_each (by, &s->grouping->by) {
        if (by->name.field == F_rank)
            continue;

        const struct json_value *value = record_find(r, by->name);
        if (value->type != JSON_NULL)
            by->seen = true;
        json_compact(&s->scratch, value);
        buf_char(&s->scratch, '\n');
    }

    int64_t rank = s->grouping->all_ranks ? NONE : record_rank(r);
    uint32_t values = name_add(&s->texts, buf_str(&s->scratch));
    struct stat_group *group = map_at(&s->groups, KEY(rank, values));
    group->rank = rank;
    group->values = name_text(&s->texts, values);
    return group;
}

static int add_sample(struct stats *s, struct record *r, int64_t ts)
{
    struct counter_sample sample = {.ts = ts, .value = record_real(r, "value")};
    int64_t rank = record_rank(r);
    int64_t device = record_int(r, F_device);
    uint32_t name = record_name(r, record_get(r, F_name), &s->texts);
    if (record_check(r))
        return -1;
    if (isnan(sample.value) || s->keeps_steps)
        return 0;

    struct counter_series *series = map_at(&s->counters, KEY(rank, device, name));
    series->rank = rank;
    series->device = device;
    series->name = name;
    vec_push(&series->samples, sample);
    return 0;
}

/* Kernels, and the frames of a marked program, overlap without holding each other. */
static bool nests(const struct stats *s, const struct record *r)
{
    return !s->keeps_steps && record_is(r, "span") && !kind_on_device(record_kind(r)) &&
           !str_is(record_get(r, F_category)->text, "frame");
}

static nest *thread_of(struct stats *s, struct record *r)
{
    int64_t pid = (int64_t)hash_bytes(record_get(r, F_pid)->text);
    int64_t tid = (int64_t)hash_bytes(record_get(r, F_tid)->text);

    return map_at(&s->threads, KEY(record_rank(r), pid, tid));
}

/* Adds the record to its rank's extent. Returns the number of its step among the run's, or NO_ID. */
static uint32_t extend(struct stats *s, struct record *r, int64_t ts, int64_t dur)
{
    int64_t rank = record_rank(r);
    int64_t step = record_int(r, F_step);

    size_t known_ranks = s->extents.n;
    struct extent *extent = map_at(&s->extents, KEY(rank));
    if (s->extents.n > known_ranks)
        extent->start = extent->end = ts;
    extent->start = MIN(extent->start, ts);
    extent->end = MAX(extent->end, ts + dur);
    if (step == NONE)
        return NO_ID;

    size_t known_steps = s->steps.items.n;
    uint32_t number = intern_add(&s->steps, KEY(rank, step));
    if (s->steps.items.n > known_steps)
        extent->steps++;
    return number;
}

static void add_to_step(struct stat_group *group, uint32_t step, int64_t dur)
{
    if (!group->step_sums.n || vec_last(&group->step_sums)->step != step)
        vec_push(&group->step_sums, (struct step_sum){.step = step});

    vec_last(&group->step_sums)->count++;
    vec_last(&group->step_sums)->total += dur;
}

/* Takes all that a group needs of a record, so that a faulty one is refused before it changes anything. */
static int checked_times(struct record *r, int64_t *ts, int64_t *dur)
{
    record_rank(r);
    record_times(r, ts, dur);
    return record_check(r);
}

int stats_add(struct stats *s, struct record *r)
{
    int64_t ts, dur;
    if (checked_times(r, &ts, &dur))
        return -1;
    if (record_is(r, "counter"))
        return add_sample(s, r, ts);

    struct stat_group *group = group_of(s, r);
    vec_push(&group->durations, (double)dur);
    group->total += dur;

    uint32_t step = s->keeps_steps ? extend(s, r, ts, dur) : NO_ID;
    if (step != NO_ID)
        add_to_step(group, step, dur);

    if (nests(s, r))
        nest_add(thread_of(s, r), ts, dur, (uint32_t)(group - s->groups.v));
    else
        group->own += dur;
    return 0;
}

int stats_extend(struct stats *s, struct record *r)
{
    int64_t ts, dur;
    if (checked_times(r, &ts, &dur))
        return -1;

    if (!record_is(r, "counter"))
        extend(s, r, ts, dur);
    return 0;
}

int stats_pass_over(struct stats *s, struct record *r)
{
    if (!nests(s, r))
        return record_check(r);

    int64_t ts, dur;
    if (checked_times(r, &ts, &dur))
        return -1;
    nest_add(thread_of(s, r), ts, dur, NO_ID);
    return 0;
}

static void add_own_time(void *context, const struct nested *span, int64_t start, int64_t end)
{
    struct stats *s = context;

    if (span->item != NO_ID)
        s->groups.v[span->item].own += end - start;
}

SORT_DEFINE(sort_samples, struct counter_sample, a->ts < b->ts)

static struct counter_stat counter_stat_of(const struct stats *s, struct counter_series *series)
{
    const struct counter_sample *samples = series->samples.v;
    size_t count = series->samples.n;
    sort_samples(series->samples.v, count);

    struct counter_stat stat = {.rank = series->rank,
                                .device = series->device,
                                .count = (int64_t)count,
                                .name = name_text(&s->texts, series->name),
                                .min = INFINITY,
                                .max = -INFINITY};
    double sum = 0, sum_over_time = 0;
    for (size_t i = 0; i < count; i++) {
        stat.min = fmin(stat.min, samples[i].value);
        stat.max = fmax(stat.max, samples[i].value);
        sum += samples[i].value;
        if (i + 1 < count)
            sum_over_time += samples[i].value * (double)(samples[i + 1].ts - samples[i].ts);
    }

    int64_t time = samples[count - 1].ts - samples[0].ts;
    if (time > 0)
        stat.mean = sum_over_time / (double)time;
    else
        stat.mean = sum / (double)count;
    return stat;
}

static bool is_longer(const struct stat_group *a, const struct stat_group *b)
{
    if (a->total != b->total)
        return a->total > b->total;
    if (a->rank != b->rank)
        return a->rank < b->rank;
    return str_compare(a->values, b->values) < 0;
}

SORT_DEFINE(sort_group_stats, struct group_stat, is_longer(a->group, b->group))

/* Shares are of a rank's time, unless the ranks are what is compared. */
static void find_wholes(struct stat_table *table, bool across_ranks)
{
    MAP(int64_t) by_rank = {0};
    int64_t all = 0;

    vec_each (stat, &table->groups) {
        *map_at(&by_rank, KEY(stat->group->rank)) += stat->group->total;
        all += stat->group->total;
    }
    vec_each (stat, &table->groups)
        stat->whole = across_ranks ? all : *map_at(&by_rank, KEY(stat->group->rank));

    map_free(&by_rank);
}

struct stat_table stats_finish(struct stats *s)
{
    struct stat_table table = {0};

    vec_each (thread, &s->threads) {
        nest_build(thread);
        nest_own_times(thread, add_own_time, s);
    }

    vec_each (group, &s->groups) {
        struct group_stat stat = {.group = group, .durations = duration_stats_of(&group->durations)};
        stat.durations.total = group->total; /* exact, also where a duration does not fit a double */
        vec_push(&table.groups, stat);
    }
    find_wholes(&table, groups_by(s->grouping, F_rank));
    sort_group_stats(table.groups.v, table.groups.n);

    vec_each (series, &s->counters)
        vec_push(&table.counters, counter_stat_of(s, series));
    return table;
}

void stat_table_free(struct stat_table *table)
{
    vec_free(&table->groups);
    vec_free(&table->counters);
}
