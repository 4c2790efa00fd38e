/* Peers: which ranks do the same work. Ranks are indexes among the job's. */
#ifndef ANALYSIS_PEERS_H
#define ANALYSIS_PEERS_H

#include "model/match.h"

/* A cohort is a pipeline stage; where stages are not known, the ranks that run mostly the same kernels. */
struct cohorts {
    size_t *of_rank; /* NO_COHORT for a rank with no steps */
    VEC(id_vec) members;
};

#define NO_COHORT SIZE_MAX

/* Goes by the kernels in the ranks' summaries. Free the result with cohorts_free. */
struct cohorts cohorts_of(const struct job *job, const struct matching *m);
void cohorts_free(struct cohorts *cohorts);

/* A few ranks to hold this one against: of its cohort, else of the others. `excluded`, by rank, marks those
 * that cannot serve. The caller frees the list, which is empty when none can. */
id_vec peers_of(const struct cohorts *cohorts, size_t rank, const bool *excluded);

#endif
