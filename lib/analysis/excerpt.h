/* What the report's timeline shows of a rank: the longest spans of its slowest steps. */
#ifndef ANALYSIS_EXCERPT_H
#define ANALYSIS_EXCERPT_H

#include "model/steps.h"

/* Both point into the rank. Each span comes once. */
struct excerpt {
    VEC(const struct span *) work;
    VEC(const struct host_span *) host;
};

struct excerpt excerpt_of(const struct rank *rank);
void excerpt_free(struct excerpt *excerpt);

#endif
