/* Runs the ranks' programs against each other. A host runs ahead of its device's streams, and communication
 * ends one transfer after its last member has come, so waits spread as they do in a real job. */
#ifndef SYNTH_RUN_H
#define SYNTH_RUN_H

#include "synth/act.h"

struct synth_run {
    VEC(act_list) acts; /* by rank */
    int_vec arrivals;   /* when the members of each all-reduce came, on one clock for all ranks */
    int_vec step_ends;  /* when the last rank ended each step; the first step starts at 0 */
};

/* The same seed gives the same noise whatever the faults and scales, so two runs differ by those alone.
 * The caller frees the result with synth_run_free. */
struct synth_run synth_simulate(const struct model *model);
void synth_run_free(struct synth_run *run);

/* The length of all steps together. It holds one step at a time. */
int64_t synth_total_time(const struct model *model);

#endif
