#include "ranking/measurements.h"

#include "base/message.h"
#include "base/sort.h"
#include "base/thread.h"
#include "record/units.h"

field_list fields_of_list(const char *list)
{
    field_list fields = {0};

    for (struct str rest = str_of(list), name; str_split(&rest, ",", &name);)
        vec_push(&fields, field_named(str_trim(name)));
    return fields;
}

/* False when the record lacks the field. A missing rank is 0. */
static bool text_of(struct record *r, struct field_name name, struct str *text)
{
    const struct json_value *value = record_find(r, name);

    if (value->type != JSON_NULL)
        *text = record_text(r, value);
    else if (name.field == F_rank)
        *text = STR("0");
    else
        return false;
    return true;
}

/* Keeps the names of the record's fields, so that the warning can offer them. */
static void note_fields(struct skipped *skipped, const struct record *r)
{
    if (skipped->fields.n)
        return;

    vec_each (member, &r->members) {
        if (skipped->fields.n)
            buf_text(&skipped->fields, ", ");
        buf_add(&skipped->fields, member->key.text);
    }
}

/* As a cell of CSV, so that two lists never give the same name. */
static void add_name_part(struct buf *name, struct str part)
{
    if (!str_find(part, ",") && !str_find(part, "\"")) {
        buf_add(name, part);
        return;
    }

    buf_char(name, '"');
    for (size_t i = 0; i < part.n; i++) {
        if (part.p[i] == '"')
            buf_char(name, '"');
        buf_char(name, part.p[i]);
    }
    buf_char(name, '"');
}

/* False, and counted, when the record names no variant. The name holds until the record's next text. */
static bool variant_name(struct measurements *m, struct record *r, struct str *name)
{
    if (text_of(r, m->how.by, name))
        return true;

    m->joined_name.n = 0;
    vec_each (field, &m->how.by_parts) {
        struct str part;
        if (!text_of(r, *field, &part)) {
            if (!m->skipped.no_variant++)
                m->skipped.lacking = field->name;
            note_fields(&m->skipped, r);
            return false;
        }

        if (field > m->how.by_parts.v)
            buf_char(&m->joined_name, ',');
        add_name_part(&m->joined_name, part);
    }

    *name = buf_str(&m->joined_name);
    return true;
}

/* Whether a member says that its run failed, in the words of benchmark tools and of scripts around them. */
static bool says_failed(const struct member *member)
{
    struct str key = member->key.text, text = member->value.text;

    if (str_is(key, "failed") || str_is(key, "error_occurred"))
        return str_is(text, "true") || str_is(text, "True") || str_is(text, "TRUE");

    if (str_is(key, "exit_code") || str_is(key, "exit code") || str_is(key, "exitcode") ||
        str_is(key, "exit_status") || str_is(key, "return_code") || str_is(key, "returncode"))
        return member->value.type == JSON_NUMBER && parse_scaled(text, 0) != 0;
    return false;
}

static bool run_failed(const struct record *r)
{
    vec_each (member, &r->members)
        if (says_failed(member))
            return true;
    return false;
}

/* Finds the variants of the values that have none yet. */
static void settle_pending(struct measurements *m)
{
    struct str names[INTERN_BATCH];
    size_t count = m->values.n - m->owners.n;

    for (size_t i = 0, start = 0; i < count; start = m->pending_ends[i++])
        names[i] = str_between(m->pending.p + start, m->pending.p + m->pending_ends[i]);

    vec_reserve(&m->owners, m->values.n + 1);
    intern_add_batch(&m->variants, names, m->owners.v + m->owners.n, count);
    m->owners.n += count;
    m->pending.n = 0;
}

/* Empty for a plain number or a share. */
static const char *declared_unit(const struct record *r, struct str field)
{
    enum unit unit = unit_of(record_get(r, F_type)->text, field);
    return unit == UNIT_SHARE ? "" : unit_name(unit);
}

static void note_unit(struct measurements *m, struct record *r)
{
    /* A record's own `unit` is that of its `value`. */
    struct str own = record_text(r, record_field(r, "unit"));
    if (own.n && m->how.value.field == F_value)
        intern_add(&m->units, own);
    else if (!m->units.items.n)
        intern_add(&m->units, str_of(declared_unit(r, m->how.value.name)));
}

