/* What the names of Ascend's profiler mean. */
#ifndef READ_ASCEND_NAMES_H
#define READ_ASCEND_NAMES_H

#include "read/name_rule.h"

/* These give an `enum role` and an `enum direction`, for the names that PyTorch's tables do not cover. The
 * directions are also for the operator that made a copy. */
extern const struct name_rule ascend_roles[], ascend_directions[];

/* The parts of "hcom_allReduce__586_7_1". */
struct operator_name {
    struct str family; /* "hcom_allReduce" */
    struct str group;  /* "586": the last digits of a hash of the group's name, so the same on all members */
    int64_t index;     /* 7: how many operators the group ran before, in this profile */
    int64_t iteration; /* 1 */
};

/* False for a name of another form. The parts point into `name`. */
bool operator_name_parse(struct str name, struct operator_name *parts);
/* The `seq` of the operator, when `replays` of the same name and group came before. */
int64_t operator_seq(const struct operator_name *parts, int64_t replays);
/* Whether a group's name is just its index among those of one rank, and so differs between its members. */
bool group_is_numbered(struct str group);

#endif
