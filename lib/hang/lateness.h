/* The straggler of a job that lags, from its dumps. docs/hangs.md gives the method.
 *
 * Give each rank's dump to lateness_add, then call lateness_judge once. */
#ifndef HANG_LATENESS_H
#define HANG_LATENESS_H

#include "hang/dump.h"

struct lateness;

/* A rank that comes last to one call again and again, and did not wait elsewhere. Times are ns. */
struct late_rank {
    int64_t rank;
    uint32_t group, operation, site; /* of the call that it is most late for */
    int64_t calls;                   /* how often its dump has that call */
    double wait;                     /* of its peers, in one such call */
    double weight;                   /* of that call, against others that it is late for */
    double lost, step;               /* its lateness in a step, and the length of one */
    bool is_bound; /* only its delay on the host was seen, of which queued work may hide a part */
};

struct lateness_verdict {
    VEC(struct late_rank) ranks; /* the costliest first; the caller frees it */
    bool compared;               /* some recurring call is in the dumps of two ranks */
    bool by_host;                /* some were compared without the device's times */
};

struct lateness *lateness_new(void);
/* Keeps a few kilobytes of the dump at most. */
void lateness_add(struct lateness *lateness, const struct dump *dump, const struct intern *names);
/* `has_all` says that no rank is known to lack a dump. */
struct lateness_verdict lateness_judge(struct lateness *lateness, bool has_all);
void lateness_free(struct lateness *lateness);

#endif
