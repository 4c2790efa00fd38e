#include "read/gpu/collectives.h"

#include <inttypes.h>

#include "base/sort.h"
#include "read/meaning.h"

const struct payload no_payload = {NONE, NONE, NONE, NONE, NONE, NONE};

/* The operations that are launched together: one alone, or those between ncclGroupStart and ncclGroupEnd. */
struct batch {
    size_t call_count, kernel_count;
    uint32_t name; /* of its calls, or 0 if they differ */
    enum operation operation;
    int64_t communicator, peer;
    int64_t sent, received; /* bytes, or NONE; a collective counts as sent */
};

struct batches {
    VEC(struct batch) list;
    nest *launching; /* by lane: the calls that launch; an item is an index in `list` */
};

/* Thread by thread, in time order, and a call before those that it makes. */
static bool span_before(const struct event *a, const struct event *b)
{
    if (a->lane != b->lane)
        return a->lane < b->lane;
    if (a->ts != b->ts)
        return a->ts < b->ts;
    return a->dur > b->dur;
}

SORT_DEFINE_WITH(sort_calls, struct library_call, struct event,
                 span_before(&context[a->event], &context[b->event]))

bool note_library_call(library_calls *calls, const struct timeline *t, const struct payload *payload)
{
    struct str name = timeline_text(t, vec_last(&t->events)->name);

    /* PyTorch's own annotations, such as nccl:all_reduce, are not the library's. */
    if (!str_starts(name, "nccl") || str_starts(name, "nccl:"))
        return false;

    vec_push(calls, (struct library_call){(uint32_t)t->events.n - 1, payload ? *payload : no_payload});
    return true;
}

void communicators_add(communicator_map *communicators, const library_calls *calls, int64_t rank)
{
    vec_each (call, calls) {
        const struct payload *payload = &call->payload;
        if (payload->communicator == NONE || payload->rank < 0 || payload->rank >= payload->rank_count)
            continue;

        struct communicator *communicator = map_at(communicators, KEY(payload->communicator));
        communicator->rank_count = payload->rank_count;
        *map_at(&communicator->members, KEY(payload->rank)) = rank;
    }
}

void communicators_complete(communicator_map *communicators, const library_calls *calls,
                            const member_map *members)
{
    vec_each (call, calls) {
        /* One that a single rank uses has its other members in files that were not given. */
        const int_vec *ranks = map_find(members, KEY(call->payload.communicator));
        if (!ranks || ranks->n < 2)
            continue;

        struct communicator *communicator = map_at(communicators, KEY(call->payload.communicator));
        if (!communicator->rank_count)
            communicator->rank_count = (int64_t)ranks->n;
        if (communicator->rank_count != (int64_t)ranks->n || communicator->members.n == ranks->n)
            continue;

        for (size_t i = 0; i < ranks->n; i++)
            *map_at(&communicator->members, KEY((int64_t)i)) = ranks->v[i];
    }
}

void communicators_free(communicator_map *communicators)
{
    vec_each (communicator, communicators)
        map_free(&communicator->members);
    map_free(communicators);
}

static void add_bytes(int64_t *sum, int64_t bytes)
{
    if (*sum == NONE || bytes < 0 || __builtin_add_overflow(*sum, bytes, sum))
        *sum = NONE;
}

static void add_to_batch(struct batch *batch, uint32_t name, enum operation operation,
                         const struct payload *payload)
{
    if (!batch->call_count++)
        *batch = (struct batch){.call_count = 1,
                                .name = name,
                                .operation = operation,
                                .communicator = payload->communicator,
                                .peer = payload->peer};

    if (batch->name != name)
        batch->name = 0;
    if (batch->communicator != payload->communicator)
        batch->communicator = NONE;
    if (batch->peer != payload->peer)
        batch->peer = NONE;
    add_bytes(operation == OPERATION_RECEIVE ? &batch->received : &batch->sent, payload->size);

    if (batch->operation == operation)
        return;
    if (is_point_to_point_operation(batch->operation) && is_point_to_point_operation(operation))
        batch->operation = OPERATION_SEND_RECEIVE;
    else
        batch->operation = OPERATION_UNKNOWN;
}

static struct batches find_batches(const struct timeline *t, const library_calls *calls)
{
    struct batches batches = {.launching = xcalloc(t->lanes.n, sizeof *batches.launching)};
    struct batch open = {0};
    size_t depth = 0;
    int64_t operation_end = INT64_MIN;

