/* Writes a timeline as `span`, `comm_task` and `counter` records, in the file's order. */
#ifndef TIMELINE_EMIT_H
#define TIMELINE_EMIT_H

#include "timeline/timeline.h"

/* What to keep: a bit for each kind of span, then these. */
enum { KEEP_SPANS = (1 << KIND_COUNT) - 1, KEEP_TASKS = 1 << KIND_COUNT, KEEP_COUNTERS = KEEP_TASKS << 1 };

struct emitting {
    int64_t rank;
    int64_t device; /* for device events that name none */
    int64_t shift;  /* added to every time */
    unsigned keep;
};

/* The earliest time that can be true, or NONE. */
int64_t timeline_earliest(const struct timeline *t);
void timeline_emit(const struct timeline *t, const struct emitting *how, struct buf *out);

#endif
