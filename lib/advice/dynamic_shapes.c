/* Operators that the runtime compiles for their shapes as they run, where prebuilt ones would do.
 *
 * That a kernel takes dynamic shapes costs nothing in itself: all prebuilt kernels do. */
#include "advice/advice.h"
#include "base/sort.h"
#include "model/window.h"
#include "read/hints.h"

/* What it takes at most to launch a prebuilt operator: 10 to 50 us on Ascend. */
#define PLAIN_LAUNCH INT64_C(50000)

typedef VEC(struct interval) interval_list;

SORT_DEFINE(sort_by_start, struct interval, a->start < b->start)

/* Where a thread of its own launches what the framework hands over, the replay has that thread's time under
 * the operator that it launches. */
struct queue_time {
    uint32_t op;
    int64_t time, excess;
};

/* The compiling calls in the steps. */
struct compiling {
    uint32_t name;
    int64_t calls, time, excess;
    MAP(struct queue_time) queue; /* by operator */
};

/* Returns those of the window in time order. The caller frees the list. */
static interval_list add_calls(struct compiling *compiling, const struct job *job, const struct rank *rank)
{
    interval_list calls = {0};

    vec_each (call, &rank->host) {
        if (call->kind != KIND_RUNTIME || !call_compiles_operator(job_text(job, call->name)) ||
            !window_holds(rank, call->ts) || !step_holding(rank, call->ts))
            continue;

        vec_push(&calls, ((struct interval){call->ts, call->ts + call->dur}));
        compiling->name = call->name;
        compiling->calls++;
        compiling->time += call->dur;
        compiling->excess += MAX(call->dur - PLAIN_LAUNCH, 0);
    }

    sort_by_start(calls.v, calls.n);
    return calls;
}

static void add_queue_times(struct compiling *compiling, const struct rank *rank, const interval_list *calls)
{
    int64_t last_launch = INT64_MIN;

    started_each (work, rank) {
        if (work->launch == NONE || work->issue == NONE || work->launch <= MAX(work->issue, last_launch))
            continue;

        int64_t start = MAX(work->issue, last_launch);
        struct queue_time *queued = map_at(&compiling->queue, KEY(work->op));
        queued->op = work->op;
        queued->time += work->launch - start;
        last_launch = work->launch;

        size_t i;
        FIRST_WHERE(i, calls->n, calls->v[i].end >= work->launch);
        if (i < calls->n && calls->v[i].start <= work->launch)
            queued->excess += MAX(work->launch - MAX(start, calls->v[i].start) - PLAIN_LAUNCH, 0);
    }
}

static void add(void *state, struct job *job, const struct rank *rank)
{
    interval_list calls = add_calls(state, job, rank);
    if (calls.n)
        add_queue_times(state, rank, &calls);
    vec_free(&calls);
}

static void release(void *state)
{
    map_free(&((struct compiling *)state)->queue);
}

static void propose(void *state, const struct advice_input *in, struct proposal *p)
{
    const struct compiling *compiling = state;
    if (!compiling->excess)
        return;

    int64_t max_excess = 0;
    save_host_time(p, compiling->name, (double)compiling->excess / (double)compiling->time);
    vec_each (queued, &compiling->queue) {
        if (!queued->op || !queued->excess)
            continue;

        save_host_time(p, queued->op, (double)queued->excess / (double)queued->time);
        if (queued->excess > max_excess) {
            p->op = queued->op;
            max_excess = queued->excess;
        }
    }

    double steps = (double)in->efficiency->whole.steps, calls = (double)compiling->calls / steps;
    assume_number(p, "calls", calls);
    assume_time(p, "host_time", (double)compiling->time / steps);
    assume_time(p, "plain_launch", (double)PLAIN_LAUNCH);

    p->summary =
        xprintf("Operators are compiled for their shapes as they run (%.0f a step).", MAX(calls, 1.0));
    p->advice = xprintf("%s", how_to_use_prebuilt_operators);
}

const struct advice_rule dynamic_shapes_rule = {.cause = "dynamic_shapes",
                                                .state_size = sizeof(struct compiling),
                                                .add = add,
                                                .release = release,
                                                .propose = propose};
