/* Work finds its call by sorting both by their id, so it does not matter how far apart they are in the file
 * or in time. Then the launches are sorted by time, and one sweep over the host's spans describes them all.
 */
#include "timeline/link.h"

#include <tracepipe/points.h>

#include "timeline/hosts.h"
#include "timeline/sites.h"
#include "timeline/time_filter.h"

/* The moment at which a piece of work was launched. */
struct launch {
    struct moment at;
    uint32_t work; /* its index */
    bool is_call;  /* else it is the start of a flow */
    bool in_graph;
    bool is_operator; /* no launch was recorded, and this is the start of its operator */
    uint32_t op, op_detail;
};

struct linker {
    struct timeline *t;
    const struct link_options *options;

    /* Of `struct keyed`. */
    struct spool *calls, *work; /* by id */
    struct spool *waits;        /* the work that names an awaited call, by that call's id */
    struct spool *samples;      /* the first work of each lane, by id */
    id_vec sampled;             /* by lane: how much of it */

    struct spool *orphans; /* the work with no call and no flow, by its start */

    struct spool *scopes, *launches, *origins;
};

struct linker *linker_new(struct timeline *t, const struct link_options *options)
{
    struct linker *l = xcalloc(1, sizeof *l);
    *l = (struct linker){.t = t,
                         .options = options,
                         .calls = keyed_new(),
                         .work = keyed_new(),
                         .waits = keyed_new(),
                         .samples = keyed_new(),
                         .orphans = keyed_new(),
                         .scopes = timeline_new_spool(sizeof(struct scope), LARGE_SHARE),
                         .launches = timeline_new_spool(sizeof(struct launch), SMALL_SHARE),
                         .origins = timeline_new_spool(sizeof(struct indexed_origin), SMALL_SHARE)};

    while (l->sampled.n < t->lanes.n)
        vec_push(&l->sampled, 0);
    timeline_store_lists(t);
    return l;
}

static void gather_work(struct linker *l, const struct event *work)
{
    /* This many pieces of a stream's work tell its host; more would cost their count times that of the hosts.
     */
    enum { ENOUGH_WORK = 1024 };
    uint32_t index = event_index(l->t, work);
    uint64_t awaited_call = detail_of(l->t, work)->awaited_call;

    keyed_add(l->work, (int64_t)work->link, index, work);
    if (awaited_call)
        keyed_add(l->waits, (int64_t)awaited_call, index, work);
    if (!l->options->one_process && l->sampled.v[work->lane]++ < ENOUGH_WORK)
        keyed_add(l->samples, (int64_t)work->link, index, work);
}

void linker_gather(struct linker *l)
{
    vec_each (event, &l->t->events) {
        if (event->form != FORM_SPAN)
            continue;

        if (kind_on_device(event->kind))
            gather_work(l, event);
        else if (event->kind == KIND_RUNTIME && event->link)
            keyed_add(l->calls, (int64_t)event->link, event_index(l->t, event), event);
        else if (event->flags & EVENT_ENQUEUE)
            spool_push(l->t->host_flows, &(struct flow){event->ts, event->link, event->lane, FLOW_QUEUE});
    }
}

/* The call with the work's key in the process that its lane works for. Processes may share a device's lane,
 * so a call of another one counts if it is the only one with the id, and has no other device or rank. */
static struct keyed *find_call(const struct linker *l, struct lookup *calls, const struct keyed *work)
{
    const struct lane *lanes = l->t->lanes.v, *own = &lanes[work->event.lane];
    size_t count = lookup_key(calls, work->key);

    vec_each (call, &calls->found)
        if (l->options->one_process || lanes[call->event.lane].pid == own->host)
            return call;
    if (count != 1)
        return NULL;

    const struct lane *other = &lanes[calls->found.v->event.lane];
    return other->rank == own->rank && !other->has_own_device ? calls->found.v : NULL;
}

static void find_awaited_calls(struct linker *l)
{
    struct lookup calls = lookup_open(l->calls);

    spool_each (struct keyed, wait, l->waits) {
        const struct keyed *awaited = find_call(l, &calls, &wait);
        if (!awaited)
            continue;

        struct event event = timeline_get(l->t, wait.index);
        struct detail detail = *detail_of(l->t, &event);
        detail.awaits_until = awaited->event.ts;
        event.detail = timeline_detail(l->t, &detail);
        timeline_put(l->t, wait.index, &event);
    }
    lookup_close(&calls);
}

static void explain_call(struct linker *l, struct keyed *call, struct keyed *work)
{
    if (detail_of(l->t, &work->event)->awaited_call)
        work->event = timeline_get(l->t, work->index);

    struct event before = call->event;
    l->options->explain_call(l->t, &call->event, &work->event);
    if (call->event.role != before.role || call->event.detail != before.detail)
        timeline_put(l->t, call->index, &call->event);
}

