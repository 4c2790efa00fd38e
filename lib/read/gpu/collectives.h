/* The calls of NCCL and RCCL, and what they tell about the kernels that they launch. */
#ifndef READ_GPU_COLLECTIVES_H
#define READ_GPU_COLLECTIVES_H

#include "read/members.h"
#include "timeline/timeline.h"

/* The arguments that NCCL attaches to its ranges. Those that are not known are NONE. */
struct payload {
    int64_t communicator;     /* the bits of a hash that is the same on all members */
    int64_t size;             /* bytes; of a gather or a scatter, one member's part */
    int64_t peer;             /* within the communicator */
    int64_t rank, rank_count; /* when a communicator is made */
    int64_t key;              /* of a split: what sorts the members of the new communicator */
};

extern const struct payload no_payload;

struct library_call {
    uint32_t event; /* the index of its span */
    struct payload payload;
};

typedef VEC(struct library_call) library_calls;

struct communicator {
    int64_t rank_count;
    MAP(int64_t) members; /* the job's ranks by the communicator's, as far as the file has them */
};

/* By the hash. All zero is empty. */
typedef MAP(struct communicator) communicator_map;

/* Adds the timeline's last span, if it is a call of the library, and returns whether it is. `payload` may be
 * NULL. */
bool note_library_call(library_calls *calls, const struct timeline *t, const struct payload *payload);

/* Notes the communicators that the process of this rank was seen to join. */
void communicators_add(communicator_map *communicators, const library_calls *calls, int64_t rank);
/* Gives the communicators that the calls use the members that were found for them, unless their stated size
 * contradicts that. */
void communicators_complete(communicator_map *communicators, const library_calls *calls,
                            const member_map *members);
void communicators_free(communicator_map *communicators);

/* Gives the `comm` spans of a linked timeline their operation, where they have none, and their group, size
 * and peer. Sorts the calls. */
void explain_library_calls(struct timeline *t, library_calls *calls, const communicator_map *communicators);

#endif
