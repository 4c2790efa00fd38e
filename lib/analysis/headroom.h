/* What a rank's step would gain if an operator lost its spare time. Time off the critical path gains nothing,
 * and a shorter kernel may only make the device wait longer for its host, so the gain comes from a replay.
 *
 * The rank is replayed alone, and its communication keeps its length, as it would if all ranks gained alike.
 * The replay of its first steps gives the share of each operator's spare time that reaches the end of a step.
 */
#ifndef ANALYSIS_HEADROOM_H
#define ANALYSIS_HEADROOM_H

#include "analysis/efficiency.h"

/* Copies what the replay needs of the rank's current window into `head`, which began all zero. That is only
 * the rank's first steps, so that a long profile costs no more than a short one. The job holds WANT_GRAPH. */
void headroom_keep(struct rank *head, const struct rank *rank);

/* Sets `headroom` in the uses of a finished `e` whose `spare` is known, and frees `head`. */
void find_headroom(struct efficiency *e, struct job *job, const struct rank *rank, struct rank *head);

#endif
