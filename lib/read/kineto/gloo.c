/* Communication on the host. A c10d operator queues a collective, and one of Gloo's threads runs it under an
 * annotation such as gloo:all_reduce. No id ties the two, but the queue keeps their order. A send or a
 * receive starts inside its operator. */
#include "base/sort.h"
#include "read/kineto/kineto.h"
#include "read/meaning.h"

/* Two threads may note their starts in the wrong order, so a span may belong to one of the next few
 * operators. One that this many spans have passed over left no span. */
enum { LOOK_AHEAD = 4 };

struct pending {
    const struct event *op;
    size_t passed_over;
};

/* Of one process. */
struct pairing {
    const struct event *latest, *latest_point_to_point;
    VEC(struct pending) queue;
    size_t head;
};

SORT_DEFINE_WITH(sort_by_start, uint32_t, struct event, context[*a].ts < context[*b].ts)

static bool is_gloo_span(const struct timeline *t, const struct event *event)
{
    return (event->category == CAT_ANNOTATION || event->category == CAT_OP) &&
           str_starts(timeline_text(t, event->name), "gloo:");
}

static enum operation operation_of(const struct timeline *t, const struct event *event)
{
    return operation_named(timeline_text(t, event->name));
}

/* Gloo's spans, the c10d operators, and the annotations that show an operator to be another backend's. */
static bool takes_part(const struct timeline *t, const struct event *event)
{
    if (event->form != FORM_SPAN || (event->category != CAT_ANNOTATION && event->category != CAT_OP))
        return false;

    struct str name = timeline_text(t, event->name);
    return is_gloo_span(t, event) || str_starts(name, "c10d::") || str_starts(name, "nccl:");
}

static bool names_gloo(const struct timeline *t)
{
    vec_each (name, &t->names.items)
        if (str_starts(*name, "gloo:"))
            return true;
    return false;
}

static bool holds(const struct event *op, const struct event *inner)
{
    return op && op->lane == inner->lane && inner->ts <= op->ts + op->dur;
}

/* Whether the operator has an input of the span's shape: "[[8]]" is among "[[[8]],[],[]]". */
static bool has_input(const struct timeline *t, const struct event *op, const struct event *span)
{
    struct str own = timeline_text(t, detail_of(t, span)->shapes),
               all = timeline_text(t, detail_of(t, op)->shapes);
    const char *end = str_find(own, "]");
    return !end || !all.n || memmem(all.p, all.n, own.p + 1, (size_t)(end - own.p));
}

/* The oldest operator that fits, else the oldest. One operator may queue several spans. */
static const struct event *take_operator(const struct timeline *t, struct pairing *pairing,
                                         const struct event *span)
{
    struct pending *queue = pairing->queue.v;
    while (pairing->head < pairing->queue.n && queue[pairing->head].passed_over >= LOOK_AHEAD)
        pairing->head++;
    if (pairing->head == pairing->queue.n)
        return pairing->latest;

    size_t chosen = pairing->head, end = MIN(pairing->head + LOOK_AHEAD, pairing->queue.n);
    enum operation operation = operation_of(t, span);
    for (size_t i = pairing->head; i < end; i++) {
        /* Gloo makes a reduce-scatter of all-reduces. */
        enum operation asked = operation_of(t, queue[i].op);
        bool same =
            asked == operation || (asked == OPERATION_REDUCE_SCATTER && operation == OPERATION_ALL_REDUCE);
        if (same && has_input(t, queue[i].op, span)) {
            chosen = i;
            break;
        }
    }

    pairing->latest = queue[chosen].op;
    for (; chosen > pairing->head; chosen--)
        queue[chosen] = (struct pending){queue[chosen - 1].op, queue[chosen - 1].passed_over + 1};
    pairing->head++;
    return pairing->latest;
}

/* The operator names its peer within a group, and not the group. So the peer is known where all the groups
 * that it could be agree. A trace that lists none is taken to have the default group alone. */