/* Adds the work that has no call to `others`, by its start. */
static void launch_by_calls(struct linker *l, struct spool *others)
{
    struct lookup calls = lookup_open(l->calls);

    spool_each (struct keyed, work, l->work) {
        struct keyed *call = find_call(l, &calls, &work);
        if (!call) {
            keyed_add(others, work.event.ts, work.index, &work.event);
            continue;
        }

        bool in_graph = l->t->meanings.v[call->event.name].launches_graph;
        spool_push(l->launches,
                   &(struct launch){{call->event.ts, call->event.lane}, work.index, true, in_graph});
        if (l->options->explain_call)
            explain_call(l, call, &work);
    }
    lookup_close(&calls);
}

static void leave_unlinked(struct linker *l, const struct keyed *work)
{
    spool_push(l->origins, &(struct indexed_origin){work->index, no_origin});
}

static void keep_orphan(struct linker *l, const struct keyed *work)
{
    keyed_add(l->orphans, work->event.ts, work->index, &work->event);
}

/* Adds the work at which a flow finishes to `flowing`, by the id of that flow, and gives the rest to `other`.
 */
static void find_finishes(struct linker *l, struct spool *all, struct spool *ends, struct spool *flowing,
                          void (*other)(struct linker *, const struct keyed *))
{
    struct lookup finishes = lookup_open(ends);

    spool_each (struct keyed, work, all) {
        size_t count = lookup_key(&finishes, work.key), i = 0;
        while (i < count && finishes.found.v[i].event.lane != work.event.lane)
            i++;

        if (i < count)
            keyed_add(flowing, (int64_t)finishes.found.v[i].event.link, work.index, &work.event);
        else
            other(l, &work);
    }
    lookup_close(&finishes);
}

static void find_starts(struct linker *l, struct spool *flowing, struct spool *ends)
{
    struct lookup starts = lookup_open(ends);

    spool_each (struct keyed, work, flowing) {
        if (lookup_key(&starts, work.key)) {
            const struct event *start = &starts.found.v->event;
            spool_push(l->launches, &(struct launch){{start->ts, start->lane}, work.index, false});
        } else {
            keep_orphan(l, &work);
        }
    }
    lookup_close(&starts);
}

/* `work` is keyed by its start. */
static void launch_by_flows(struct linker *l, struct spool *work)
{
    struct spool *starts = keyed_new(), *finishes = keyed_new(), *flowing = keyed_new();

    spool_each (struct flow, flow, l->t->work_flows) {
        struct event end = {.ts = flow.ts, .link = flow.id, .lane = flow.lane};
        if (flow.kind == FLOW_LAUNCH && flow.finish)
            keyed_add(finishes, flow.ts, 0, &end);
        else if (flow.kind == FLOW_LAUNCH && flow.id)
            keyed_add(starts, (int64_t)flow.id, 0, &end);
    }

    find_finishes(l, work, finishes, flowing, keep_orphan);
    find_starts(l, flowing, starts);

    timeline_free_spool(l->t, starts);
    timeline_free_spool(l->t, finishes);
    timeline_free_spool(l->t, flowing);
}

/* Ids repeat between the processes of a file, so the operator must be the only one with its id. */
static void find_operators(struct linker *l, struct spool *named)
{
    struct spool *by_id = keyed_new();
    each_event (event, l->t, READ_ONLY)
        if (event->form == FORM_SPAN && event->kind == KIND_OP && event->link)
            keyed_add(by_id, (int64_t)event->link, 0, event);

    struct lookup ops = lookup_open(by_id);
    spool_each (struct keyed, work, named) {
        const struct event *op = lookup_key(&ops, work.key) == 1 ? &ops.found.v->event : NULL;
        if (op && op->ts <= work.event.ts)
            spool_push(l->launches, &(struct launch){{op->ts, op->lane},
                                                     work.index,
                                                     .is_operator = true,
                                                     .op = op->name,
                                                     .op_detail = op->detail});
        else
            leave_unlinked(l, &work);
    }
    lookup_close(&ops);
    timeline_free_spool(l->t, by_id);
}

/* A profiler may miss the call that launched some work, and still name its operator. */
static void adopt_orphans(struct linker *l)
{
    struct spool *finishes = keyed_new(), *named = keyed_new();
    spool_each (struct flow, flow, l->t->work_flows)
        if (flow.kind == FLOW_OPERATOR)
            keyed_add(finishes, flow.ts, 0,
                      &(struct event){.ts = flow.ts, .link = flow.id, .lane = flow.lane});

    find_finishes(l, l->orphans, finishes, named, leave_unlinked);
    if (spool_count(named))
        find_operators(l, named);

    timeline_free_spool(l->t, finishes);
    timeline_free_spool(l->t, named);
}

