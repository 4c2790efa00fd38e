/* What a host thread was in at some moment: the operator, and the line of the user's code. One sweep through
 * time answers all questions, and holds only the spans that are open and the flows that are pending. */
#ifndef TIMELINE_SITES_H
#define TIMELINE_SITES_H

#include "timeline/link.h"

/* A moment on a host thread. */
struct moment {
    int64_t ts;
    uint32_t lane;
};

/* What the sweep needs of an operator, a Python frame, an annotation, or a span that takes work off the task
 * queue. */
struct scope {
    int64_t start, end;
    union {
        struct {
            uint32_t name, detail;
        };
        uint64_t flow_id; /* of the flow that finishes in it, for KIND_QUEUE and in backward.h */
    };
    uint32_t lane;
    uint8_t kind;
};

struct sites;

/* Needs a surveyed timeline, with its flows in their spool. Borrows all three until sites_free. `scopes` is a
 * spool of `struct scope`. */
struct sites *sites_new(struct timeline *t, const struct link_options *options, struct spool *scopes);
void sites_free(struct sites *s);

/* The times of all questions together must not fall. */

/* The origin of work that was launched at this moment. */
struct origin sites_of_launch(struct sites *s, struct moment launch);
/* Fills in `site`, and `op` if it has none. */
void sites_of_allocation(struct sites *s, struct allocation *allocation, uint32_t lane);

#endif
