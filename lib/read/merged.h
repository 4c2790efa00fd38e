/* Which ranks a file's timeline holds. As a rule it is one, but tools merge the traces of several. */
#ifndef READ_MERGED_H
#define READ_MERGED_H

#include "read/format.h"

struct merged {
    int_vec ranks;      /* ascending; never empty */
    int_vec lane_ranks; /* by lane; empty when there is one rank */
    bool *chosen;
};

/* Goes by the ranks that the lanes name, else by the processes that have device work. */
struct merged merged_ranks(const struct timeline *t, const struct profile *p);
/* By lane, whether it is the rank's; NULL when all are. It holds until the next call. */
const bool *merged_lanes(struct merged *merged, int64_t rank);
void merged_free(struct merged *merged);

#endif
