/* Where the job's steps begin and end. A step has the same borders on every rank. */
#ifndef MODEL_BORDERS_H
#define MODEL_BORDERS_H

#include "model/match.h"

/* The last part of the matcher: sets the ranks' `job_shift`, and the times and flags of the job's steps. */
void find_borders(const struct job *job, struct matching *m);

/* A rank that starts late or ends early is idle for a part of the job's first or last step. This makes its
 * own steps hold that time. The job must be finished, and hold WANT_COMM_OPS. */
void stretch_steps_to_job(struct job *job);

#endif
