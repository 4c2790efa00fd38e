/* Boils a rank down to its summary. */
#ifndef ANALYSIS_SUMMARIZE_H
#define ANALYSIS_SUMMARIZE_H

#include "analysis/idle.h"
#include "marks/iterations.h"
#include "model/steps.h"

enum { SUMMARY_WANTS = WANT_GRAPH | WANT_TASKS | WANT_CLOCK | WANT_MARKS };

/* Fills in the rank's `summary`, and the sums in its `steps`. A rank with no device work gets its steps from
 * `marks`, its step tables. */
void summarize_rank(struct job *job, struct rank *rank, const struct device_time *time,
                    const struct step_tables *marks);

/* For the parts of the summary. */

void summarize_steps(struct rank *rank, const struct device_time *time);
void summarize_marks(struct rank *rank, const struct step_tables *marks);
void summarize_kernels(struct job *job, struct rank *rank);
void summarize_communication(struct rank *rank, const struct device_time *time);
void summarize_activities(struct rank *rank);

#endif
