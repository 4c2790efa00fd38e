#include "write/digest_records.h"

#include <math.h>

#include "base/message.h"
#include "record/put.h"

/* No figure of a digest is larger, so that sums of them fit an integer. As a time, it is about ten days. */
#define LARGEST_FIGURE 1e15
#define LARGEST_VOLUME 1e30

static const char *const pause_names[] = {[PAUSE_NONE] = "",
                                          [PAUSE_LATENCY] = "latency",
                                          [PAUSE_ABSENT] = "absent",
                                          [PAUSE_UNEXPLAINED] = "unexplained"};

/* Writes a comma, and the value to so many decimals, which are 6 at most. */
static void put_figure(struct buf *out, double value, int decimals)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    int64_t scaled = round_to_int(value * scales[decimals]);

    buf_char(out, ',');
    if (scaled == NONE)
        buf_double(out, value);
    else if (decimals)
        buf_scaled(out, scaled, decimals);
    else
        buf_int(out, scaled);
}

static void put_ints(struct buf *out, const char *key, const int_vec *values)
{
    put_key(out, key);
    buf_char(out, '[');
    vec_each (value, values) {
        if (value > values->v)
            buf_char(out, ',');
        buf_int(out, *value);
    }
    buf_char(out, ']');
}

static void put_name_if(struct buf *out, const char *key, const struct digest *digest, uint32_t name)
{
    if (name)
        put_name(out, key, digest->names, name);
}

static void put_times(struct buf *out, const char *key, const double_vec *times)
{
    int_vec rounded = {0};
    vec_each (time, times)
        vec_push(&rounded, round_to_int(*time));

    put_ints(out, key, &rounded);
    vec_free(&rounded);
}

static void put_batches(struct buf *out, const struct digest *digest)
{
    put_key(out, "batches");
    buf_char(out, '[');
    vec_each (batch, &digest->batches)
        buf_printf(out, "%s[\"%s\",%lld,\"%s\"]", batch > digest->batches.v ? "," : "",
                   batch->phase == PHASE_NONE ? "" : phase_names[batch->phase], (long long)batch->size,
                   batch->by_tokens ? "tokens" : "requests");
    buf_char(out, ']');
}

static void put_run(const struct digest *digest, struct buf *out)
{
    put_type(out, "run");
    put_int(out, "wall", round_to_int(digest->step));
    put_times(out, "steps", &digest->steps);
    put_times(out, "walls", &digest->walls);
    if (digest->batches.n)
        put_batches(out, digest);
    put_ints(out, "ranks", &digest->ranks);
    put_ints(out, "cut_ranks", &digest->cut_ranks);
    put_int(out, "works", (int64_t)count_works(digest));
    put_int(out, "world_size", digest->world_size);
    put_int(out, "stages", digest->stages);
    for (enum fact fact = 0; fact < FACT_COUNT; fact++)
        put_name(out, fact_names[fact], digest->names, digest->facts[fact]);

    put_real(out, "blocking_calls", round_to_places(digest->blocking_calls, 3));
    put_bool(out, "in_ticks", digest->in_ticks);
    put_bool(out, "has_steps", digest->has_steps);
    put_bool(out, "sees_host", digest->sees_host);
    put_bool(out, "hides_waiting", digest->hides_waiting);
    put_bool(out, "incomplete", digest->incomplete);
    put_end(out);
}

static void put_rank_work(const struct rank_work *part, struct buf *out)
{
    buf_char(out, '[');
    if (part->rank == NONE)
        buf_text(out, "null");
    else
        buf_int(out, part->rank);

    put_figure(out, part->time, 0);
    put_figure(out, part->spread, 0);
    put_figure(out, part->calls, 3);
    put_figure(out, part->volume, 0);
    put_figure(out, part->path, 0);
    put_figure(out, part->exposure, 6);
    buf_char(out, ']');
}

static void put_work(const struct digest *digest, enum basis basis, const struct run_work *work,
                     struct buf *out)
{
    put_type(out, "run_work");
    put_text(out, "basis", basis_names[basis]);
    put_text(out, "kind", cost_names[work->cost]);
    if (work->pause != PAUSE_NONE)
        put_text(out, "pause", pause_names[work->pause]);

    put_name_if(out, "name", digest, work->name);
    put_name_if(out, "op", digest, work->op);
    put_name_if(out, "site", digest, work->site);
    put_name_if(out, "operation", digest, work->operation);
    if (work->work_class != CLASS_NONE)
        put_text(out, "class", class_names[work->work_class]);
    if (work->phase != PHASE_NONE)
        put_text(out, "phase", phase_names[work->phase]);
    put_bool(out, "counted", work->counted);
    put_int(out, "surge", round_to_int(work->surge));
    if (work->shapes.n)
        put_ints(out, "shapes", &work->shapes);

