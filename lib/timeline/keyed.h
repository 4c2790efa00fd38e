/* Copies of some events, for going through them in another order than the file's: by time, or by an id. */
#ifndef TIMELINE_KEYED_H
#define TIMELINE_KEYED_H

#include "timeline/window.h"

struct keyed {
    int64_t key;
    uint32_t index; /* of the event */
    struct event event;
};

/* A spool of those. Free it with timeline_free_spool. */
static inline struct spool *keyed_new(void)
{
    return timeline_new_spool(sizeof(struct keyed), SMALL_SHARE);
}

static inline void keyed_add(struct spool *list, int64_t key, uint32_t index, const struct event *event)
{
    spool_push(list, &(struct keyed){key, index, *event});
}

/* Looks up keys in such a spool. They must be asked for in rising order. */
struct lookup {
    struct spool_reader *reader;
    VEC(struct keyed) found; /* all with the key that was last asked for, in the order of their adding */
};

struct lookup lookup_open(struct spool *list);
/* Fills in `found`, and returns its count. */
size_t lookup_key(struct lookup *lookup, int64_t key);
void lookup_close(struct lookup *lookup);

#endif
