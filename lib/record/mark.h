/* A step mark, which an Ascend device stamps at fixed points of a training graph. */
#ifndef RECORD_MARK_H
#define RECORD_MARK_H

#include "record/put.h"

enum {
    TAG_RUN_START,
    TAG_RUN_END,
    TAG_FORWARD_START,
    TAG_BACKWARD_END,
    TAG_ITERATION_END,
    TAG_USER = 11,
    /* In these two ranges an even tag starts something, and an odd one ends it. */
    TAG_FIRST_COLLECTIVE = 10000,
    TAG_FIRST_FETCH = 20000,
    TAG_STEP_START = 60000,
    TAG_STEP_END,
};

struct mark {
    int64_t rank, device;
    uint64_t model, index, stream, tag, time;
};

/* The tag and the time must be there; a missing id is 0. */
MUST_CHECK int mark_of(struct record *r, struct mark *mark);
void put_mark(struct buf *out, const struct mark *mark);

/* What makes two marks the same one. */
#define MARK_IDENTITY(m) \
    KEY((m)->rank, (int64_t)(m)->model, (int64_t)(m)->index, (int64_t)(m)->stream, (int64_t)(m)->tag, \
        (int64_t)(m)->time)

#endif
