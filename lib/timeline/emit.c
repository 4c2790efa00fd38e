#include "timeline/emit.h"

#include <tracepipe/points.h>

#include "base/message.h"
#include "record/put.h"
#include "timeline/link.h"

/* The parts that many records share are formatted once. */
struct emitter {
    const struct timeline *t;
    const struct emitting *how;
    struct buf *out;
    struct intern parts;
    struct str span_heads[KIND_COUNT], counter_head;
    VEC(struct str) lanes;
    nest steps;
};

int64_t timeline_earliest(const struct timeline *t)
{
    int64_t earliest = NONE;
    vec_each (event, &t->events) {
        bool untimed = !event->ts && event->form == FORM_SPAN && !event->dur;
        if (event->form != FORM_DROPPED && !untimed && (earliest == NONE || event->ts < earliest))
            earliest = event->ts;
    }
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

static int64_t device_of(const struct emitter *e, const struct event *event, const struct detail *detail)
{
    int64_t device = detail->device != NONE ? detail->device : e->t->lanes.v[event->lane].device;
    return device != NONE ? device : e->how->device;
}

static const int_vec *members_of(const struct emitter *e, uint32_t group)
{
    return group ? map_find(&e->t->groups, timeline_text(e->t, group)) : NULL;
}

static void put_group(const struct emitter *e, const struct detail *detail)
{
    const int_vec *members = detail->ranks ? NULL : members_of(e, detail->group);
    put_text_if(e, "group_name", detail->group);
    put_json_if(e, "group_ranks", detail->ranks);
    if (members && members->n) {
        put_key(e->out, "group_ranks");
        vec_each (member, members) {
            buf_char(e->out, member == members->v ? '[' : ',');
            buf_int(e->out, *member);
        }
        buf_char(e->out, ']');
    }
    put_int_if(e->out, "group_size", members && members->n ? (int64_t)members->n : detail->group_size);
    put_text_if(e, "collective", detail->collective);
}

static void put_device_work(const struct emitter *e, const struct event *event, const struct detail *detail,
                            const struct origin *origin)
{
    put_int_if(e->out, "device", device_of(e, event, detail));
    if (origin->launch != NONE) {
        put_int(e->out, "launch", origin->launch + e->how->shift);
        put_int(e->out, "issue", origin->issue + e->how->shift);
    }
    put_text_if(e, "op", origin->op);
    put_text_if(e, "site", origin->site);
    put_json_if(e, "shapes", detail->shapes ? detail->shapes : origin->shapes);
    put_text_if(e, "core", detail->core);
    put_int_if(e->out, "size", detail->size);
    if (event->kind == KIND_COMM)
        put_group(e, detail);
}

static void put_span(const struct emitter *e, const struct event *event, const struct detail *detail)
{
    static const struct origin unknown = {NONE, NONE, NONE};
    bool on_device = kind_on_device(event->kind);
    const struct origin *origin = event->flags & EVENT_LINKED ? &e->t->origins.v[event->link] : &unknown;
    int64_t step = on_device                  ? origin->step
                   : event->kind == KIND_STEP ? step_number(timeline_text(e->t, event->name))
                                              : step_at(e->t, &e->steps, event->ts);
    buf_add(e->out, e->span_heads[event->kind]);
    put_escaped(e->out, "name", timeline_text(e->t, event->name));
    put_int(e->out, "ts", event->ts + e->how->shift);
    put_int(e->out, "dur", event->dur);
    put_int_if(e->out, "step", step != NONE ? step : detail->step);
    buf_add(e->out, e->lanes.v[event->lane]);
    if (on_device)
        put_device_work(e, event, detail, origin);
    else
        put_text_if(e, "category", detail->category);
}

static int64_t global_rank(const int_vec *members, int64_t local)
{
    return members && local >= 0 && (uint64_t)local < members->n ? members->v[local] : NONE;
}

static void put_task(const struct emitter *e, const struct event *event, const struct detail *detail)
{
    const struct task_owner *owner = &e->t->owners.v[event->link - 1];
    const int_vec *members = members_of(e, owner->group);
    struct buf *out = e->out;
    put_begin(out, "comm_task", e->how->rank);
    put_text_if(e, "op_name", owner->name);
    put_text_if(e, "group_name", owner->group);
    put_int_if(out, "iteration", owner->iteration);
    put_int_if(out, "step", owner->step);
    put_escaped(out, "name", timeline_text(e->t, event->name));
    put_int_if(out, "plane", detail->plane);
    if (detail->master >= 0)
        put_bool(out, "master", detail->master);
    put_int(out, "ts", event->ts + e->how->shift);
    put_int(out, "dur", event->dur);
    put_int_if(out, "device", device_of(e, event, detail));
    put_int_if(out, "src_rank", detail->src_rank);
    put_int_if(out, "dst_rank", detail->dst_rank);
    put_int_if(out, "global_src_rank", global_rank(members, detail->src_rank));
    put_int_if(out, "global_dst_rank", global_rank(members, detail->dst_rank));
    put_text_if(e, "transport_type", detail->transport);
    put_text_if(e, "link_type", detail->link_type);
    put_text_if(e, "rdma_type", detail->rdma_type);
    put_int_if(out, "size", detail->size);
}

static void put_counter(const struct emitter *e, const struct event *event, const struct detail *detail)
{
    buf_add(e->out, e->counter_head);
    put_escaped(e->out, "name", timeline_text(e->t, event->name));
    put_int(e->out, "ts", event->ts + e->how->shift);
    put_key(e->out, "value");
    buf_add(e->out, event->flags & EVENT_LONG_VALUE ? timeline_text(e->t, (uint32_t)event->link)
                                                    : str_of(event->value));
    put_int_if(e->out, "device", device_of(e, event, detail));
}

static void put_event(const struct emitter *e, const struct event *event)
{
    const struct detail *detail = detail_of(e->t, event);
    unsigned keep = e->how->keep;
    if (event->form == FORM_SPAN && (keep >> event->kind & 1))
        put_span(e, event, detail);
    else if (event->form == FORM_TASK && (keep & KEEP_TASKS))
        put_task(e, event, detail);
    else if (event->form == FORM_COUNTER && (keep & KEEP_COUNTERS))
        put_counter(e, event, detail);
    else
        return;
    put_json_if(e, "args", detail->args);
    put_end(e->out);
}

void timeline_emit(const struct timeline *t, const struct emitting *how, struct buf *out)
{
    TP_TASK_SCOPE(WriteRecords);
    struct emitter e = {.t = t, .how = how, .out = out, .steps = timeline_steps(t)};
    prepare_parts(&e);
    for (size_t i = 0; i < t->events.n && !out->error; i++) {
        put_event(&e, &t->events.v[i]);
        if (i % 65536 == 65535)
            progress("writing records", i, t->events.n);
    }
    intern_free(&e.parts);
    vec_free(&e.lanes);
    vec_free(&e.steps);
}
