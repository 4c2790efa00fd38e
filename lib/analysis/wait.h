/* Who kept whom waiting? The caller frees each list. */
#ifndef ANALYSIS_WAIT_H
#define ANALYSIS_WAIT_H

#include "model/match.h"

enum { WAIT_WANTS = WANT_COMM | WANT_COMM_OPS | WANT_STEPS | WANT_TASKS };

/* The waits that a rank's own sub-tasks show. The peer needs no profile. */
wait_list own_waits(const struct rank *rank);
/* A rank's waits in the collectives that were matched. The member with the shortest duration came last, and
 * each other one waited for as long as its own is longer. `last` is what last_arrivals gave. */
wait_list matched_waits(const struct job *job, const struct matching *m, const struct matched_member *last,
                        const struct rank *rank);
/* By meeting, the member that came last. The caller frees the array. */
struct matched_member *last_arrivals(const struct job *job, const struct matching *m);

/* Warns of the collectives that could not be matched, or lack members. */
void warn_of_mismatches(const struct job *job, const struct matching *m);

#endif
