/* From the rows that a rule speaks of to the labels that a replay knows. */
#ifndef ADVICE_SAVINGS_H
#define ADVICE_SAVINGS_H

#include "advice/advice.h"

/* The time under each label of a rank's graph, in all steps. The caller frees it. */
double *label_totals(const struct job *job, const struct rank_graph *graph);

/* The proposal in the form that a summary keeps. It adds to the job's names. */
struct opportunity opportunity_of(const char *cause, const struct proposal *p, const struct advice_input *in,
                                  const double *label_totals);

#endif
