#include "read/kineto/batches.h"

#include "base/sort.h"
#include "read/meaning.h"
#include "timeline/window.h"

enum action { SEND_OPERATOR, OTHER_OPERATOR, LAUNCH };

/* Something that a thread did for communication. */
struct moment {
    int64_t ts;
    uint32_t lane, event;
    enum action action;
};

typedef VEC(struct moment) moment_list;

static bool moment_before(const struct moment *a, const struct moment *b)
{
    if (a->lane != b->lane)
        return a->lane < b->lane;
    if (a->ts != b->ts)
        return a->ts < b->ts;
    return a->action < b->action;
}

SORT_DEFINE(sort_moments, struct moment, moment_before(a, b))

static bool is_send_operator(struct str name)
{
    return str_is(name, "c10d::send") || str_starts(name, "c10d::recv");
}

static bool names_sends(const struct timeline *t)
{
    vec_each (name, &t->names.items)
        if (is_send_operator(*name))
            return true;
    return false;
}

static void add_moment(moment_list *moments, const struct timeline *t, const struct event *event)
{
    if (event->kind == KIND_COMM && (event->flags & EVENT_LINKED)) {
        const struct origin *origin = &t->origins.v[event->link];
        if (origin->call_lane != NO_ID)
            vec_push(moments,
                     (struct moment){origin->launch, origin->call_lane, event_index(t, event), LAUNCH});
    } else if (event->kind == KIND_OP && str_starts(timeline_text(t, event->name), "c10d::")) {
        enum action action = is_send_operator(timeline_text(t, event->name)) ? SEND_OPERATOR : OTHER_OPERATOR;
        vec_push(moments, (struct moment){event->ts, event->lane, NO_ID, action});
    }
}

static void explain_kernel(struct timeline *t, uint32_t index)
{
    struct event kernel = timeline_get(t, index);
    struct detail detail = *detail_of(t, &kernel);
    if (detail.operation || operation_named(timeline_text(t, kernel.name)))
        return;

    detail.operation = OPERATION_SEND_RECEIVE;
    kernel.detail = timeline_detail(t, &detail);
    timeline_put(t, index, &kernel);
}

void explain_batched_sends(struct timeline *t)
{
    moment_list moments = {0};
    if (!names_sends(t))
        return;

    each_event (event, t, READ_ONLY)
        if (event->form == FORM_SPAN)
            add_moment(&moments, t, event);
    sort_moments(moments.v, moments.n);

    for (size_t i = 1; i < moments.n; i++) {
        const struct moment *now = &moments.v[i], *before = now - 1;
        if (now->action == LAUNCH && before->action == SEND_OPERATOR && before->lane == now->lane)
            explain_kernel(t, now->event);
    }
    vec_free(&moments);
}
