/* What Ascend's two formats share. */
#ifndef SYNTH_ASCEND_H
#define SYNTH_ASCEND_H

#include "synth/profile.h"

enum { ASCEND_COMPUTE_STREAM = 2, MAX_SUBTASKS = 2 * MAX_PLANES };

/* A part of a communication operator: a wait for a peer, or a transfer with it. */
struct synth_subtask {
    bool is_transfer;
    const char *name;
    int64_t plane, ts, dur, size;
    int64_t src, dst; /* indexes in the group */
};

/* Fills `tasks`, which has room for MAX_SUBTASKS, and returns how many there are. */
size_t synth_subtasks(const struct synth_rank *r, const struct act *act, struct synth_subtask *tasks);

/* The host's calls for an act. Kernels and communication go through the task queue to a second thread, which
 * launches them; copies and synchronizations are called at once. */
struct ascend_calls {
    bool queued;
    int64_t enqueue_ts, dequeue_ts, queue_dur;
    int64_t launch_tid, launch_ts, launch_dur;
    const char *direct_call; /* the name of a call that is not queued */
};

struct ascend_calls synth_ascend_calls(const struct synth_rank *r, const struct act *act);

/* Writes the rank's profiler_info and profiler_metadata. Returns 0, or -1 with failure() set. */
MUST_CHECK int synth_ascend_metadata(const struct synth_rank *r);

#endif
