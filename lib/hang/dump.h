/* One rank's dump of the flight recorder, filled from its records: a `source`, then each `dump_group`,
 * `dump_status` and `dump_call`. Names are numbers in a set that all ranks share, where 0 is none. Integers
 * that are not known are NONE. */
#ifndef HANG_DUMP_H
#define HANG_DUMP_H

#include "record/record.h"

/* The `format` of a dump's `source` record. */
#define DUMP_FORMAT "flight-recorder"

/* What the watchdog saw of a call on the device. A backend with no device leaves it at CALL_SCHEDULED. */
enum call_state { CALL_SCHEDULED, CALL_STARTED, CALL_COMPLETED };

enum call_direction { CALL_COLLECTIVE, CALL_SEND, CALL_RECEIVE };

/* One entry of the ring. */
struct dump_call {
    int64_t index;       /* among all calls that the rank ever recorded, from 0; above 0 in a wrapped ring */
    uint32_t group;      /* its name, which is the same on all members */
    uint32_t group_desc; /* such as default_pg or TENSOR_MODEL_PARALLEL_GROUP */
    int64_t local_group; /* the group's number on this rank alone */

    /* The group's counts of collectives and of sends and receives on this rank, this call included. */
    int64_t seq, p2p_seq;
    bool is_p2p; /* it counts in `p2p_seq`; so may the entry that closes a batch, which has no direction */
    enum call_direction direction;
    int64_t self, peer; /* of a send or receive, as the call's name gives them: counted within the group */

    uint32_t backend;   /* nccl, gloo */
    uint32_t operation; /* all_reduce, send, recv, coalesced: with neither backend nor peers */
    uint32_t input_sizes, output_sizes;   /* as JSON, such as [[2048,1,5120]] */
    uint32_t input_dtypes, output_dtypes; /* as JSON, such as ["Float"] */
    uint32_t site;                        /* the user's line, "path(line): function" */
    uint32_t thread;

    int64_t created;            /* ns since 1970, on the host's clock */
    int64_t started, completed; /* likewise: when the watchdog noticed */
    int64_t duration;           /* ns on the device, where timing was on */
    int64_t timeout;            /* ns */
    enum call_state state;
    bool retired; /* the backend is done with it, which includes a timeout */
};

/* A group whose members the dump lists. A backend may list none, or list them under an empty name. */
struct dump_group {
    uint32_t name, desc;
    uint32_t ranks; /* as text, such as 0,4,8, for parse_ints; never empty */
};

/* A group's counters. Each is a `seq` or a `p2p_seq`, or -1 before the first call. */
struct dump_status {
    int64_t local_group;
    uint32_t group; /* its name, where a call in the ring tells it; else 0 */
    int64_t enqueued, started, completed;
};

/* The caller owns it, and it is refilled for each rank. All zero is ready for use. */
struct dump {
    int64_t rank;
    int64_t epoch;
    uint32_t path;
    uint32_t
        problem; /* why the file could not be read, else 0. Such a rank left a dump, of unknown content */

    VEC(struct dump_call) calls; /* oldest first */
    VEC(struct dump_group) groups;
    VEC(struct dump_status) statuses;
};

/* Whether it is the `source` record of a dump, read or not. The rank before it is then whole. */
bool dump_begins(const struct record *r);
/* Empties the dump at such a record, adds a record of the three types to it, and ignores any other. */
MUST_CHECK int dump_take(struct dump *dump, struct record *r, struct intern *names);
void dump_free(struct dump *dump);

#endif
