#include "timeline/link.h"

#include <tracepipe/points.h>

#include "base/sort.h"
#include "base/thread.h"
#include "timeline/hosts.h"
#include "timeline/sites.h"

enum { FEWEST_FOR_THREAD = 4096 };

struct linker {
    struct timeline *t;
    const struct link_options *options;
    struct sites sites;
    id_index calls, enqueues; /* events, by link */
    id_index flow_starts;     /* the flows from launches, by id */
    id_index flow_finishes;   /* the same, by where they finish */
};

/* It grows with the time, so that the index is nearly in order, and is searched in order. Another lane may
 * have the same one. */
static uint64_t place_id(uint32_t lane, int64_t ts)
{
    enum { LANE_BITS = 16 };
    return (uint64_t)ts << LANE_BITS | (uint16_t)(2 * lane + 1);
}

static void build_sites(void *linker)
{
    struct linker *l = linker;
    sites_build(&l->sites, l->t, l->options);
}

static void build_indexes(void *linker)
{
    struct linker *l = linker;
    const struct timeline *t = l->t;
    vec_each (place, &t->calls)
        index_add(&l->calls, t->events.v[*place].link, *place);

    for (size_t i = 0; l->options->task_queue && i < t->events.n; i++)
        if (t->events.v[i].form == FORM_SPAN && (t->events.v[i].flags & EVENT_ENQUEUE))
            index_add(&l->enqueues, t->events.v[i].link, i);

    for (size_t i = 0; i < t->flows.n; i++) {
        const struct flow *flow = &t->flows.v[i];
        if (flow->backward)
            continue;
        if (flow->finish)
            index_add(&l->flow_finishes, place_id(flow->lane, flow->ts), i);
        else
            index_add(&l->flow_starts, flow->id, i);
    }

    index_build(&l->calls);
    index_build(&l->enqueues);
    index_build(&l->flow_starts);
    index_build(&l->flow_finishes);
}

/* The call with this id in the process that the lane works for. Processes may share a device's lane, so a
 * call of another one counts if it is the only one with the id, and has no other device or rank. */
static const struct event *find_call(const struct linker *l, uint64_t id, uint32_t lane)
{
    const struct timeline *t = l->t;
    const struct lane *own = &t->lanes.v[lane];
    const struct event *call = NULL;
    size_t count = 0;

    index_each (entry, &l->calls, id) {
        call = &t->events.v[entry->item];
        if (l->options->one_process || t->lanes.v[call->lane].pid == own->host)
            return call;
        count++;
    }

    bool shared_lane =
        count == 1 && t->lanes.v[call->lane].rank == own->rank && !t->lanes.v[call->lane].has_own_device;
    return shared_lane ? call : NULL;
}

static const struct flow *find_flow(const struct linker *l, const struct event *work)
{
    const struct flow *flows = l->t->flows.v;

    index_each (entry, &l->flow_finishes, place_id(work->lane, work->ts)) {
        const struct flow *finish = &flows[entry->item];
        if (finish->lane == work->lane && finish->ts == work->ts) {
            const struct indexed *start = index_find(&l->flow_starts, finish->id);
            return start ? &flows[start->item] : NULL;
        }
    }
    return NULL;
}

static struct moment find_issue(const struct linker *l, struct moment launch)
{
    const struct event *dequeue = sites_dequeue(&l->sites, launch);
    const struct indexed *entry = dequeue ? index_find(&l->enqueues, dequeue->link) : NULL;
    if (!entry)
        return launch;

    const struct event *enqueue = &l->t->events.v[entry->item];
    return (struct moment){enqueue->ts, enqueue->lane};
}

static struct origin find_origin(const struct linker *l, const struct event *work)
{
    struct origin origin = {.launch = NONE, .issue = NONE, .op_ts = NONE, .step = NONE, .call = NO_ID};
    const struct event *call = find_call(l, work->link, work->lane);
    const struct flow *flow = call ? NULL : find_flow(l, work);
    struct moment launch;

    if (call) {
        launch = (struct moment){call->ts, call->lane};
        origin.call = (uint32_t)(call - l->t->events.v);
    } else if (flow) {
        launch = (struct moment){flow->ts, flow->lane};
    } else {
        return origin;
    }

    struct moment issue = find_issue(l, launch);
    origin.launch = launch.ts;
    origin.issue = issue.ts;
    sites_describe(&l->sites, issue, &origin);
    return origin;
}

static void find_origins(void *linker, size_t from, size_t to, size_t part)
{
    const struct linker *l = linker;
    const struct timeline *t = l->t;
    (void)part;

    for (size_t i = from; i < to; i++)
        t->origins.v[t->origins.n + i] = find_origin(l, &t->events.v[t->work.v[i]]);
}

/* Its origin is the next of those that find_origins has filled in. */
static void link_work(struct linker *l, struct event *work)
{
    struct timeline *t = l->t;
    work->link = t->origins.n++;
    work->flags |= EVENT_LINKED;

    const struct event *awaited = find_call(l, detail_of(t, work)->awaited_call, work->lane);
    if (awaited) {
        struct detail detail = *detail_of(t, work);
        detail.awaits_until = awaited->ts;
        work->detail = timeline_detail(t, &detail);
    }
}

SORT_DEFINE(sort_by_time, struct memory_event, a->allocation.ts < b->allocation.ts)

static void link_memory(struct linker *l)
{
    struct timeline *t = l->t;
    sort_by_time(t->memory.v, t->memory.n);

    vec_each (event, &t->memory) {
        struct allocation *allocation = &event->allocation;
        struct moment at = {allocation->ts, event->lane};
        bool is_new_block = allocation->size > 0;
        if (!is_new_block || (allocation->op && !sites_find_thread(&l->sites, allocation->op, &at)))
            continue;

        struct origin origin = {0};
        sites_describe(&l->sites, at, &origin);
        allocation->site = origin.site;
        if (!allocation->op)
            allocation->op = origin.op;
    }
}

void timeline_link(struct timeline *t, const struct link_options *options)
{
    TP_TASK_SCOPE(LinkDeviceWork);
    struct linker l = {.t = t, .options = options};
    both_at_once(build_sites, build_indexes, &l, t->work.n >= FEWEST_FOR_THREAD);
    if (!options->one_process)
        timeline_find_hosts(t, &l.calls);

    vec_reserve(&t->origins, t->origins.n + t->work.n);
    in_parallel(t->work.n, find_origins, &l);
    timeline_each (work, t, &t->work)
        link_work(&l, work);
    link_memory(&l);

    sites_free(&l.sites);
    vec_free(&l.calls);
    vec_free(&l.enqueues);
    vec_free(&l.flow_starts);
    vec_free(&l.flow_finishes);
    vec_free(&t->flows);
}