static int add_value(struct measurements *m, struct record *r, struct str variant)
{
    /* A run that fails early is the fastest of all. */
    if (!m->how.keeps_failed && run_failed(r)) {
        warning(1, "left out a failed run of '%.*s'; rank-partial --keep-failed ranks it", STR_ARG(variant));
        return 0;
    }

    const struct json_value *value = record_find(r, m->how.value);
    if (value->type == JSON_NULL) {
        m->skipped.no_value++;
        note_fields(&m->skipped, r);
        return 0;
    }

    double number;
    if (value->type != JSON_NUMBER || !parse_double(value->text, &number))
        return record_refuse(r, m->how.value.name, value, "a number, since it is the value to rank");

    buf_commit(&m->pending, mempcpy(buf_reserve(&m->pending, variant.n), variant.p, variant.n));
    m->pending_ends[m->values.n - m->owners.n] = m->pending.n;
    vec_push(&m->values, number);
    if (m->values.n - m->owners.n == INTERN_BATCH)
        settle_pending(m);

    note_unit(m, r);
    return 0;
}

/* False when the record lacks the field. */
static bool add_to_run_key(struct measurements *m, struct record *r, struct field_name field)
{
    struct str text;
    if (!text_of(r, field, &text))
        return false;

    buf_add(&m->run_key, KEY((int64_t)text.n));
    buf_add(&m->run_key, text);
    return true;
}

/* Without --case, a run is a case of one rank, so that the logs of two files do not mix. */
static bool make_run_key(struct measurements *m, struct record *r, uint32_t variant)
{
    m->run_key.n = 0;
    buf_add(&m->run_key, KEY(variant));

    if (!m->how.run_fields.n)
        return add_to_run_key(m, r, (struct field_name){STR("rank"), F_rank}) &&
               add_to_run_key(m, r, (struct field_name){STR("case"), F_case});

    vec_each (field, &m->how.run_fields)
        if (!add_to_run_key(m, r, *field))
            return false;
    return true;
}

static int add_to_run(struct measurements *m, struct record *r, uint32_t variant)
{
    if (!make_run_key(m, r, variant)) {
        m->skipped.no_run++;
        note_fields(&m->skipped, r);
        return 0;
    }

    int64_t ts, dur;
    record_times(r, &ts, &dur);
    if (record_check(r))
        return -1;

    size_t known = m->runs.n;
    struct run_of_events *run = map_at(&m->runs, buf_str(&m->run_key));
    if (m->runs.n > known)
        *run = (struct run_of_events){.variant = variant, .start = ts, .end = ts + dur};
    run->start = MIN(run->start, ts);
    run->end = MAX(run->end, ts + dur);

    struct str name;
    if (!m->how.wants_graph || !text_of(r, m->how.activity, &name))
        return 0;
    if (!pattern_cut(&m->how.activity_pattern, &name))
        m->whole_activities++;

    struct activity activity = {
        .ts = ts, .dur = dur, .run = (uint32_t)(run - m->runs.v), .name = name_add(&m->activities, name)};
    vec_push(&m->sequence, activity);
    return 0;
}

static bool is_part_of_run(const struct measurements *m, const struct record *r)
{
    if (record_is(r, "event"))
        return true;
    return m->how.run_fields.n && (record_is(r, "span") || record_get(r, F_type)->type == JSON_NULL);
}

int measurements_add(struct measurements *m, struct record *r)
{
    bool in_run = is_part_of_run(m, r);
    if (record_is(r, "source") || (m->how.run_fields.n && !in_run))
        return 0;

    struct str name;
    if (!variant_name(m, r, &name))
        return 0;
    if (!pattern_cut(&m->how.by_pattern, &name)) {
        m->skipped.no_match++;
        return 0;
    }
    if (!in_run)
        return add_value(m, r, name);

    uint32_t variant = intern_add(&m->variants, name);
    if ((!m->how.value_chosen || m->how.wants_graph) && add_to_run(m, r, variant))
        return -1;
    if (m->how.value_chosen)
        return add_value(m, r, intern_text(&m->variants, variant));
    return 0;
}

static void warn_of_skipped(struct measurements *m)
{
    struct skipped *skipped = &m->skipped;
    const char *fields = buf_str(&skipped->fields).p;

    warning(skipped->no_variant,
            "skipped a record with no field '%.*s'; --by names the field that holds the variant, among: %s",
            STR_ARG(skipped->lacking), fields);
    warning(skipped->no_match, "skipped a record whose '%.*s' does not match --by-pattern",
            STR_ARG(m->how.by.name));
    warning(skipped->no_value,
            "skipped a record with no field '%.*s'; --value names the field that holds the measurement, "
            "among: %s",
            STR_ARG(m->how.value.name), fields);
    warning(skipped->no_run, "skipped a record that lacks a field of its run; --case names those, among: %s",
            fields);

    warning(m->whole_activities, "kept an activity whole, because it does not match --activity-pattern");
    if (m->units.items.n > 1)
        warning(1, "the values are not all in one unit, and were compared as they stand");
}

