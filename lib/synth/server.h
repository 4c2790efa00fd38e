/* A simulated inference server: one tensor-parallel group that runs prefills among decodes. A decode replays
 * a graph, and a prefill launches each kernel. The host prepares a step while the device runs the one before.
 */
#ifndef SYNTH_SERVER_H
#define SYNTH_SERVER_H

#include "synth/profile.h"

/* Appends when the last rank's device ended each step. The first step starts at 0. */
void synth_server_step_ends(const struct model *model, int_vec *ends);

/* Writes the rank as PyTorch's profiler does under vLLM. It needs no `run` and no `acts`. Returns 0, or -1
 * with failure() set. */
MUST_CHECK int synth_write_server(const struct synth_rank *r);

#endif
