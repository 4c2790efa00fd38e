#include "timeline/backward.h"

#include "timeline/span_stack.h"
#include "timeline/window.h"

/* Here a span's `name` says only whether a flow has claimed it. */
enum { UNCLAIMED, CLAIMED };

/* Does nothing for NULL. The first flow counts. */
static void claim(struct open_span *op, const struct flow *flow, struct spool *found)
{
    if (!op || op->name == CLAIMED)
        return;

    struct scope scope = {.start = op->start, .end = op->end, .flow_id = flow->id, .lane = flow->lane};
    spool_push(found, &scope);
    op->name = CLAIMED;
}

static void claim_operators(span_stack *ops, const struct flow *flow, struct spool *found)
{
    struct open_span *op = stack_innermost(ops, flow->ts);
    if (!op)
        return;

    span_stack around = {.v = ops->v, .n = ops->n - 1};
    claim(stack_innermost(&around, flow->ts), flow, found);
    claim(op, flow, found);
}

struct spool *find_backward_scopes(const struct timeline *t, struct spool *scopes, const id_vec *thread_of)
{
    struct spool *found = timeline_new_spool(sizeof(struct scope), SMALL_SHARE);
    struct spool_reader *reader = spool_open(scopes);
    span_stack *threads = xcalloc(thread_of->n, sizeof *threads);

    spool_each (struct flow, flow, t->host_flows) {
        if (flow.kind != FLOW_BACKWARD || !flow.finish || !flow.id)
            continue;

        for (struct scope scope; spool_next(reader, &scope, flow.ts);) {
            if (scope.kind == KIND_OP && scope.end > flow.ts)
                stack_push(&threads[thread_of->v[scope.lane]],
                           (struct open_span){scope.start, scope.end, UNCLAIMED}, flow.ts);
        }
        claim_operators(&threads[thread_of->v[flow.lane]], &flow, found);
    }

    for (size_t i = 0; i < thread_of->n; i++)
        vec_free(&threads[i]);
    xfree(threads);
    spool_close(reader);
    return found;
}
