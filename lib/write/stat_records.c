#include "write/stat_records.h"

/* Decimals of a mean count. */
enum { COUNT_PLACES = 3 };

void put_durations(struct buf *out, const struct duration_stats *durations, int64_t own, int64_t whole)
{
    put_int(out, "count", durations->count);
    put_int(out, "total", durations->total);
    put_int(out, "own", own);
    put_ratio(out, "share", (double)durations->total, (double)whole);

    put_int(out, "min", durations->min);
    put_int(out, "p25", durations->p25);
    put_int(out, "median", durations->median);
    put_int(out, "p75", durations->p75);
    put_int(out, "p99", durations->p99);
    put_int(out, "max", durations->max);
}

/* A field that was grouped by gets "by_" before its name where the record has one of that name itself. */
static void put_grouping_key(struct buf *out, struct str name)
{
    static const char *const own_fields[] = {"type", "count",  "total", "own", "share", "min",
                                             "p25",  "median", "p75",   "p99", "max",   "change"};

    buf_text(out, ",\"");
    if (str_choose(name, own_fields, COUNT_OF(own_fields)) >= 0)
        buf_text(out, "by_");
    json_escape(out, name);
    buf_text(out, "\":");
}

static void begin_group(struct buf *out, const char *type, const struct stat_group *group,
                        const struct grouping *grouping)
{
    struct str rest = group->values, value;

    put_begin(out, type, group->rank);
    vec_each (by, &grouping->by) {
        if (by->name.field == F_rank || !str_split(&rest, "\n", &value))
            continue;
        put_grouping_key(out, by->name.name);
        buf_add(out, value);
    }
}

static void put_counter(struct buf *out, const struct counter_stat *counter)
{
    put_begin(out, "stat", counter->rank);
    if (counter->name.n)
        put_str(out, "name", counter->name);
    else
        put_text(out, "name", NULL);
    put_text(out, "kind", "counter");
    put_int_if(out, "device", counter->device);

    put_int(out, "count", counter->count);
    put_real(out, "min", counter->min);
    put_real(out, "max", counter->max);
    put_real(out, "mean", counter->mean);
    put_end(out);
}

void stats_write(const struct stat_table *table, const struct grouping *grouping, size_t max_count,
                 struct buf *out)
{
    size_t groups = MIN(table->groups.n, max_count);
    size_t counters = MIN(table->counters.n, max_count - groups);

    for (size_t i = 0; i < groups; i++) {
        const struct group_stat *stat = &table->groups.v[i];

        begin_group(out, "stat", stat->group, grouping);
        put_durations(out, &stat->durations, stat->group->own, stat->whole);
        put_end(out);
    }

    for (size_t i = 0; i < counters; i++)
        put_counter(out, &table->counters.v[i]);
}

static void put_change(struct buf *out, const struct change *change)
{
    static const char *const words[CHANGE_KIND_COUNT] = {
        [CHANGE_SAME] = "same",
        [CHANGE_TOO_FEW] = "too_few",
        [CHANGE_SLOWER] = "slower",
        [CHANGE_FASTER] = "faster",
        [CHANGE_MORE_CALLS] = "more_calls",
        [CHANGE_FEWER_CALLS] = "fewer_calls",
        [CHANGE_MIXED] = "mixed",
        [CHANGE_NEW] = "new",
        [CHANGE_GONE] = "gone",
    };

    put_text(out, "change", words[change->kind]);
    put_int(out, "count_before", change->before.count);
    put_int(out, "count", change->now.count);
    put_int(out, "median_before", round_to_int(change->before.median));
    put_int(out, "median", round_to_int(change->now.median));
    put_ratio(out, "ratio", change->now.median, change->before.median);
    put_int(out, "effect", round_to_int(change->effect));

    put_real(out, "count_per_step_before", round_to_places(change->before.count_per_step, COUNT_PLACES));
    put_real(out, "count_per_step", round_to_places(change->now.count_per_step, COUNT_PLACES));
    put_int(out, "total_per_step_before", round_to_int(change->before.total_per_step));
    put_int(out, "total_per_step", round_to_int(change->now.total_per_step));
}

void changes_write(const change_list *changes, const struct grouping *grouping, size_t max_count,
                   struct buf *out)
{
    for (size_t i = 0; i < MIN(changes->n, max_count); i++) {
        begin_group(out, "change", changes->v[i].group, grouping);
        put_change(out, &changes->v[i]);
        put_end(out);
    }
}