static int64_t peer_in_job(const struct timeline *t, int64_t peer, int64_t own_rank)
{
    if (peer < 0 || !t->groups.n)
        return peer < 0 ? NONE : peer;

    int64_t found = NONE;
    vec_each (members, &t->groups) {
        /* The default group may leave its list empty. */
        if (members->n && (uint64_t)peer >= members->n)
            continue;
        int64_t rank = members->n ? members->v[peer] : peer;
        if (rank == own_rank)
            continue;
        if (found != NONE && rank != found)
            return NONE;
        found = rank;
    }
    return found;
}

/* The members, where all the groups have the same; else NULL. */
static const int_vec *only_members(const struct timeline *t)
{
    const int_vec *first = t->groups.v;
    vec_each (members, &t->groups)
        if (!members->n || members->n != first->n ||
            memcmp(members->v, first->v, first->n * sizeof *first->v) != 0)
            return NULL;
    return t->groups.n ? first : NULL;
}

static void take_span(struct timeline *t, struct event *span, const struct event *op,
                      const struct detail *group, int64_t rank)
{
    struct detail detail = *detail_of(t, span);
    detail.operation = (uint8_t)operation_of(t, span);
    detail.core = timeline_name(t, STR(HOST_CORE));
    detail.group = group->group;
    detail.ranks = group->ranks;
    detail.group_size = group->group_size;
    if (op)
        detail.peer = peer_in_job(t, detail_of(t, op)->dst_rank, rank);

    span->kind = KIND_COMM;
    span->link = 0;
    span->detail = timeline_detail(t, &detail);
    t->lanes.v[span->lane].on_host = true;

    if (op) {
        uint64_t id = hash_bytes(KEY((int64_t)t->flows.n)) | 1;
        vec_push(&t->flows, (struct flow){.ts = op->ts, .id = id, .lane = op->lane});
        vec_push(&t->flows, (struct flow){.ts = span->ts, .id = id, .lane = span->lane, .finish = true});
    }
}

static struct detail describe_group(struct timeline *t)
{
    struct detail group = no_detail;
    const int_vec *members = only_members(t);
    if (members) {
        group.ranks = timeline_rank_list(t, members);
        group.group_size = (int64_t)members->n;
    }
    if (t->groups.n == 1)
        group.group = name_add(&t->names, map_key(&t->groups, t->groups.v));
    return group;
}

void kineto_take_gloo(struct timeline *t, int64_t rank)
{
    if (!names_gloo(t))
        return;

    event_list events = timeline_take(t, takes_part);
    id_vec by_time = {0};
    for (uint32_t i = 0; i < events.n; i++)
        vec_push(&by_time, i);
    sort_by_start(by_time.v, by_time.n, events.v);

    struct detail group = describe_group(t);
    MAP(struct pairing) processes = {0};

    vec_each (index, &by_time) {
        struct event *event = &events.v[*index];
        struct pairing *pairing = map_at(&processes, KEY(t->lanes.v[event->lane].pid));
        enum operation operation = operation_of(t, event);

        if (is_gloo_span(t, event) && is_point_to_point_operation(operation)) {
            const struct event *op = pairing->latest_point_to_point;
            take_span(t, event, holds(op, event) ? op : NULL, &group, rank);
        } else if (is_gloo_span(t, event)) {
            take_span(t, event, take_operator(t, pairing, event), &group, rank);
        } else if (str_starts(timeline_text(t, event->name), "nccl:")) {
            if (pairing->queue.n > pairing->head && holds(vec_last(&pairing->queue)->op, event))
                pairing->queue.n--;
        } else if (is_point_to_point_operation(operation)) {
            pairing->latest_point_to_point = event;
        } else if (operation && !str_find(timeline_text(t, event->name), "monitored_barrier")) {
            vec_push(&pairing->queue, (struct pending){event, 0});
        }
    }

    vec_each (pairing, &processes)
        vec_free(&pairing->queue);
    map_free(&processes);
    vec_free(&by_time);
    timeline_put_back(t, takes_part, &events);
}
