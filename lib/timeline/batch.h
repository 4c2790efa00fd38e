/* Moving what one thread reads into its own timeline over to the file's timeline, batch by batch, before
 * linking. The thread goes on reading meanwhile, and keeps its names, so each is looked up only once. */
#ifndef TIMELINE_BATCH_H
#define TIMELINE_BATCH_H

#include "timeline/timeline.h"

/* Its texts are those of the timeline that it came from, which must outlive it. */
struct batch {
    VEC(struct str) new_names, new_details;
    VEC(struct lane) lanes;
    named_processes processes;

    event_list events;
    VEC(struct memory_event) memory;
    VEC(struct flow) flows;
};

/* One timeline's way into another. All zero at first. Every batch must be added, in order. */
struct handover {
    size_t names_taken, details_taken; /* for batch_take */
    id_vec names, lanes, details;      /* for batch_add: their numbers in the other timeline */
};

/* Takes all that was read since the last batch. */
struct batch batch_take(struct timeline *from, struct handover *handover);
void batch_add(struct timeline *t, const struct batch *batch, struct handover *handover);

void batch_free(struct batch *batch);
void handover_free(struct handover *handover);

#endif
