#include "ranking/measurements.h"

#include "base/message.h"
#include "base/sort.h"
#include "base/thread.h"
#include "record/units.h"

/* False when the record lacks it. A missing rank is 0. */
static bool text_of(struct record *r, struct field_name name, struct str *text)
{
    const struct json_value *value = record_find(r, name);
    *text = value->type == JSON_NULL && name.field == F_rank ? STR("0") : record_text(r, value);
    return value->type != JSON_NULL || name.field == F_rank;
}

/* Finds the variants of the values that have none yet. */
static void settle_pending(struct measurements *m)
{
    struct str names[INTERN_BATCH];
    size_t count = m->values.n - m->owners.n;
    for (size_t i = 0; i < count; i++)
        names[i] =
            str_between(m->pending.p + (i ? m->pending_ends[i - 1] : 0), m->pending.p + m->pending_ends[i]);
    vec_reserve(&m->owners, m->values.n + 1);
    intern_add_batch(&m->variants, names, m->owners.v + m->owners.n, count);
    m->owners.n += count;
    m->pending.n = 0;
}

static void note_unit(struct measurements *m, struct record *r)
{
    static const char *const names[] = {[UNIT_NS] = "ns", [UNIT_MS] = "ms",         [UNIT_BYTES] = "B",
                                        [UNIT_MB] = "MB", [UNIT_GB_PER_S] = "GB/s", [UNIT_SHARE] = NULL};
    struct str own = m->value.field == F_value ? record_text(r, record_get(r, F_unit)) : STR("");
    if (own.n)
        intern_add(&m->units, own);
    else if (!m->units.items.n)
        intern_add(&m->units, str_of(names[unit_of(record_get(r, F_type)->text, m->value.name)]));
}

static int add_value(struct measurements *m, struct record *r, struct str variant)
{
    const struct json_value *value = record_find(r, m->value);
    double number;
    m->no_value += value->type == JSON_NULL;
    if (value->type == JSON_NULL)
        return 0;
    if (value->type != JSON_NUMBER || !parse_double(value->text, &number))
        return record_refuse(r, m->value.name, value, "a number, since it is the value to rank");
    buf_commit(&m->pending, mempcpy(buf_reserve(&m->pending, variant.n), variant.p, variant.n));
    m->pending_ends[m->values.n - m->owners.n] = m->pending.n;
    vec_push(&m->values, number);
    if (m->values.n - m->owners.n == INTERN_BATCH)
        settle_pending(m);
    note_unit(m, r);
    return 0;
}

/* Without --case, a run is a case of one rank, so that the logs of two files do not mix. */
static bool make_run_key(struct measurements *m, struct record *r, uint32_t variant)
{
    const struct field_name usual[] = {{STR("rank"), F_rank}, {STR("case"), F_case}};
    const struct field_name *fields = m->run_key.n ? m->run_key.v : usual;
    m->key.n = 0;
    buf_add(&m->key, KEY(variant));
    for (size_t i = 0; i < (m->run_key.n ? m->run_key.n : COUNT_OF(usual)); i++) {
        struct str text;
        if (!text_of(r, fields[i], &text))
            return false;
        buf_add(&m->key, KEY((int64_t)text.n));
        buf_add(&m->key, text);
    }
    return true;
}

static int add_to_run(struct measurements *m, struct record *r, uint32_t variant)
{
    struct activity activity;
    struct str name;
    if (!make_run_key(m, r, variant)) {
        m->no_run++;
        return 0;
    }
    record_times(r, &activity.ts, &activity.dur);
    if (record_check(r))
        return -1;
    struct run_of_events *run = map_at(&m->runs, buf_str(&m->key));
    int64_t end = activity.ts + activity.dur;
    *run = (struct run_of_events){variant, true, run->begun ? LEAST(run->start, activity.ts) : activity.ts,
                                  run->begun ? MOST(run->end, end) : end};
    if (m->wants_graph && text_of(r, m->activity, &name)) {
        m->whole_activities += !pattern_cut(&m->activity_pattern, &name);
        activity.run = (uint32_t)(run - m->runs.v);
        activity.name = name_add(&m->activities, name);
        vec_push(&m->sequence, activity);
    }
    return 0;
}

