/* The training script of a simulated rank: what it does in a step, and how long each act takes by itself. */
#ifndef SYNTH_PROGRAM_H
#define SYNTH_PROGRAM_H

#include "synth/act.h"

/* What a rank carries from step to step. All zero is its start. */
struct program_state {
    /* Layers that a fault adds have noise of their own, so that all else keeps the noise that it had. */
    int64_t draws, added_draws;
    int64_t autograd_ids;
    int32_t tensor_sequence, data_sequence, pipeline_sequence, earlier_pair_sequence, later_pair_sequence;
};

/* Appends the acts of one step, which counts from 0. They have lengths, but no times and no waits yet. */
void synth_program_step(const struct model *model, int64_t rank, int64_t step, struct program_state *state,
                        act_list *acts);

#endif
