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
    /* The framework hands its work to a queue, from which another thread launches it. */
    bool task_queue;
    bool (*frame_is_users)(struct str frame);
    /* Optional: the module whose call a frame marks; empty for any other frame. */
    struct str (*frame_module)(struct str frame);
    /* Optional: whether an annotation is one that the framework puts around its own calls. */
    bool (*annotation_is_internal)(struct str name);
};

/* Needs a surveyed timeline. Fills in `origins` but for their steps, the lanes' `host` and `rank`, and the
 * `awaits_until` of the spans that name an `awaited_call`. Sorts and describes the `memory`. Frees the flows.
 */
void timeline_link(struct timeline *t, const struct link_options *options);

#endif