/* Others may start at the same time as the operator. When it launched the work is not known. */
static void keep_only_operator(const struct timeline *t, const struct launch *launch, struct origin *origin)
{
    origin->launch = origin->issue = NONE;
    origin->op = launch->op;
    origin->op_ts = launch->at.ts;
    origin->shapes = timeline_detail_at(t, launch->op_detail)->shapes;
    origin->operands = timeline_detail_at(t, launch->op_detail)->operands;
}

static void find_launches(struct linker *l)
{
    struct timeline *t = l->t;
    if (!l->options->one_process)
        timeline_find_hosts(t, l->samples, l->calls);
    timeline_free_spool(t, l->samples);

    find_awaited_calls(l);
    timeline_free_spool(t, l->waits);

    struct spool *others = keyed_new();
    launch_by_calls(l, others);
    timeline_free_spool(t, l->calls);
    timeline_free_spool(t, l->work);

    if (spool_count(others))
        launch_by_flows(l, others);
    timeline_free_spool(t, others);
}

static void describe_allocations(struct sites *sites, struct spool_reader *memory, int64_t until,
                                 struct spool *described)
{
    struct memory_event event;
    while (spool_next(memory, &event, until)) {
        if (event.allocation.size > 0)
            sites_of_allocation(sites, &event.allocation, event.lane);
        spool_push(described, &event);
    }
}

/* The moments that the sweep will ask about. */
static struct time_filter find_questions(const struct linker *l)
{
    const struct timeline *t = l->t;
    size_t count = spool_count(l->launches) + spool_count(t->host_flows) + spool_count(t->memory_spool);
    struct time_filter questions = time_filter_new(count, memory_budget() / SMALL_SHARE);

    spool_each (struct launch, launch, l->launches)
        time_filter_add(&questions, launch.at.ts);
    spool_each (struct flow, flow, t->host_flows)
        time_filter_add(&questions, flow.ts);
    spool_each (struct memory_event, event, t->memory_spool)
        time_filter_add(&questions, event.allocation.ts);
    return questions;
}

/* Most of the host's spans hold no question, and need not be sorted. */
static void gather_scopes(struct linker *l)
{
    enum { SCOPE_KINDS = 1 << KIND_PYTHON | 1 << KIND_OP | 1 << KIND_ANNOTATION };
    struct time_filter questions = find_questions(l);

    each_event (span, l->t, READ_ONLY) {
        if (span->form != FORM_SPAN)
            continue;

        int64_t end = span->ts + span->dur;
        if ((SCOPE_KINDS >> span->kind & 1) && time_filter_may_hold(&questions, span->ts, end))
            spool_push(l->scopes, &(struct scope){span->ts, end, .name = span->name, .detail = span->detail,
                                                  .lane = span->lane, .kind = span->kind});
        else if (span->kind == KIND_QUEUE && (span->flags & EVENT_DEQUEUE))
            spool_push(l->scopes, &(struct scope){span->ts, end, .flow_id = span->link, .lane = span->lane,
                                                  .kind = KIND_QUEUE});
    }
    xfree(questions.bits);
}

static void sweep(struct linker *l)
{
    struct timeline *t = l->t;
    struct sites *sites = sites_new(t, l->options, l->scopes);
    struct spool_reader *memory = spool_open(t->memory_spool);
    struct spool *described = timeline_new_spool(sizeof(struct memory_event), SMALL_SHARE);

    spool_each (struct launch, launch, l->launches) {
        describe_allocations(sites, memory, launch.at.ts, described);

        struct indexed_origin item = {launch.work, sites_of_launch(sites, launch.at)};
        item.origin.in_graph = launch.in_graph;
        if (launch.is_call)
            item.origin.call_lane = launch.at.lane;
        if (launch.is_operator)
            keep_only_operator(t, &launch, &item.origin);
        spool_push(l->origins, &item);
    }
    describe_allocations(sites, memory, INT64_MAX, described);

    sites_free(sites);
    spool_close(memory);
    timeline_free_spool(t, t->memory_spool);
    t->memory_spool = described;
}

void linker_finish(struct linker *l)
{
    TP_TASK_SCOPE(LinkDeviceWork);
    struct timeline *t = l->t;
    find_launches(l);
    if (spool_count(l->orphans))
        adopt_orphans(l);
    timeline_free_spool(t, l->orphans);
    timeline_free_spool(t, t->work_flows);

    gather_scopes(l);
    sweep(l);

    timeline_free_spool(t, l->scopes);
    timeline_free_spool(t, l->launches);
    timeline_free_spool(t, t->host_flows);
    t->host_flows = t->work_flows = NULL;

    timeline_set_origins(t, l->origins);
    vec_free(&l->sampled);
    xfree(l);
}
