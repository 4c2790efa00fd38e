/* The part of a summary that says how often the gradients are reduced for one step of the optimizer. */
#include "analysis/summarize.h"
#include "base/sort.h"

struct marked_call {
    const struct host_span *span;
    enum sync_mark mark;
};

SORT_DEFINE(sort_marked_calls, struct marked_call, a->span->ts < b->span->ts)

/* An optimizer may wrap another. */
static void add_optimizer(struct sync_count *count, const struct rank *rank, const struct host_span *span)
{
    if (span->ts < count->optimizer.end && span->ts >= count->optimizer.start)
        return;
    count->optimizer = (struct interval){span->ts, span->ts + span->dur};

    const struct rank_step *step = step_holding(rank, span->ts);
    if (step) {
        struct step_syncs *sum = map_at(&count->steps, KEY(step - rank->steps.v));
        sum->passes += count->passes;
        sum->optimizers++;
    }
    count->passes = 0;
    count->pass_is_counted = false;
}

/* Gradients are reduced as their parameters get them. The all-reduces of tensor parallelism are elsewhere in
 * the backward pass. */
static void add_call(struct sync_count *count, const struct rank *rank, const struct marked_call *call)
{
    const struct host_span *span = call->span;
    if (call->mark == SYNC_OPTIMIZER) {
        add_optimizer(count, rank, span);
    } else if (call->mark == SYNC_FORWARD) {
        count->pass_is_counted = false;
    } else if (call->mark == SYNC_ACCUMULATE) {
        count->accumulation = (struct interval){span->ts, span->ts + span->dur};
    } else if (span->ts >= count->accumulation.start && span->ts < count->accumulation.end) {
        count->passes += !count->pass_is_counted;
        count->pass_is_counted = true;
    }
}

void sync_count_add(struct sync_count *count, const struct job *job, const struct rank *rank)
{
    VEC(struct marked_call) calls = {0};
    vec_each (span, &rank->host) {
        enum sync_mark mark = meaning_of_call(&count->meanings, job, span).sync_mark;
        if (mark)
            vec_push(&calls, (struct marked_call){span, mark});
    }

    sort_marked_calls(calls.v, calls.n);
    vec_each (call, &calls)
        add_call(count, rank, call);
    vec_free(&calls);
}

void sync_count_finish(struct sync_count *count, struct rank *rank)
{
    vec_each (sum, &count->steps)
        rank->steps.v[map_ints(&count->steps, sum)[0]].gradient_syncs = sum->passes / sum->optimizers;

    map_free(&count->steps);
    vec_free(&count->meanings);
}
