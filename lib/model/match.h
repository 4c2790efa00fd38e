/* The one matcher: which communication operations of different ranks are the same, and what follows from that
 * for the ranks' clocks and their pipeline stages. A wrong match is worse than none. */
#ifndef MODEL_MATCH_H
#define MODEL_MATCH_H

#include "model/steps.h"

/* One operation of one rank: places among the job's `ranks` and the rank's `comm_ops`. */
struct matched_member {
    uint32_t rank, op;
};

typedef VEC(struct matched_member) member_list;

/* A collective with its profiled members, or a send with its receive. It may have a single member. */
struct meeting {
    uint32_t first, count; /* among `members` */
    bool complete;         /* all of its members are known to be here */
};

/* What could not be matched. */
struct mismatches {
    size_t uneven_steps;                /* of a group, whose members' counts or operations differ */
    size_t overfull_groups;             /* steps of a group that more ranks claim than it has members */
    size_t collectives, point_to_point; /* operations */
    size_t incomplete;                  /* matched, but members have no profile */
};

struct matched_rank {
    uint32_t *meeting_of; /* by operation; NO_ID for one that could not be matched */
    int64_t shift;        /* to add to its times, for the job's clock */
    size_t clock;         /* the same for ranks whose clocks were set by each other */
    int64_t stage;        /* from 0, or NONE */
};

struct matching {
    slot_list slots;
    struct matched_rank *ranks; /* by place among the job's */
    size_t rank_count;
    VEC(struct meeting) meetings;
    member_list members;
    struct mismatches mismatches;
    int64_t world_size; /* 0 when no profile gives it */
    int64_t stage_count;
};

/* Matches the steps and the operations of a finished job, which must hold WANT_COMM_OPS. */
struct matching match_job(struct job *job);
void matching_free(struct matching *m);

#define meeting_each(member, matching, meeting) \
    for (const struct matched_member *member = (matching)->members.v + (meeting)->first; \
         member < (matching)->members.v + (meeting)->first + (meeting)->count; member++)

static inline const struct comm_op *op_of(const struct job *job, const struct matched_member *member)
{
    return &job->ranks.v[member->rank].comm_ops.v[member->op];
}

/* The member with the shortest duration. All end together, so it came last, and did not wait. */
const struct matched_member *last_to_arrive(const struct job *job, const struct matching *m,
                                            const struct meeting *meeting);
/* Whether no member can end before all have arrived. */
bool holds_all_members(enum operation operation);

/* For the parts of the matcher, in the order in which they run. */

void add_meeting(struct matching *m, const struct matched_member *members, size_t count, bool complete);
void match_collectives(const struct job *job, struct matching *m);
void pair_named_peers(const struct job *job, struct matching *m);
void align_clocks(const struct job *job, struct matching *m);
void pair_by_ends(const struct job *job, struct matching *m);
void find_stages(const struct job *job, struct matching *m);

#endif
