/* What the parts of the verdict share. Ranks are places among the job's, and times are nanoseconds. */
#ifndef VERDICT_INQUIRY_H
#define VERDICT_INQUIRY_H

#include <math.h>

#include "analysis/what_if.h"
#include "verdict/thresholds.h"
#include "verdict/verdict.h"

/* What is measured of a step. IDLE_BY + a cause is the idle time for that cause. */
enum measure {
    WALL,
    COMPUTING,
    EXPOSED,
    IDLE,
    OWN,
    IDLE_BY,
    AFTER_SYNC = IDLE_BY + IDLE_CAUSE_COUNT,
    LONGEST_GAP,
    KERNELS,
    BLOCKING_CALLS,
    VOLUME,
    MHZ,
    MEASURE_COUNT
};

struct measures {
    double of[MEASURE_COUNT];
};

/* The three causes that a finding can give for idling, and the lack of one. */
enum idling { IDLING_FOR_DATA, IDLING_FOR_COPIES, IDLING_FOR_HOST, IDLING_UNEXPLAINED, IDLING_COUNT };

/* Where the host spends time: a line, or with no stacks an operator. */
struct host_place {
    enum idle_cause cause;
    uint32_t site, op;
};

struct place_time {
    struct host_place place;
    size_t slot;
    double time;
};

typedef MAP(struct place_time) place_times;

struct judged_rank {
    bool judged;             /* it has steps that count */
    struct measures **steps; /* by slot; NULL for one that it lacks, or that does not count */
    struct measures mean;
    place_times places; /* by slot and place; made when first needed */
    bool has_places;

    /* Of a suspect. */
    bool *slow;    /* by slot */
    double excess; /* its mean */
    bool in_slow_cohort;
};

/* What mending a finding changes in the replay. */
enum remedy_kind {
    MAKE_LIKE_PEERS,   /* `ranks` */
    LEVEL_STAGES,      /* `ranks` are the heavy stage */
    EVEN_COMPUTING,    /* among the ranks that are not named */
    EVEN_HOST_PLACE,   /* `place`, likewise */
    HASTEN_ABSENTEE,   /* `peer` */
    SHORTEN_TRANSFERS, /* those of `groups`; in a coarse graph, all by the first one's factor */
    REMOVE_IDLING,     /* `idling`, on all ranks */
    REMOVE_TRANSFERS,
    REMOVE_BUBBLE,
};

struct faster_group {
    uint32_t group_id;
    double factor;
};

struct remedy {
    enum remedy_kind kind;
    id_vec findings; /* their places */
    id_vec ranks;
    VEC(struct faster_group) groups;
    struct host_place place;
    enum idling idling;
    int64_t peer;
    double transfers; /* those in `groups`, in a step of one rank */
};

struct inquiry {
    struct verdict *verdict;
    struct job *job;
    const struct matching *matching;
    size_t slots;

    struct job_graph *graph;
    struct timing base;   /* as recorded, but for start-up */
    struct timing mended; /* the same, with each named rank made like its peers */
    double step_time;

    struct cohorts cohorts;
    struct judged_rank *ranks;
    bool *excluded;      /* by rank: it is named or not judged, so it is no one's peer */
    bool *is_seen_whole; /* by meeting: all of its members are here, and are judged */
    bool on_host;        /* the judged ranks have no device */
    bool computing_rotates;
    VEC(struct remedy) remedies;
};

#define judged_each(rank, inquiry) \
    for (size_t rank = 0; rank < (inquiry)->job->ranks.n; rank++) \
        if ((inquiry)->ranks[rank].judged)

static inline const struct rank *rank_at(const struct inquiry *q, size_t place)
{
    return &q->job->ranks.v[place];
}

static inline bool is_named(const struct inquiry *q, size_t rank)
{
    return q->ranks[rank].judged && q->excluded[rank];
}

static inline double smallest_cost(const struct inquiry *q)
{
    return SMALLEST_SHARE * q->step_time;
}

/* findings.c. A pointer to a finding holds until the next one is added. */

struct finding *add_finding(struct inquiry *q, const char *cause, int64_t rank, double lost);
struct finding *add_note(struct inquiry *q, const char *cause, int64_t rank);
void add_time(struct finding *f, const char *name, double time);
void add_number(struct finding *f, const char *name, double value);
/* Takes the remedy over, as that of the finding that was added last. */
void add_remedy(struct inquiry *q, struct remedy remedy);

/* measures.c */

void measure_ranks(struct inquiry *q);
/* Sorts the values. Of two middle ones it takes the lower, so that half of them may be faulty. */
double lower_median(double *values, size_t count);
/* The median over the ranks that are not named of each measure's mean. */
struct measures typical_measures(const struct inquiry *q);
/* The rank, not named if possible, whose mean of a measure is nearest to the typical one. */
size_t typical_rank(const struct inquiry *q, enum measure measure);
enum idling idling_of(enum idle_cause cause);
bool is_repeated(size_t slow_steps, size_t steps);

/* places.c */

/* The time that a rank's host has at a place in a step, and what its peers have there. */
struct place_excess {
    struct host_place place;
    double own, usual;
};

struct host_place place_of_label(const struct label *label);
bool same_place(struct host_place a, struct host_place b);
double time_at_place(struct inquiry *q, size_t rank, size_t slot, struct host_place place);
/* The place where the rank's host is furthest behind its peers', as a mean over the `slots`, a flag for each.
 * `idling` limits the search, unless it is IDLING_COUNT. */
struct place_excess worst_place(struct inquiry *q, size_t rank, const id_vec *peers, const bool *slots,
                                enum idling idling);
/* The same for one slot. Returns whether that place accounts for the `excess`. */
bool is_slow_at_one_place(struct inquiry *q, size_t rank, size_t slot, double excess,
                          struct place_excess *found);

/* remedies.c */

/* The mean step with the chosen remedies; `chosen` has a flag for each. */
double step_with(struct inquiry *q, const bool *chosen);
/* The timing with the remedies of all findings so far, but those of ranks that have no profile. */
struct timing timing_so_far(struct inquiry *q);
/* What one more remedy gains after those. */
double gain_of(struct inquiry *q, const struct remedy *remedy);
void apply_remedy(struct inquiry *q, const struct remedy *remedy, struct timing *timing);
void remedy_free(struct remedy *remedy);

/* The steps of the inquiry, in their order. */

void set_aside_unsound_ranks(struct verdict *v);
void set_aside_warm_up(struct inquiry *q);
void find_rotations(struct inquiry *q);
void find_suspects(struct inquiry *q);
void name_stragglers(struct inquiry *q);
void cost_rotations(struct inquiry *q);
void note_stalls(struct inquiry *q);
void find_slow_groups(struct inquiry *q);
void find_late_peers(struct inquiry *q);
void find_slow_links(struct inquiry *q);
void find_job_causes(struct inquiry *q);
void make_plan(struct inquiry *q);
void note_limits(struct inquiry *q);
void make_overview(struct inquiry *q);

/* overview.c */

/* Of the typical rank among those that are not named. */
struct step_parts parts_of_step(const struct inquiry *q);

/* whole_job.c */

/* Whether the profiles tell the waiting in most of a rank's communication from its transfers. */
bool can_see_waiting(const struct inquiry *q, size_t rank);

/* follows.c */

/* The rank's directly-follows graph against its peers'; of a large one, only what differs. */
struct dfg difference_graph(const struct inquiry *q, size_t rank);
/* What only this rank runs again and again, the longest first. The caller frees the list. */
typedef VEC(struct dfg_count) activity_list;
activity_list own_activities(const struct inquiry *q, size_t rank);

#endif
