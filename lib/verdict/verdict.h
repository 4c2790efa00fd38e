/* The verdict: from the ranks' summaries to `finding`, `note` and `job` records. */
#ifndef VERDICT_VERDICT_H
#define VERDICT_VERDICT_H

#include "record/put.h"

/* No finding costs less than this share of a step. */
#define SMALLEST_SHARE 0.03

struct step {
    int64_t number;
    double wall, computing, exposed, idle;
    size_t slot; /* the place of its number among the job's */
};

/* The time that a rank needs for a step when nobody keeps it waiting. A rank that waits does so inside
 * communication, so this tells the origin of a delay from its victims, and needs no common clock. */
static inline double own_time(const struct step *step)
{
    return step->wall - step->exposed;
}

struct member_rank {
    int64_t rank;
    uint32_t path;
    bool truncated;
    VEC(struct step) steps;
};

struct peer_wait {
    double wait;
};

/* A finding, or a note. What is not known is NONE, NAN, 0 or NULL. */
struct finding {
    const char *cause;
    bool note;
    int64_t rank, src_rank, dst_rank, step;
    double lost, share;
    uint32_t site;
    char *summary, *advice, *dig;
    struct buf evidence; /* fields, each after a comma */
};

/* All zero is ready for use. */
struct verdict {
    struct intern names;
    MAP(struct member_rank) ranks;
    MAP(bool) slots;             /* by step number */
    MAP(struct peer_wait) waits; /* by peer, whether its number is the job's, rank and step */
    int64_t world_size;
    double step_time; /* the mean step of the median rank */
    VEC(struct finding) findings;
};

MUST_CHECK int verdict_add(struct verdict *v, struct record *r);
/* Returns false when the input held no summary. */
bool verdict_write(struct verdict *v, struct buf *out);

/* For the parts of the verdict. */

struct finding *finding_add(struct verdict *v, const char *cause, int64_t rank, double lost);
/* Takes over `summary`. */
struct finding *note_add(struct verdict *v, const char *cause, int64_t rank, char *summary);
/* "trace-read PATH | `filters`" for a rank's profile. */
char *dig_command(const struct verdict *v, const struct member_rank *rank, const char *filters);
/* Whether so many slow steps are a habit, and no stall. */
bool is_habit(size_t slow, size_t steps);

void find_late_peers(struct verdict *v);
void note_missing(struct verdict *v);

#endif
