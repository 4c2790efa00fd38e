#include "timeline/emit.h"

#include <tracepipe/points.h>

#include "base/message.h"
#include "record/put.h"
#include "timeline/resolve.h"

enum { PROGRESS_EVERY = 1 << 16 }; /* events: rare enough to cost nothing */

/* The parts that many records share are formatted once. */
struct emitter {
    const struct timeline *t;
    const struct emitting *how;
    struct buf *out;
    struct intern parts;
    struct str span_heads[KIND_COUNT], roles[ROLE_COUNT], counter_head;
    VEC(struct str) lanes;
};

int64_t timeline_earliest(struct timeline *t)
{
    int64_t earliest = NONE;
    each_event (event, t, READ_ONLY) {
        bool untimed = !event->ts && event->form == FORM_SPAN && !event->dur;
        if (event->form != FORM_DROPPED && !untimed && (earliest == NONE || event->ts < earliest))
            earliest = event->ts;
    }

    struct spool_reader *memory = spool_open(t->memory_spool);
    const struct memory_event *first = spool_peek(memory);
    if (first && (earliest == NONE || first->allocation.ts < earliest))
        earliest = first->allocation.ts;
    spool_close(memory);
    return earliest;
}

HOT_INLINE void put_escaped(struct buf *out, const char *key, struct str escaped)
{
    put_key(out, key);
    char *to = buf_reserve(out, escaped.n + 2);
    *to = '"';
    to = mempcpy(to + 1, escaped.p, escaped.n);
    *to = '"';
    buf_commit(out, to + 1);
}

HOT_INLINE void put_text_if(const struct emitter *e, const char *key, uint32_t name)
{
    if (name)
        put_escaped(e->out, key, timeline_text(e->t, name));
}

HOT_INLINE void put_json_if(const struct emitter *e, const char *key, uint32_t json)
{
    if (json)
        put_json(e->out, key, timeline_text(e->t, json));
}

static void put_lane_id(struct buf *out, const char *key, struct str id)
{
    int64_t number = parse_int(id);
    if (number != NONE && number <= EXACT_IN_DOUBLE && number >= -EXACT_IN_DOUBLE &&
        (id.p[0] != '0' || id.n == 1))
        put_int(out, key, number);
    else if (id.n)
        put_escaped(out, key, id);
}

static struct str keep_part(struct emitter *e, struct buf *part)
{
    uint32_t id = intern_add(&e->parts, buf_str(part));
    part->n = 0;
    return intern_text(&e->parts, id);
}

static void prepare_parts(struct emitter *e)
{
    struct buf part = {0};

    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        put_begin(&part, "span", e->how->rank);
        put_text(&part, "kind", kind_names[kind]);
        e->span_heads[kind] = keep_part(e, &part);
    }
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        put_text(&part, "role", role_names[role]);
        e->roles[role] = keep_part(e, &part);
    }

    put_begin(&part, "counter", e->how->rank);
    e->counter_head = keep_part(e, &part);

    vec_each (lane, &e->t->lanes) {
        put_lane_id(&part, "pid", timeline_text(e->t, lane->pid));
        put_lane_id(&part, "tid", timeline_text(e->t, lane->tid));
        if (lane->name)
            put_escaped(&part, "lane", timeline_text(e->t, lane->name));
        vec_push(&e->lanes, keep_part(e, &part));
    }
    buf_free(&part);
}

HOT_INLINE void put_word_if(struct buf *out, const char *key, const char *const *words, uint8_t number)
{
    if (number)
        put_escaped(out, key, str_of(words[number]));
}

static void put_communication(const struct emitter *e, const struct span *span)
{
    put_text_if(e, "group_name", span->group_name);
    put_json_if(e, "group_ranks", span->group_ranks);
    put_int_if(e->out, "group_size", span->group_size);
    put_text_if(e, "collective", span->collective);
    put_word_if(e->out, "operation", operation_names, span->operation);
    put_text_if(e, "group_id", span->group_id);
    put_int_if(e->out, "seq", span->seq);
    put_int_if(e->out, "peer", span->peer);
}

static void put_surroundings(const struct emitter *e, const struct span *span)
{
    put_int_if(e->out, "op_ts", span->op_ts);
    put_json_if(e, "operands", span->operands);
    put_json_if(e, "pipes", span->pipes);
    put_text_if(e, "annotation", span->annotation);
    put_text_if(e, "module", span->module);
    put_word_if(e->out, "phase", phase_names, span->phase);
    put_word_if(e->out, "host_memory", host_memory_names, span->host_memory);
    if (span->in_graph)
        put_bool(e->out, "in_graph", true);
}

static void put_batch(struct buf *out, const struct span *step)
{
    put_word_if(out, "phase", phase_names, step->phase);
    if (step->requests)
        put_int(out, "requests", step->requests);
    if (step->tokens)
        put_int(out, "tokens", step->tokens);
}

static void put_span(const struct emitter *e, const struct event *event)
{
    struct buf *out = e->out;
    struct span span;
    timeline_span(e->t, event, e->how, &span);

    buf_add(out, e->span_heads[span.kind]);
    put_escaped(out, "name", timeline_text(e->t, span.name));
    put_int(out, "ts", span.ts);
    put_int(out, "dur", span.dur);
    put_int_if(out, "step", span.step);
    buf_add(out, e->lanes.v[event->lane]);
    put_text_if(e, "category", span.category);

    put_int_if(out, "device", span.device);
    put_int_if(out, "launch", span.launch);
    put_int_if(out, "issue", span.issue);
    put_text_if(e, "op", span.op);
    put_text_if(e, "site", span.site);
    put_json_if(e, "shapes", span.shapes);
    put_text_if(e, "core", span.core);
    put_int_if(out, "size", span.size);
    if (span.kind == KIND_COMM)
        put_communication(e, &span);

    buf_add(out, e->roles[span.role]);
    put_text_if(e, "family", span.family);
    put_word_if(out, "direction", direction_names, span.direction);
    put_word_if(out, "author", author_names, span.author);
    put_word_if(out, "class", class_names, span.work_class);
    if (span.awaits_tid)
        put_lane_id(out, "awaits_tid", timeline_text(e->t, span.awaits_tid));
    put_int_if(out, "awaits_until", span.awaits_until);
    if (kind_on_device(span.kind))
        put_surroundings(e, &span);
    else if (span.kind == KIND_STEP)
        put_batch(out, &span);
}

