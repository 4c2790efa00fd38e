/* Who belongs to which communicator, told by who uses it. A recording that begins after start-up does not
 * show the communicators being made, but their members all name them by the same hash. */
#ifndef READ_MEMBERS_H
#define READ_MEMBERS_H

#include "base/buf.h"
#include "base/map.h"

struct membership {
    int64_t communicator;
    int64_t rank;  /* in the job */
    int64_t order; /* what sorts it among the members, or NONE */
};

/* Of one file or of several. All zero is empty. */
struct memberships {
    VEC(struct membership) list;
    int64_t min_world_size; /* the job is known to have at least so many ranks */
};

/* The job's ranks in the order of the communicator's, by its hash. All zero is empty. */
typedef MAP(int_vec) member_map;

/* Adds those of `from`, with `offset` added to their ranks. */
void memberships_add(struct memberships *to, const struct memberships *from, int64_t offset);

/* Empty if a rank of the job is seen to be missing, since it may belong to any of them. Sorts the list. */
member_map members_find(struct memberships *all);
void members_free(member_map *members);

/* The members of the communicators in `wanted`, as a text that is never empty. The caller frees it. */
char *members_format(const member_map *members, const struct memberships *wanted);
member_map members_parse(struct str text);

#endif
