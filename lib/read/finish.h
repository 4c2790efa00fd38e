/* What every reader of a timeline does once the spans have their kinds. */
#ifndef READ_FINISH_H
#define READ_FINISH_H

#include "read/format.h"
#include "timeline/link.h"

/* How a producer's profiles differ. */
struct producer {
    struct link_options links; /* `frame_is_users` is filled in */
    unsigned stream_kinds;     /* a bit for each kind of span whose lanes run one thing at a time */
    bool steps_by_own_start;   /* work with no launch belongs to the step that holds its start */
    bool plain_step_names; /* the profiler marks no steps, so users do, with ranges such as "iteration 7" */
    /* Optional: adds what the links tell, in passes of its own. The spans have their roles by then, and no
     * steps. */
    void (*after_linking)(struct timeline *t);
    /* Optional: follows that, with what the reader knows beside the timeline. */
    void (*explain_more)(struct timeline *t, void *context);
    void *context;
};

/* Drops and cuts what cannot be true, with warnings that name `path`; applies --comm-name; gives the spans
 * their meaning, their links and their steps. The timeline is then ready for put_timeline. */
void finish_timeline(const struct reading *run, struct timeline *t, const struct producer *producer,
                     const char *path);

#endif
