/* The spans in a pack, read without making a record of each. */
#ifndef RECORD_PACKED_SPANS_H
#define RECORD_PACKED_SPANS_H

#include "record/span.h"

/* Calls `take` for each span in the pack, as span_of would give it. Returns -1 at a faulty one. */
MUST_CHECK int packed_spans_each(const struct record *pack, struct intern *names,
                                 void (*take)(void *context, int64_t rank, struct span *span), void *context);

#endif
