/* How near each of a server's steps comes to the device's peaks. */
#ifndef ANALYSIS_STEP_RATES_H
#define ANALYSIS_STEP_RATES_H

#include "analysis/efficiency.h"

/* The kernels of one operator_use in one step. Both are indexes. */
struct step_use {
    uint32_t step, use;
    int64_t kernels, dur;
};

/* All zero is empty. */
struct step_rates {
    MAP(struct step_use) uses;
};

/* Takes the rank's current window, after efficiency_add. */
void step_rates_add(struct step_rates *rates, const struct efficiency *e, const struct rank *rank);
/* After efficiency_finish: sets `mfu`, `mbu` and `modeled_share` of the rank's steps, and frees `rates`. */
void step_rates_finish(struct step_rates *rates, const struct efficiency *e, struct rank *rank);

#endif
