/* Which step each moment, and each piece of device work, belongs to. */
#ifndef TIMELINE_STEPS_H
#define TIMELINE_STEPS_H

#include "timeline/timeline.h"

struct step_options {
    bool by_own_start; /* work with no launch belongs to the step that holds its start, and not to none */
    bool until_next;   /* the `step` spans mark only a part of each step, which goes on until the next */
};

/* Needs the linked timeline's `step` spans. Fills in `steps`, and the steps of the origins and the tasks'
 * owners. */
void timeline_assign_steps(struct timeline *t, struct step_options options);

/* Adds a `step` span. This moves the events. */
void timeline_add_step(struct timeline *t, uint32_t lane, int64_t start, int64_t end, int64_t number);

#endif
