/* Ties each piece of device work to its launch, its operator and its Python frame. */
#ifndef TIMELINE_LINK_H
#define TIMELINE_LINK_H

#include "timeline/timeline.h"

/* How a producer's profiles differ. */
struct link_options {
    /* The file is one process, whatever its pids: a thread is its tid, and an id holds everywhere. */
    bool one_process;
    /* The innermost operators are the vendor's and have no shapes, so take those of one around them. */
    bool outer_shapes;
    /* An operator's call stack says more than the frames of its thread. */
    bool stacks_first;
    bool (*frame_is_users)(struct str frame);
    /* Optional: the module whose call a frame marks; empty for any other frame. */
    struct str (*frame_module)(struct str frame);
    /* Optional: whether an annotation is one that the framework puts around its own calls. */
    bool (*annotation_is_internal)(struct str name);
    /* Optional: corrects the role and the detail of a runtime call by a piece of work that it launched. */
    void (*explain_call)(struct timeline *t, struct event *call, const struct event *work);
};

struct linker;

/* Call it when all is read. It borrows the timeline and the options. */
struct linker *linker_new(struct timeline *t, const struct link_options *options);
/* Takes what it needs of the current window, whose spans have their kinds and roles. */
void linker_gather(struct linker *l);
/* After the last window is surveyed and gathered: gives all work its origin, the lanes their `host` and
 * `rank`, the spans that name an `awaited_call` their `awaits_until`, and the allocations their sites. Frees
 * the linker and the flows. */
void linker_finish(struct linker *l);

#endif