int measurements_add(struct measurements *m, struct record *r)
{
    struct str name;
    bool in_run =
        record_is(r, "event") || (m->run_key.n && (record_is(r, "span") || !record_get(r, F_type)->type));
    if (record_is(r, "source") || (m->run_key.n && !in_run))
        return 0;
    size_t *skipped = !text_of(r, m->by, &name)             ? &m->no_variant
                      : !pattern_cut(&m->by_pattern, &name) ? &m->no_match
                                                            : NULL;
    if (skipped) {
        ++*skipped;
        return 0;
    }
    if (!in_run)
        return add_value(m, r, name);
    uint32_t variant = intern_add(&m->variants, name);
    if ((!m->value_chosen || m->wants_graph) && add_to_run(m, r, variant))
        return -1;
    return m->value_chosen ? add_value(m, r, intern_text(&m->variants, variant)) : 0;
}

static void warn_of_skipped(const struct measurements *m)
{
    warning(m->no_variant,
            "skipped a record with no field '%.*s'; --by names the field that holds the variant",
            STR_ARG(m->by.name));
    warning(m->no_match, "skipped a record whose '%.*s' does not match --by-pattern", STR_ARG(m->by.name));
    warning(m->no_value,
            "skipped a record with no field '%.*s'; --value names the field that holds the measurement",
            STR_ARG(m->value.name));
    warning(m->no_run, "skipped a record that lacks a field of its run; --case names those");
    warning(m->whole_activities, "kept an activity whole, because it does not match --activity-pattern");
}

/* Puts the values of each variant side by side, and returns where each variant's end. */
static size_t *group_values(struct measurements *m)
{
    size_t count = m->variants.items.n, *next = xcalloc(count + 1, sizeof *next);
    double *grouped = xcalloc(m->values.n, sizeof *grouped);
    vec_each (owner, &m->owners)
        next[*owner + 1]++;
    for (size_t i = 1; i < count; i++)
        next[i] += next[i - 1];
    for (size_t i = 0; i < m->values.n; i++)
        grouped[next[m->owners.v[i]]++] = m->values.v[i];
    free(m->values.v);
    m->values.v = grouped;
    m->values.cap = m->values.n;
    vec_free(&m->owners);
    return next;
}

struct describing {
    struct variant *variants;
    const struct ranking *how;
};

static void describe(void *context, size_t from, size_t to, size_t part)
{
    const struct describing *d = context;
    (void)part;
    for (struct variant *v = d->variants + from; v < d->variants + to; v++) {
        uint32_t id = v->id;
        *v = variant_of(v->name, v->values, v->n, d->how);
        v->id = id;
    }
}

variant_list measurements_finish(struct measurements *m, const struct ranking *how)
{
    variant_list list = {0};
    settle_pending(m);
    for (size_t i = 0; i < m->runs.n && !m->value_chosen; i++) {
        vec_push(&m->owners, m->runs.v[i].variant);
        vec_push(&m->values, (double)(m->runs.v[i].end - m->runs.v[i].start));
        intern_add(&m->units, STR("ns"));
    }
    size_t *ends = group_values(m);
    vec_reserve(&list, m->variants.items.n);
    for (uint32_t i = 0; i < m->variants.items.n; i++) {
        size_t start = i ? ends[i - 1] : 0;
        if (ends[i] == start)
            continue;
        vec_push(&list, (struct variant){intern_text(&m->variants, i), m->values.v + start, ends[i] - start,
                                         .id = i});
    }
    in_parallel(list.n, describe, &(struct describing){list.v, how});
    free(ends);
    warn_of_skipped(m);
    warning(m->units.items.n > 1, "the values are not all in one unit, and were compared as they stand");
    return list;
}

struct str measurements_unit(const struct measurements *m)
{
    return m->units.items.n == 1 ? intern_text(&m->units, 0) : STR("");
}

SORT_DEFINE(sort_sequence, struct activity, a->run != b->run ? a->run < b->run : a->ts < b->ts)

struct dfg measurements_graph(struct measurements *m, const variant_list *variants, size_t fast)
{
    struct dfg graph = {0};
    size_t *places = xcalloc(m->variants.items.n, sizeof *places); /* from 1; 0 for one that was left out */
    for (size_t i = 0; i < variants->n; i++)
        places[variants->v[i].id] = i + 1;
    sort_sequence(m->sequence.v, m->sequence.n);
    vec_each (a, &m->sequence) {
        size_t place = places[m->runs.v[a->run].variant];
        if (!place)
            continue;
        enum side side = place <= fast ? SIDE_FAST : SIDE_SLOW;
        bool first = a == m->sequence.v || a[-1].run != a->run;
        struct dfg_count *node = dfg_node(&graph, a->name);
        node->count[side]++;
        node->time[side] += a->dur;
        node->starts += first;
        node->ends += a == vec_last(&m->sequence) || a[1].run != a->run;
        if (!first)
            dfg_edge(&graph, a[-1].name, a->name)->count[side]++;
    }
    free(places);
    return graph;
}
