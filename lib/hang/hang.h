/* The verdict on a hang: who waits for whom, and which ranks wait for nobody. docs/hangs.md gives the method.
 *
 * Give each rank's dump to hang_add, in any order, then call hang_judge once. */
#ifndef HANG_HANG_H
#define HANG_HANG_H

#include "base/map.h"

/* No job is as large, and the table of ranks has a row for each number. */
enum { HANG_MAX_RANKS = 1 << 20 };

struct dump;
struct hang;

enum hang_how {
    /* One rank is to blame. */
    HANG_NEVER_CALLED,
    HANG_DEVICE_STOPPED,
    HANG_NO_DUMP,
    HANG_OTHER_CALL,

    /* No rank is. */
    HANG_NETWORK,    /* every member made the same call, and none finished */
    HANG_EVEN_SPLIT, /* the members disagree, and no side is the larger */
    HANG_UNDECIDED,  /* the dumps do not show where the waits end */
};

/* A call of one rank, for people. The texts are numbers in the dumps' names; 0 is unknown. */
struct hang_call {
    uint32_t op, group, description, site;
    int64_t seq; /* its number in the group */
};

struct hang_finding {
    enum hang_how how;
    int64_t rank;  /* -1 if no rank is to blame */
    uint32_t site; /* the rank's own call, as a name; with no rank, the call that the group waits in */

    struct hang_call waited_in; /* what the ranks next to it wait in */
    int64_t waited;             /* for at least this many nanoseconds; -1 if the dumps do not show it */
    int_vec waiting;            /* the ranks that wait for it directly, sorted */
    int_vec sides[2];           /* of an even split, sorted */

    char *text, *advice; /* whole sentences */
};

/* A rank that is blocked, in its oldest unfinished call. */
struct hang_wait {
    int64_t rank;
    struct hang_call call;
    int64_t waits_for; /* the lowest rank that holds the call up; -1 if there is none, or it is unknown */
    int64_t waited;    /* as in a finding */
    bool is_culprit;
};

struct hang_verdict {
    VEC(struct hang_finding) findings; /* by rank, those with none last; empty if the job does not hang */
    VEC(struct hang_wait) waits;       /* by rank */
    VEC(char *) notes;                 /* sentences on what is missing, and what the dumps cannot show */
    int_vec missing;                   /* the ranks with no readable dump, sorted */
    int64_t dumps, ranks;              /* how many were given, and how many the job is known to have */
};

/* `names` is the set in which the dumps' texts are numbered. It is borrowed until hang_free. */
struct hang *hang_new(const struct intern *names);
/* Keeps a small digest of the dump, and no pointer into it. A second dump of a rank is left out, with a note.
 */
void hang_add(struct hang *hang, const struct dump *dump);
/* The caller frees the result with hang_verdict_free. */
struct hang_verdict hang_judge(struct hang *hang);
void hang_free(struct hang *hang);
void hang_verdict_free(struct hang_verdict *verdict);

/* The value of a finding's field `how`, such as "never_called". */
const char *hang_how_name(enum hang_how how);

#endif