    put_key(out, "ranks");
    buf_char(out, '[');
    vec_each (part, &work->ranks) {
        if (part > work->ranks.v)
            buf_char(out, ',');
        put_rank_work(part, out);
    }
    buf_char(out, ']');
    put_end(out);
}

/* Names are long, so an edge gives the indexes of its activities, and stands with the later of the two. */
static void put_activities(const struct digest *digest, struct buf *out)
{
    const struct dfg *graph = &digest->follows;
    struct buf *followers = xcalloc(graph->nodes.n, sizeof *followers);

    vec_each (edge, &graph->edges) {
        const struct dfg_count *from = map_find(&graph->nodes, KEY(edge->from));
        const struct dfg_count *to = map_find(&graph->nodes, KEY(edge->to));
        struct buf *list = &followers[MAX(from, to) - graph->nodes.v];
        buf_printf(list, "%s[%td,%td,%lld]", list->n ? "," : "", from - graph->nodes.v, to - graph->nodes.v,
                   (long long)edge->count[SIDE_FAST]);
    }

    for (size_t i = 0; i < graph->nodes.n; i++) {
        const struct dfg_count *node = &graph->nodes.v[i];
        put_type(out, "run_activity");
        put_name(out, "name", digest->names, node->from);
        put_int(out, "count", node->count[SIDE_FAST]);
        put_int(out, "total", node->time[SIDE_FAST]);
        put_key(out, "edges");
        buf_printf(out, "[%s]", buf_str(&followers[i]).p);
        put_end(out);
        buf_free(&followers[i]);
    }
    xfree(followers);
}

void digest_write(const struct digest *digest, struct buf *out)
{
    put_run(digest, out);
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
        vec_each (work, &digest->work[basis])
            put_work(digest, basis, work, out);
    put_activities(digest, out);
}

/* A number from 0 to `most`; 0 for anything else. */
static double figure_of(const struct json_value *value, double most)
{
    double figure;
    if (value->type != JSON_NUMBER || !parse_double(value->text, &figure))
        return 0;
    return fmin(fmax(figure, 0), most);
}

static double next_figure(struct json_walk *walk, double most)
{
    struct json_value value;
    return json_step(walk, NULL, &value) ? figure_of(&value, most) : 0;
}

static int64_t next_int(struct json_walk *walk)
{
    struct json_value value;
    return json_step(walk, NULL, &value) ? parse_scaled(value.text, 0) : NONE;
}

static double field_figure(const struct record *r, const char *field)
{
    return figure_of(record_field(r, field), LARGEST_FIGURE);
}

static uint32_t field_name(struct digest *digest, struct record *r, const char *field)
{
    return record_name(r, record_field(r, field), digest->names);
}

/* The index of the field's word; 0, which means none, for any other. */
static int field_word(struct record *r, const char *field, const char *const *words, size_t count)
{
    return str_choose(record_text(r, record_field(r, field)), words + 1, count - 1) + 1;
}

static void take_ints(int_vec *values, const struct record *r, const char *field)
{
    struct json_value value;
    for (struct json_walk walk = json_walk(record_field(r, field)); json_step(&walk, NULL, &value);)
        vec_push(values, round_to_int(figure_of(&value, LARGEST_FIGURE)));
}

static void take_times(double_vec *times, const struct record *r, const char *field)
{
    struct json_value value;
    for (struct json_walk walk = json_walk(record_field(r, field)); json_step(&walk, NULL, &value);)
        vec_push(times, figure_of(&value, LARGEST_FIGURE));
}

static struct str next_word(struct json_walk *walk)
{
    struct json_value value;
    return json_step(walk, NULL, &value) ? value.text : STR("");
}

static int take_batches(struct digest *digest, const struct record *r)
{
    struct json_value row;
    for (struct json_walk rows = json_walk(record_field(r, "batches")); json_step(&rows, NULL, &row);) {
        struct json_walk walk = json_walk(&row);
        struct str phase = next_word(&walk);
        int64_t size = (int64_t)next_figure(&walk, LARGEST_FIGURE);
        struct str unit = next_word(&walk);

        struct run_batch batch = {.phase =
                                      (enum phase)(str_choose(phase, phase_names + 1, PHASE_COUNT - 1) + 1),
                                  .by_tokens = str_is(unit, "tokens"),
                                  .size = size};
        if ((phase.n && batch.phase == PHASE_NONE) || (!batch.by_tokens && !str_is(unit, "requests")))
            return fail("each of a run's batches must be a phase, a size, and 'tokens' or 'requests'");
        vec_push(&digest->batches, batch);
    }
    return 0;
}

