/* Ties each piece of device work to its launch, its operator, its Python frame and its step. */
#ifndef TIMELINE_LINK_H
#define TIMELINE_LINK_H

#include "base/nest.h"
#include "timeline/timeline.h"

enum link_style {
    LINK_KINETO, /* work with no launch has no step */
    LINK_ASCEND, /* through the task queue; a thread is its tid in any process; operators carry call stacks */
};

/* Needs the events' kinds. Fills in `origins`, and the steps of the tasks' owners. */
void timeline_link(struct timeline *t, enum link_style style);

#endif
