#include "timeline/span_stack.h"

static void drop_ended(span_stack *stack, int64_t now)
{
    size_t kept = 0;
    vec_each (span, stack)
        if (span->end > now)
            stack->v[kept++] = *span;
    stack->n = kept;
}

void stack_push(span_stack *stack, struct open_span span, int64_t now)
{
    stack_innermost(stack, now);
    if (stack->n == stack->cap) {
        drop_ended(stack, now);
        vec_reserve(stack, 2 * stack->n + 1);
    }

    size_t i = stack->n++;
    for (; i; i--) {
        const struct open_span *below = &stack->v[i - 1];
        if (below->start < span.start || (below->start == span.start && below->end >= span.end))
            break;
        stack->v[i] = *below;
    }
    stack->v[i] = span;
}
