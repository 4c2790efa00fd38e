/* What the planted faults cost, found by simulating again with the same noise and without the warm-up. */
#ifndef SYNTH_TRUTH_H
#define SYNTH_TRUTH_H

#include "synth/model.h"

/* Times are nanoseconds in a mean step. */
struct fault_cost {
    int64_t lost; /* the step with only this fault, minus the step with none */
    double share; /* that, as a share of the step with only this fault */
    int64_t gain; /* the step with all faults, minus the step with all but this one */
};

/* Returns a cost for each of the model's faults, in their order. The caller frees it. */
struct fault_cost *synth_fault_costs(const struct model *model);

#endif
