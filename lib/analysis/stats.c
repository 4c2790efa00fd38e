#include "analysis/stats.h"

#include <math.h>

#include "base/sort.h"
#include "ranking/ranking.h"

static struct stat_group *group_of(struct stats *s, struct record *r, int64_t rank)
{
    static const char *const taken[] = {"type", "count",  "total", "own", "share", "min",
                                        "p25",  "median", "p75",   "p99", "max",   "change"};
    s->key.n = 0;
    vec_each (field, &s->by) {
        if (field->field == F_rank)
            continue;
        buf_text(&s->key, str_choose(field->name, taken, COUNT_OF(taken)) >= 0 ? ",\"by_" : ",\"");
        json_escape(&s->key, field->name);
        buf_text(&s->key, "\":");
        json_compact(&s->key, record_find(r, *field));
    }
    uint32_t fields = name_add(&s->texts, buf_str(&s->key));
    struct stat_group *group = map_at(&s->groups, KEY(rank, fields));
    group->rank = rank;
    group->fields = fields;
    return group;
}

static int add_sample(struct stats *s, struct record *r, int64_t rank, int64_t ts)
{
    struct clock_sample sample = {ts, record_real(r, "value")};
    int64_t device = record_int(r, F_device);
    uint32_t name = record_name(r, record_get(r, F_name), &s->texts);
    if (r->faulty || isnan(sample.mhz))
        return record_check(r);
    struct counter_series *series = map_at(&s->counters, KEY(rank, device, name));
    *series = (struct counter_series){rank, device, name, series->samples};
    vec_push(&series->samples, sample);
    return 0;
}

int stats_add(struct stats *s, struct record *r, bool chosen, size_t run)
{
    /* Kernels and a program's frames overlap without holding each other. */
    bool nests = !run && record_is(r, "span") && !kind_on_device(record_kind(r)) &&
                 !str_is(record_get(r, F_category)->text, "frame");
    int64_t ts, dur, rank = record_rank(r);
    if (!chosen && !nests)
        return record_check(r);
    record_times(r, &ts, &dur);
    if (r->faulty || record_is(r, "counter"))
        return r->faulty ? -1 : run ? 0 : add_sample(s, r, rank, ts);
    struct stat_group *group = chosen ? group_of(s, r, s->all_ranks ? NONE : rank) : NULL;
    if (group) {
        vec_push(&group->values[run], (double)dur);
        group->total += run ? 0 : dur;
        group->own += run || nests ? 0 : dur;
    }
    if (nests) {
        nest *thread = map_at(&s->threads, KEY(rank, (int64_t)hash_bytes(record_get(r, F_pid)->text),
                                               (int64_t)hash_bytes(record_get(r, F_tid)->text)));
        nest_add(thread, ts, dur, group ? (uint32_t)(group - s->groups.v) : NO_ID);
    }
    return 0;
}

static void add_own_time(void *context, const struct nested *span, int64_t start, int64_t end)
{
    struct stats *s = context;
    if (span->item != NO_ID)
        s->groups.v[span->item].own += end - start;
}

void put_durations(struct buf *out, double_vec *durations, int64_t total, int64_t own, int64_t whole)
{
    static const char *const keys[] = {"min", "p25", "median", "p75", "p99", "max"};
    static const double places[] = {0, 0.25, 0.5, 0.75, 0.99, 1};
    sort_doubles(durations->v, durations->n);
    put_int(out, "count", (int64_t)durations->n);
    put_int(out, "total", total);
    put_int(out, "own", own);
    put_ratio(out, "share", (double)total, (double)whole);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        put_int(out, keys[i], round_to_int(quantile(durations->v, durations->n, places[i])));
}

static void begin_group(struct buf *out, const char *type, const struct stats *s,
                        const struct stat_group *group)
{
    put_begin(out, type, group->rank);
    buf_add(out, name_text(&s->texts, group->fields));
}

SORT_DEFINE(sort_samples, struct clock_sample, a->ts < b->ts)