static void put_task(const struct emitter *e, const struct event *event)
{
    struct subtask task = timeline_subtask(e->t, event, e->how);
    struct buf *out = e->out;

    put_begin(out, "comm_task", e->how->rank);
    put_text_if(e, "op_name", task.op_name);
    put_text_if(e, "group_name", task.group_name);
    put_int_if(out, "iteration", task.iteration);
    put_int_if(out, "step", task.step);

    put_escaped(out, "name", timeline_text(e->t, task.name));
    put_int_if(out, "plane", task.plane);
    if (task.master >= 0)
        put_bool(out, "master", task.master);
    put_int(out, "ts", task.ts);
    put_int(out, "dur", task.dur);
    put_int_if(out, "device", task.device);

    put_int_if(out, "src_rank", task.src_rank);
    put_int_if(out, "dst_rank", task.dst_rank);
    put_int_if(out, "global_src_rank", task.global_src_rank);
    put_int_if(out, "global_dst_rank", task.global_dst_rank);
    put_text_if(e, "transport_type", task.transport_type);
    put_text_if(e, "link_type", task.link_type);
    put_text_if(e, "rdma_type", task.rdma_type);
    put_int_if(out, "size", task.size);
}

static void put_counter(const struct emitter *e, const struct event *event)
{
    buf_add(e->out, e->counter_head);
    put_escaped(e->out, "name", timeline_text(e->t, event->name));
    put_int(e->out, "ts", event->ts + e->how->shift);
    put_json(e->out, "value", timeline_counter_digits(e->t, event));
    put_int_if(e->out, "device", timeline_device(e->t, event, e->how));
}

static void put_event(const struct emitter *e, const struct event *event)
{
    if (!timeline_keeps(event, e->how))
        return;

    if (event->form == FORM_SPAN)
        put_span(e, event);
    else if (event->form == FORM_TASK)
        put_task(e, event);
    else
        put_counter(e, event);

    put_json_if(e, "args", detail_of(e->t, event)->args);
    put_end(e->out);
}

static void put_allocation(const struct emitter *e, const struct allocation *allocation, uint32_t args)
{
    put_begin(e->out, "allocation", e->how->rank);
    put_int(e->out, "ts", allocation->ts);
    put_int_if(e->out, "step", allocation->step);
    put_int_if(e->out, "device", allocation->device);

    put_int(e->out, "size", allocation->size);
    if (allocation->address)
        put_id(e->out, "address", allocation->address);
    put_int_if(e->out, "allocated", allocation->allocated);
    put_int_if(e->out, "reserved", allocation->reserved);

    put_text_if(e, "op", allocation->op);
    put_text_if(e, "site", allocation->site);
    put_json_if(e, "args", args);
    put_end(e->out);
}

/* A sample holds until the next, so only a change is written. */
static void put_total(const struct emitter *e, const char *name, const struct allocation *allocation,
                      int64_t total, int64_t *written)
{
    if (total == NONE || total == *written)
        return;
    *written = total;

    buf_add(e->out, e->counter_head);
    put_escaped(e->out, "name", str_of(name));
    put_int(e->out, "ts", allocation->ts);
    put_int(e->out, "value", total);
    put_int_if(e->out, "device", allocation->device);
    put_int_if(e->out, "step", allocation->step);
    put_end(e->out);
}

struct totals {
    int64_t allocated, reserved;
};

static void put_memory(const struct emitter *e)
{
    MAP(struct totals) devices = {0};

    spool_each (struct memory_event, event, e->t->memory_spool) {
        if (e->how->lanes && !e->how->lanes[event.lane])
            continue;

        struct allocation allocation = timeline_allocation(e->t, &event, e->how);
        if ((e->how->keep & KEEP_ALLOCATIONS) && allocation.size != NONE)
            put_allocation(e, &allocation, event.args);
        if (!(e->how->keep & KEEP_COUNTERS))
            continue;

        size_t known = devices.n;
        struct totals *written = map_at(&devices, KEY(allocation.device));
        if (devices.n > known)
            *written = (struct totals){NONE, NONE};
        put_total(e, ALLOCATED_COUNTER, &allocation, allocation.allocated, &written->allocated);
        put_total(e, RESERVED_COUNTER, &allocation, allocation.reserved, &written->reserved);
    }
    map_free(&devices);
}

void timeline_emit(struct timeline *t, const struct emitting *how, struct buf *out)
{
    TP_TASK_SCOPE(WriteRecords);
    struct emitter e = {.t = t, .how = how, .out = out};
    prepare_parts(&e);

    each_window (t, READ_ONLY) {
        for (size_t i = 0; i < t->events.n && !out->error; i++) {
            put_event(&e, &t->events.v[i]);
            if ((t->window_start + i + 1) % PROGRESS_EVERY == 0)
                progress("writing records", t->window_start + i, timeline_count(t));
        }
    }
    put_memory(&e);

    intern_free(&e.parts);
    vec_free(&e.lanes);
}
