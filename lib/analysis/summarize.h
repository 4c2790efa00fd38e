/* Boils a rank down to its summary. */
#ifndef ANALYSIS_SUMMARIZE_H
#define ANALYSIS_SUMMARIZE_H

#include "analysis/idle.h"
#include "marks/iterations.h"
#include "model/steps.h"

enum { SUMMARY_WANTS = WANT_GRAPH | WANT_TASKS | WANT_CLOCK | WANT_MARKS };

/* Gives a rank with no device work its steps, from its step tables. This comes first. */
void summarize_marks(struct rank *rank, const struct step_tables *marks);
/* Chooses the kernels that keep their own names. This comes next. */
void summarize_names(struct job *job, struct rank *rank);
/* Fills in the sums in the rank's `summary` and in its `steps`. It adds to the job's names. */
void summarize_sums(struct job *job, struct rank *rank, const struct device_time *time);
/* Fills in the summary's graph. Of the steps it reads only where they lie. Of the job it changes only the
 * palette, and reads no names unless there are `rules`. So it can run beside the sums. */
void summarize_graph(struct job *job, struct rank *rank);

/* The parts of the sums. */

void summarize_steps(struct rank *rank, const struct device_time *time);
void summarize_kernels(struct job *job, struct rank *rank);
void summarize_communication(struct rank *rank, const struct device_time *time);
void summarize_activities(struct rank *rank);

#endif
