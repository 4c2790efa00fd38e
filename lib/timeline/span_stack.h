/* The spans of one thread that are open while a sweep goes through time. */
#ifndef TIMELINE_SPAN_STACK_H
#define TIMELINE_SPAN_STACK_H

#include "base/mem.h"

struct open_span {
    int64_t start, end;
    uint32_t name, detail;
};

/* By start, the longer first, so that the innermost is last. Spans that do not nest well may have ended below
 * one that has not. */
typedef VEC(struct open_span) span_stack;

/* `now` must not fall from one call to the next. */

/* The innermost span that holds `now`, or NULL. */
static inline struct open_span *stack_innermost(span_stack *stack, int64_t now)
{
    while (stack->n && vec_last(stack)->end <= now)
        stack->n--;
    return stack->n ? vec_last(stack) : NULL;
}

/* Adds a span that holds `now`. */
void stack_push(span_stack *stack, struct open_span span, int64_t now);

#endif