/* A sample holds until the next. */
static void put_counter(struct buf *out, const struct stats *s, struct counter_series *series)
{
    const struct clock_sample *v = series->samples.v;
    size_t n = series->samples.n;
    double least = INFINITY, most = -INFINITY, weighted = 0, sum = 0;
    sort_samples(series->samples.v, n);
    for (size_t i = 0; i < n; i++) {
        least = fmin(least, v[i].mhz);
        most = fmax(most, v[i].mhz);
        sum += v[i].mhz;
        weighted += i + 1 < n ? v[i].mhz * (double)(v[i + 1].ts - v[i].ts) : 0;
    }
    put_begin(out, "stat", series->rank);
    put_name(out, "name", &s->texts, series->name);
    put_text(out, "kind", "counter");
    put_int_if(out, "device", series->device);
    put_int(out, "count", (int64_t)n);
    put_real(out, "min", least);
    put_real(out, "max", most);
    put_real(out, "mean",
             v[n - 1].ts > v[0].ts ? weighted / (double)(v[n - 1].ts - v[0].ts) : sum / (double)n);
    put_end(out);
}

SORT_DEFINE_WITH(sort_groups, struct stat_group, struct intern,
                 a->total != b->total ? a->total > b->total
                 : a->rank != b->rank
                     ? a->rank < b->rank
                     : str_compare(name_text(context, a->fields), name_text(context, b->fields)) < 0)

size_t stats_write(struct stats *s, size_t most, struct buf *out)
{
    MAP(int64_t) wholes = {0};
    bool across = false; /* shares are of a rank's time, unless the ranks are what is compared */
    vec_each (field, &s->by)
        across |= field->field == F_rank;
    vec_each (thread, &s->threads) {
        nest_build(thread);
        nest_own_times(thread, add_own_time, s);
    }
    vec_each (group, &s->groups)
        *map_at(&wholes, KEY(across ? 0 : group->rank)) += group->total;
    sort_groups(s->groups.v, s->groups.n, &s->texts);
    for (struct stat_group *group = s->groups.v; group && group < s->groups.v + LEAST(s->groups.n, most);
         group++) {
        begin_group(out, "stat", s, group);
        put_durations(out, &group->values[0], group->total, group->own,
                      *map_at(&wholes, KEY(across ? 0 : group->rank)));
        put_end(out);
    }
    for (size_t i = 0; i < s->counters.n && s->groups.n + i < most; i++)
        put_counter(out, s, &s->counters.v[i]);
    map_free(&wholes);
    return s->groups.n + s->counters.n;
}

struct change {
    const struct stat_group *group;
    const char *word;
    double medians[2], effect;
    bool changed;
};

static struct change change_of(const struct stat_group *group)
{
    const double_vec *now = &group->values[0], *before = &group->values[1];
    struct change change = {group,
                            !now->n      ? "gone"
                            : !before->n ? "new"
                                         : "too_few",
                            {NAN, NAN},
                            0,
                            !now->n || !before->n};
    struct variant runs[2];
    for (size_t i = 0; i < 2; i++) {
        if (group->values[i].n) {
            runs[i] = variant_of(STR(""), group->values[i].v, group->values[i].n, &USUAL_RANKING);
            change.medians[i] = runs[i].median;
        }
    }
    change.effect = !now->n ? -change.medians[1] * (double)before->n
                            : (change.medians[0] - (before->n ? change.medians[1] : 0)) * (double)now->n;
    if (now->n >= ENOUGH_VALUES && before->n >= ENOUGH_VALUES) {
        assign_tiers(runs, 2, &USUAL_RANKING);
        change.changed = runs[0].tier != runs[1].tier;
        change.word = !change.changed ? "same" : runs[0].tier ? "slower" : "faster";
    }
    return change;
}

SORT_DEFINE(sort_changes, struct change,
            a->changed != b->changed ? a->changed : fabs(a->effect) > fabs(b->effect))

size_t changes_write(struct stats *s, size_t most, struct buf *out)
{
    VEC(struct change) changes = {0};
    vec_each (group, &s->groups)
        vec_push(&changes, change_of(group));
    sort_changes(changes.v, changes.n);
    changes.n = LEAST(changes.n, most);
    vec_each (change, &changes) {
        begin_group(out, "change", s, change->group);
        put_text(out, "change", change->word);
        put_int(out, "count_before", (int64_t)change->group->values[1].n);
        put_int(out, "count", (int64_t)change->group->values[0].n);
        put_int(out, "median_before", round_to_int(change->medians[1]));
        put_int(out, "median", round_to_int(change->medians[0]));
        put_ratio(out, "ratio", change->medians[0], change->medians[1]);
        put_int(out, "effect", round_to_int(change->effect));
        put_end(out);
    }
    vec_free(&changes);
    return s->groups.n;
}
