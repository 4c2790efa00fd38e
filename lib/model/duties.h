/* What each thread of a rank has to do with the device's work. That may show only in a late window, so it is
 * found from all spans before the first is sliced. */
#ifndef MODEL_DUTIES_H
#define MODEL_DUTIES_H

#include "model/host.h"

struct duties {
    bool holds_steps, launches, waits_for_data;
    bool interrupts; /* it shows garbage collection or the profiler's own work */
    size_t spans;
    size_t issued; /* pieces of work that it handed over */
};

/* All zero is empty. */
struct duty_survey {
    VEC(struct duties) threads; /* as the rank's; whole after duties_finish */
    struct spool *calls, *issues, *launches;
};

/* Each takes spans in any order. */
void duties_add_host_span(struct rank *rank, const struct host_span *span);
void duties_add_work(struct rank *rank, const struct span *work);
/* After the last span. */
void duties_finish(struct rank *rank);

/* Returns -1 if a temporary file failed. */
MUST_CHECK int duties_check(const struct duty_survey *survey);
void duties_free(struct duty_survey *survey);

#endif
