/* Which step each moment, and each piece of device work, belongs to. */
#ifndef TIMELINE_STEPS_H
#define TIMELINE_STEPS_H

#include "timeline/window.h"

/* Needs a linked timeline. Fills in `steps` from the `step` spans, and the steps of the tasks' owners. With
 * `until_next`, those spans mark only a part of each step, which goes on until the next. */
void timeline_assign_steps(struct timeline *t, bool until_next);
/* The step of a span of a device's kind in the current window, or NONE. */
int64_t timeline_work_step(const struct timeline *t, const struct event *work);
/* The phase of that step, if it is a server's. */
uint8_t timeline_work_phase(const struct timeline *t, const struct event *work);

/* Adds a `step` span. */
void timeline_add_step(struct timeline *t, uint32_t lane, int64_t start, int64_t end, int64_t number);
/* Makes the span of this index a `step` span. */
void timeline_make_step(struct timeline *t, uint32_t index, int64_t number);
/* The same for a server's step, to which all that is launched from `start` to `end` belongs. */
void timeline_make_served_step(struct timeline *t, uint32_t index, int64_t number, struct step_batch batch,
                               int64_t start, int64_t end);

#endif
