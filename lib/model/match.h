/* The one matcher: which communication operations of different ranks are the same, and what follows from that
 * for the ranks' clocks and their pipeline stages. A wrong match is worse than none. */
#ifndef MODEL_MATCH_H
#define MODEL_MATCH_H

#include "model/steps.h"

/* Two ranks are neighbours only if this share of the operations of one of them pair up. Less may be chance.
 */
#define MIN_SHARE_PAIRED 0.25
/* The members of a short operation end within this time of each other, on aligned clocks. */
#define END_TOLERANCE INT64_C(100000)

/* One operation of one rank: indexes among the job's `ranks` and the rank's `comm_ops`. */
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

/* A step of the job. Ranks may give it different numbers. It ends with its last work on any rank, and begins
 * where the step before ended; failing that, at the mean start of the ranks' own steps. */
struct job_step {
    int64_t number;       /* on the first rank that has it */
    struct interval time; /* on the job's clock */
    bool continues;       /* it begins where the step before ended */
    bool counted;         /* towards the mean step: most ranks have it, and it is not set aside */
};

typedef VEC(struct job_step) job_step_list;

struct matched_rank {
    uint32_t *meeting_of; /* by operation; NO_ID for one that could not be matched */
    int64_t shift;        /* to add to its times, for the clock of the ranks that it meets */
    int64_t job_shift;    /* the same for the job's clock, on which ranks that never meet start together */
    size_t clock;         /* the same for ranks whose clocks were set by each other */
    int64_t stage;        /* from 0, or NONE */
};

struct matching {
    job_step_list steps;
    struct matched_rank *ranks; /* by index among the job's */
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

/* Sets `job_step` in the steps of all ranks, and returns the job's steps in time order, with their numbers.
 */
job_step_list find_job_steps(struct job *job);
void add_meeting(struct matching *m, const struct matched_member *members, size_t count, bool complete);
/* Whether the profile names no operation, group or number for it, as with RCCL's generic kernels. It may be a
 * collective of any ranks, or a send or a receive. */
bool is_anonymous(const struct job *job, const struct comm_op *op);
/* Whether it has no match yet, and may be a send or a receive. */
bool lacks_partner(const struct job *job, const struct matching *m, struct matched_member member);
void match_collectives(const struct job *job, struct matching *m);
void pair_named_peers(const struct job *job, struct matching *m);
void align_clocks(const struct job *job, struct matching *m);
/* Adds `difference` to the clock of rank `b` and of all that share it, which then share that of `a`. */
void merge_clocks(struct matching *m, size_t a, size_t b, int64_t difference);
void pair_by_ends(const struct job *job, struct matching *m);
void find_stages(const struct job *job, struct matching *m);

#endif