static int take_run(struct digest *digest, struct record *r)
{
    if (digest->steps.n)
        return fail("a second run begins here; give one run at a time");

    take_times(&digest->steps, r, "steps");
    take_times(&digest->walls, r, "walls");
    if (digest->walls.n != digest->steps.n)
        return fail("a run must have as many walls as steps");

    if (take_batches(digest, r))
        return -1;
    if (digest->batches.n && digest->batches.n != digest->steps.n)
        return fail("a server's run must have as many batches as steps");

    digest->step = field_figure(r, "wall");
    take_ints(&digest->ranks, r, "ranks");
    take_ints(&digest->cut_ranks, r, "cut_ranks");
    digest->announced_works = (size_t)field_figure(r, "works");
    digest->world_size = record_int_named(r, "world_size");
    digest->stages = record_int_named(r, "stages");
    for (enum fact fact = 0; fact < FACT_COUNT; fact++)
        digest->facts[fact] = field_name(digest, r, fact_names[fact]);

    digest->blocking_calls = field_figure(r, "blocking_calls");
    digest->in_ticks = record_true(record_field(r, "in_ticks"));
    digest->has_steps = record_true(record_field(r, "has_steps"));
    digest->sees_host = record_true(record_field(r, "sees_host"));
    digest->hides_waiting = record_true(record_field(r, "hides_waiting"));
    digest->incomplete = record_true(record_field(r, "incomplete"));
    return record_check(r);
}

static struct rank_work rank_work_of(const struct json_value *row)
{
    struct json_walk walk = json_walk(row);
    struct rank_work part = {.rank = next_int(&walk)};

    part.time = next_figure(&walk, LARGEST_FIGURE);
    part.spread = next_figure(&walk, LARGEST_FIGURE);
    part.calls = next_figure(&walk, LARGEST_FIGURE);
    part.volume = next_figure(&walk, LARGEST_VOLUME);
    part.path = next_figure(&walk, LARGEST_FIGURE);
    part.exposure = next_figure(&walk, 1);
    return part;
}

static int take_work(struct digest *digest, struct record *r)
{
    int basis = str_choose(record_field(r, "basis")->text, basis_names, BASIS_COUNT);
    int cost = str_choose(record_get(r, F_kind)->text, cost_names, COST_COUNT);
    if (basis < 0)
        return record_refuse(r, STR("basis"), record_field(r, "basis"), "path or sums");
    if (cost < 0)
        return record_refuse(r, STR("kind"), record_get(r, F_kind), "a kind of the critical path");

    struct run_work work = {.cost = (enum cost)cost,
                            .pause = (enum pause)field_word(r, "pause", pause_names, COUNT_OF(pause_names)),
                            .counted = record_true(record_field(r, "counted")),
                            .surge = field_figure(r, "surge")};
    work.name = field_name(digest, r, "name");
    work.op = field_name(digest, r, "op");
    work.site = field_name(digest, r, "site");
    work.operation = field_name(digest, r, "operation");
    work.work_class = (enum work_class)field_word(r, "class", class_names, CLASS_COUNT);
    work.phase = (enum phase)field_word(r, "phase", phase_names, PHASE_COUNT);
    take_ints(&work.shapes, r, "shapes");

    struct json_value row;
    for (struct json_walk rows = json_walk(record_field(r, "ranks")); json_step(&rows, NULL, &row);)
        vec_push(&work.ranks, rank_work_of(&row));

    vec_push(&digest->work[basis], work);
    return record_check(r);
}

static int take_activity(struct digest *digest, struct record *r)
{
    struct dfg *graph = &digest->follows;
    struct dfg_count *node = dfg_node(graph, field_name(digest, r, "name"));
    node->count[SIDE_FAST] = (int64_t)field_figure(r, "count");
    node->time[SIDE_FAST] = (int64_t)field_figure(r, "total");

    struct json_value row;
    for (struct json_walk rows = json_walk(record_field(r, "edges")); json_step(&rows, NULL, &row);) {
        struct json_walk walk = json_walk(&row);
        size_t from = (size_t)next_figure(&walk, LARGEST_FIGURE);
        size_t to = (size_t)next_figure(&walk, LARGEST_FIGURE);
        if (from >= graph->nodes.n || to >= graph->nodes.n)
            continue;

        struct dfg_count *edge = dfg_edge(graph, graph->nodes.v[from].from, graph->nodes.v[to].from);
        edge->count[SIDE_FAST] = (int64_t)next_figure(&walk, LARGEST_FIGURE);
    }
    return record_check(r);
}

bool is_digest_record(const struct record *r)
{
    return record_is(r, "run") || record_is(r, "run_work") || record_is(r, "run_activity");
}

int digest_take_record(struct digest *digest, struct record *r)
{
    if (record_is(r, "run"))
        return take_run(digest, r);
    if (record_is(r, "run_work"))
        return take_work(digest, r);
    if (record_is(r, "run_activity"))
        return take_activity(digest, r);
    return 0;
}