static void measure_runs(struct measurements *m)
{
    vec_each (run, &m->runs) {
        vec_push(&m->owners, run->variant);
        vec_push(&m->values, (double)(run->end - run->start));
    }

    if (m->runs.n)
        intern_add(&m->units, STR("ns"));
}

/* Puts the values of each variant side by side, by a counting sort. Returns where each variant's values end;
 * the caller frees that. */
static size_t *group_values(struct measurements *m)
{
    size_t count = m->variants.items.n;
    size_t *next = xcalloc(count + 1, sizeof *next);
    vec_each (owner, &m->owners)
        next[*owner + 1]++;
    for (size_t i = 1; i < count; i++)
        next[i] += next[i - 1];

    double *grouped = xcalloc(m->values.n, sizeof *grouped);
    for (size_t i = 0; i < m->values.n; i++)
        grouped[next[m->owners.v[i]]++] = m->values.v[i];

    xfree(m->values.v);
    m->values.v = grouped;
    m->values.cap = m->values.n;
    vec_free(&m->owners);
    return next;
}

struct interval_work {
    struct variant *variants;
    const struct ranking *how;
};

static void take_intervals(void *context, size_t from, size_t to, size_t part)
{
    const struct interval_work *work = context;
    (void)part;

    for (struct variant *v = work->variants + from; v < work->variants + to; v++) {
        uint32_t id = v->id;
        *v = variant_of(v->name, v->values, v->n, work->how);
        v->id = id;
    }
}

variant_list measurements_finish(struct measurements *m, const struct ranking *how)
{
    settle_pending(m);
    if (!m->how.value_chosen)
        measure_runs(m);
    warn_of_skipped(m);

    variant_list list = {0};
    size_t *ends = group_values(m);
    size_t start = 0;
    vec_reserve(&list, m->variants.items.n);
    for (uint32_t id = 0; id < m->variants.items.n; start = ends[id++])
        if (ends[id] > start)
            vec_push(&list, (struct variant){.name = intern_text(&m->variants, id),
                                             .values = m->values.v + start,
                                             .n = ends[id] - start,
                                             .id = id});
    xfree(ends);

    in_parallel(list.n, take_intervals, &(struct interval_work){.variants = list.v, .how = how});
    return list;
}

struct str measurements_unit(const struct measurements *m)
{
    return m->units.items.n == 1 ? intern_text(&m->units, 0) : STR("");
}

static bool activity_before(const struct activity *a, const struct activity *b)
{
    if (a->run != b->run)
        return a->run < b->run;
    return a->ts < b->ts;
}

SORT_DEFINE(sort_sequence, struct activity, activity_before(a, b))

static void add_run_to_graph(struct dfg *graph, const struct activity *run, size_t count, enum side side)
{
    for (size_t i = 0; i < count; i++) {
        struct dfg_count *node = dfg_node(graph, run[i].name);
        node->count[side]++;
        node->time[side] += run[i].dur;

        if (i > 0)
            dfg_edge(graph, run[i - 1].name, run[i].name)->count[side]++;
    }

    dfg_node(graph, run[0].name)->starts++;
    dfg_node(graph, run[count - 1].name)->ends++;
}

struct dfg measurements_graph(struct measurements *m, const variant_list *variants, size_t fast)
{
    struct membership {
        bool ranked;
        enum side side;
    } *members = xcalloc(m->variants.items.n, sizeof *members);
    for (size_t i = 0; i < variants->n; i++)
        members[variants->v[i].id] = (struct membership){true, i < fast ? SIDE_FAST : SIDE_SLOW};

    struct dfg graph = {0};
    size_t runs[SIDE_COUNT] = {0};
    sort_sequence(m->sequence.v, m->sequence.n);
    for (size_t first = 0, end = 0; first < m->sequence.n; first = end) {
        const struct activity *run = &m->sequence.v[first];
        while (end < m->sequence.n && m->sequence.v[end].run == run->run)
            end++;

        struct membership member = members[m->runs.v[run->run].variant];
        if (member.ranked) {
            add_run_to_graph(&graph, run, end - first, member.side);
            runs[member.side]++;
        }
    }

    graph.lacks_a_side = !runs[SIDE_FAST] || !runs[SIDE_SLOW];
    xfree(members);
    return graph;
}