    vec_each (call, calls) {
        const struct event *span = &t->events.v[call->event];
        if (span->form != FORM_SPAN)
            continue;
        if (call > calls->v && t->events.v[call[-1].event].lane != span->lane) {
            depth = open.call_count = 0;
            operation_end = INT64_MIN;
        }

        /* RCCL makes some collectives out of its own public sends and receives. */
        if (span->ts < operation_end)
            continue;

        struct str name = timeline_text(t, span->name);
        enum operation operation = operation_named(name);
        if (str_is(name, "ncclGroupStart")) {
            depth++;
        } else if ((str_is(name, "ncclGroupEnd") || str_is(name, "ncclGroupSimulateEnd")) && depth) {
            depth--;
        } else if (operation) {
            add_to_batch(&open, span->name, operation, &call->payload);
            operation_end = span->ts + span->dur;
        }

        if (!depth && open.call_count) {
            nest_add(&batches.launching[span->lane], span->ts, span->dur, (uint32_t)batches.list.n);
            vec_push(&batches.list, open);
            open.call_count = 0;
        }
    }

    for (size_t lane = 0; lane < t->lanes.n; lane++)
        nest_build(&batches.launching[lane]);
    return batches;
}

/* The batch that launched a communication kernel, or NULL. */
static struct batch *batch_of(const struct batches *batches, const struct timeline *t,
                              const struct event *work)
{
    const struct origin *origin = &t->origins.v[work->link];
    if (work->kind != KIND_COMM || origin->call_lane == NO_ID)
        return NULL;

    const struct nested *call = nest_holder(&batches->launching[origin->call_lane], origin->launch);
    return call ? &batches->list.v[call->item] : NULL;
}

/* The larger of input and output, as PyTorch's traces give it; or NONE. */
static int64_t size_of(const struct batch *batch, int64_t rank_count)
{
    if (batch->kernel_count > 1 || batch->sent == NONE || batch->received == NONE)
        return NONE;

    int64_t size = MAX(batch->sent, batch->received);
    switch (batch->operation) {
    case OPERATION_UNKNOWN:
        return NONE;
    case OPERATION_ALL_GATHER:
    case OPERATION_REDUCE_SCATTER:
    case OPERATION_ALL_TO_ALL:
    case OPERATION_GATHER:
    case OPERATION_SCATTER:
        return rank_count == NONE || __builtin_mul_overflow(size, rank_count, &size) ? NONE : size;
    default:
        return size;
    }
}

/* 0 unless all are known. */
static uint32_t rank_list(struct timeline *t, const struct communicator *communicator)
{
    int_vec ranks = {0};
    const int64_t *rank;

    while ((rank = map_find(&communicator->members, KEY((int64_t)ranks.n))))
        vec_push(&ranks, *rank);
    uint32_t list = (int64_t)ranks.n == communicator->rank_count ? timeline_rank_list(t, &ranks) : 0;

    vec_free(&ranks);
    return list;
}

static void explain_group(struct timeline *t, struct detail *detail, const struct batch *batch,
                          const communicator_map *communicators)
{
    char *name = xprintf("0x%016" PRIx64, (uint64_t)batch->communicator);
    detail->group = detail->group_id = timeline_name(t, str_of(name));
    xfree(name);

    const struct communicator *communicator = map_find(communicators, KEY(batch->communicator));
    if (!communicator)
        return;
    detail->group_size = communicator->rank_count;
    detail->ranks = rank_list(t, communicator);

    const int64_t *peer = map_find(&communicator->members, KEY(batch->peer));
    if (peer && (batch->operation == OPERATION_SEND || batch->operation == OPERATION_RECEIVE))
        detail->peer = *peer;
}

static void explain_kernel(struct timeline *t, struct event *kernel, const struct batch *batch,
                           const communicator_map *communicators)
{
    struct detail detail = *detail_of(t, kernel);

    /* What the framework asked for says more: it makes an all-to-all out of sends and receives. */
    if (!detail.operation)
        detail.operation = (uint8_t)batch->operation;
    if (detail.operation == batch->operation)
        detail.collective = batch->name;

    if (batch->communicator != NONE)
        explain_group(t, &detail, batch, communicators);
    detail.size = size_of(batch, detail.group_size);
    kernel->detail = timeline_detail(t, &detail);
}

void explain_library_calls(struct timeline *t, library_calls *calls, const communicator_map *communicators)
{
    if (!calls->n)
        return;

    sort_calls(calls->v, calls->n, t->events.v);
    struct batches batches = find_batches(t, calls);

    timeline_each (work, t, &t->work) {
        struct batch *batch = batch_of(&batches, t, work);
        if (batch)
            batch->kernel_count++;
    }
    timeline_each (work, t, &t->work) {
        const struct batch *batch = batch_of(&batches, t, work);
        if (batch)
            explain_kernel(t, work, batch, communicators);
    }

    for (size_t lane = 0; lane < t->lanes.n; lane++)
        vec_free(&batches.launching[lane]);
    xfree(batches.launching);
    vec_free(&batches.list);
}
