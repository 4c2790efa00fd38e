/* What the parts of the verdict share. Ranks are indexes among the job's, and times are nanoseconds. */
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
    PYTHON_CALLS,
    GRADIENT_SYNCS,
    COPY_BYTES,
    COPY_TIME,
    PINNED_BYTES,
    PAGEABLE_BYTES,
    GRAPH_TIME,
    VOLUME,
    MHZ,
    MEASURE_COUNT
};

struct measures {
    double of[MEASURE_COUNT];
};

/* The three causes that a finding can give for idling, and the lack of one. */
enum idling { IDLING_FOR_DATA, IDLING_FOR_COPIES, IDLING_FOR_HOST, IDLING_UNEXPLAINED, IDLING_COUNT };

/* All that differs between jobs on a device and on the CPU. The method is the same. */
struct platform {
    double slower;     /* the same work must take this many times as long as on the peers, to be a fault */
    double min_excess; /* the share of a step that a rank's excess must have */
    double min_turn;   /* the same for a turn in computing that no shapes explain */

    const char *kernels, *kind_of_kernels; /* what to call the units of computing, and their kind of span */
    const char *idles;                     /* what is said of a rank that does no work */
    const char *on_slow_computing, *on_dispatch; /* advice */
};

/* Where a rank spends its own time: a line, or with no stacks an operator. */
struct location {
    bool computes;
    enum idle_cause cause; /* if it does not */
    uint32_t site, op;
};

struct location_time {
    struct location location;
    size_t job_step;
    double time;
};

typedef MAP(struct location_time) location_times;

struct judged_rank {
    bool reported;           /* a finding names it already */
    bool judged;             /* it has steps that count */
    struct measures **steps; /* by step; NULL for one that it lacks, or that does not count */
    struct measures mean;
    location_times locations;  /* by step and location; made when first needed */
    id_vec *locations_by_step; /* their indexes; NULL until then */

    double *turns; /* by step: the idle time that a rotating finding explains */

    /* Of a suspect. */
    bool *slow;    /* by step */
    double excess; /* its mean */
    bool in_slow_cohort;
    struct timing fixed; /* its own part, when it is made like its peers; else all zero */
};

/* What fixing a finding changes in the replay. */
enum remedy_kind {
    MAKE_LIKE_PEERS,   /* `ranks` */
    LEVEL_STAGES,      /* `ranks` are the heavy stage */
    EVEN_COMPUTING,    /* among `ranks` and all that are not named */
    EVEN_LOCATIONS,    /* `locations`, likewise */
    LAUNCH_GRAPHS,     /* in the steps that have `models` */
    HASTEN_ABSENTEE,   /* `peer` */
    SHORTEN_TRANSFERS, /* those of `groups`; in a coarse graph, all by the first one's factor */
    REMOVE_IDLING,     /* `idling`, on all ranks */
    REMOVE_LOCATIONS,  /* `locations`, on all ranks */
    REMOVE_TRANSFERS,  /* those of `line` but the last `kept_calls` of each step; all if it is zero */
    REMOVE_BUBBLE,
};

struct faster_group {
    uint32_t group_id;
    double factor;
};

/* The calls of one communication operator from one line. */
struct comm_line {
    uint32_t site, op;
    enum operation operation;
    double calls, bytes, transfer; /* in a mean step of one rank */
};

struct remedy {
    enum remedy_kind kind;
    id_vec findings; /* their indexes */
    id_vec ranks;
    id_vec models; /* by step: a like step that had its graph, or NO_ID */
    VEC(struct faster_group) groups;
    VEC(struct location) locations;
    enum idling idling;
    struct comm_line line;
    double kept_calls;
    bool drops_packing; /* the calls that go need no buffers filled either */
    int64_t peer;
    double transfers; /* those in `groups`, in a step of one rank */
};

/* One of the job's steps, as a server's. */
struct served_step {
    const struct rank_step *row; /* of the rank that computes least; NULL for a step that does not count */
    double usual_length;         /* of its kind; 0 in a job that is no server */
    bool missed_graph;           /* that explains it, so its phase is judged without it */
};

struct phase_sum {
    size_t steps;
    double time;
};

struct inquiry {
    struct verdict *verdict;
    const struct account *whole;
    const struct account *account; /* of the steps being judged: one phase, or the whole */
    struct job *job;
    const struct matching *matching;
    size_t step_count;

    const struct job_graph *graph;
    struct timing base; /* as recorded, but for start-up */
    double step_time;

    struct cohorts cohorts;
    struct judged_rank *ranks;
    bool *excluded; /* by rank: it is named or not judged, so it is no one's peer */
    const struct platform *platform;
    bool computing_rotates;
    VEC(struct remedy) remedies;
    int64_t fixes; /* in the plan so far */

    bool is_server;
    struct served_step *served; /* by step */
    struct phase_sum phases[PHASE_COUNT];
    size_t first_of_phase; /* the findings before it are of the phases that were judged earlier */
};

#define judged_each(rank, inquiry) \
    for (size_t rank = 0; rank < (inquiry)->job->ranks.n; rank++) \
        if ((inquiry)->ranks[rank].judged)

#define served_each(step, inquiry) \
    for (struct served_step *step = (inquiry)->served; step < (inquiry)->served + (inquiry)->step_count; \
         step++) \
        if (step->row)

static inline const struct rank *rank_at(const struct inquiry *q, size_t index)
{
    return &q->job->ranks.v[index];
}

static inline bool is_named(const struct inquiry *q, size_t rank)
{
    return q->ranks[rank].judged && q->excluded[rank];
}

/* With no world size, several ranks are taken to be all. */
static inline bool has_all_ranks(const struct inquiry *q)
{
    int64_t ranks = (int64_t)q->account->counted_ranks;
    return q->matching->world_size ? ranks >= q->matching->world_size : ranks > 1;
}

static inline double min_excess(const struct inquiry *q)
{
    return q->platform->min_excess * q->step_time;
}

static inline double smallest_cost(const struct inquiry *q)
{
    return SMALLEST_SHARE * q->step_time;
}

/* The part of all steps that is being judged. A rank's sums by kernel and by frame are over all of them. */
static inline double part_of_steps(const struct inquiry *q)
{
    return (double)q->account->counted_steps / (double)q->whole->counted_steps;
}

/* findings.c. A pointer to a finding holds until the next one is added. */

struct finding *add_finding(struct inquiry *q, const char *cause, int64_t rank, double lost);
struct finding *add_note(struct inquiry *q, const char *cause, int64_t rank);
void add_time(struct finding *f, const char *name, double time);
void add_number(struct finding *f, const char *name, double value);
/* For the finding that was added last, if its cause or its fix is not known: it gets no gain. */
void promise_nothing(struct inquiry *q);
/* Takes the remedy over, as that of the finding that was added last. */
void add_remedy(struct inquiry *q, struct remedy remedy);

/* Takes a finding out of the list, with its remedy. */
void drop_finding(struct inquiry *q, size_t index);
void finding_free(struct finding *f);

/* phases.c */

typedef void judgement(struct inquiry *q);

void find_phases(struct inquiry *q);
/* Calls `judge` for each phase of a server, with only that phase's steps counted; for another job, once. */
void judge_by_phase(struct inquiry *q, judgement *judge);
/* Gives each finding of a phase its cost in a mean step of the whole server. */
void add_up_phases(struct inquiry *q);
/* How long steps of this one's kind are, in mean steps of its phase. */
double scale_of_step(const struct inquiry *q, size_t job_step);
void cost_by_phase(const struct inquiry *q, const struct replay *with, const struct replay *without,
                   struct phase_costs *costs);

/* missed_graphs.c */

void find_missed_graphs(struct inquiry *q);
/* In each step that has a model, the host takes no longer at any location than it does in that. */
void launch_graphs(struct inquiry *q, const id_vec *models, struct timing *timing);

/* measures.c */

/* Of the steps that count now. What an earlier call measured goes. */
void measure_ranks(struct inquiry *q);
void measures_free(struct inquiry *q);
/* A measure of a step that the rank has, less what a rotating finding explains. */
double unexplained_measure(const struct inquiry *q, size_t rank, size_t job_step, enum measure measure);
/* Sorts the values. Of two middle ones it takes the lower, so that half of them may be faulty. */
double lower_median(double *values, size_t count);
/* The median over the ranks that are not named of each measure's mean. */
struct measures typical_measures(const struct inquiry *q);
/* The rank, not named if possible, whose mean of a measure is nearest to the typical one. */
size_t typical_rank(const struct inquiry *q, enum measure measure);
enum idling idling_of(enum idle_cause cause);
bool is_repeated(size_t slow_steps, size_t steps);

/* locations.c */

/* The time that a rank's host has at a location in a step, and what its peers have there. */
struct location_excess {
    struct location location;
    double own, usual;
};

struct location location_of_label(const struct label *label);
bool same_location(struct location a, struct location b);
double time_at_location(struct inquiry *q, size_t rank, size_t job_step, struct location location);
/* The location where the rank is furthest behind its peers, as a mean over the `job_steps`, a flag for each.
 * `idling` limits the search, unless it is IDLING_COUNT. */
struct location_excess worst_location(struct inquiry *q, size_t rank, const id_vec *peers,
                                      const bool *job_steps, enum idling idling);
/* Whether the excess at a location is more than a rank that is slow throughout would have there. */
bool stands_out(const struct inquiry *q, const struct location_excess *found);
/* The same for one step. Returns whether that location accounts for the `excess`. */
bool is_slow_at_one_location(struct inquiry *q, size_t rank, size_t job_step, double excess,
                             struct location_excess *found);

/* frames.c */

/* The user's deepest frame that holds `excess`, a step, recurs, and that the peers hardly run; or 0. */
uint32_t own_frame(const struct inquiry *q, size_t rank, const id_vec *peers, double excess);
/* The frame of a thread that runs Python beside the job for much of a step, as no thread of the peers does;
 * or 0. `peers` may be empty. */
uint32_t busy_thread(const struct inquiry *q, size_t rank, const id_vec *peers);
enum frame_work work_of_frame(const struct inquiry *q, size_t rank, uint32_t frame);

/* remedies.c */

/* The mean step with the chosen remedies; `chosen` has a flag for each. */
double step_with(struct inquiry *q, const bool *chosen);
/* The timing with the remedies of all findings so far, but those of ranks that have no profile. */
struct timing timing_so_far(struct inquiry *q);
/* The timing with the remedies of all findings in the plan. */
struct timing timing_after_fixes(struct inquiry *q);
/* What one more remedy gains after those. */
double gain_of(struct inquiry *q, const struct remedy *remedy);
void apply_remedy(struct inquiry *q, const struct remedy *remedy, struct timing *timing);
/* Gives the rank its `fixed` times if it has any, and else those of `base`. */
void restore_fixed_rank(const struct inquiry *q, struct timing *timing, size_t rank);
void remedy_free(struct remedy *remedy);

/* The steps of the inquiry, in their order. */

void note_set_aside(struct inquiry *q);
void find_rotations(struct inquiry *q);
void find_suspects(struct inquiry *q);
void name_stragglers(struct inquiry *q);
void cost_rotations(struct inquiry *q);
void note_stalls(struct inquiry *q);
void find_slow_groups(struct inquiry *q);
void find_late_peers(struct inquiry *q);
void find_slow_links(struct inquiry *q);
void find_job_idling(struct inquiry *q);
void find_job_communication(struct inquiry *q);
void check_all_clear(struct inquiry *q);
void make_plan(struct inquiry *q);
void find_opportunities(struct inquiry *q);
void note_limits(struct inquiry *q);
void note_resources(struct inquiry *q);
void make_overview(struct inquiry *q);

/* overview.c */

/* Of the typical rank among those that are not named. */
struct step_parts parts_of_step(const struct inquiry *q);

/* follows.c */

/* The rank's directly-follows graph against its peers'; of a large one, only what differs. */
struct dfg difference_graph(const struct inquiry *q, size_t rank);
/* What only this rank runs again and again, the longest first. The caller frees the list. */
typedef VEC(struct dfg_count) activity_list;
activity_list own_activities(const struct inquiry *q, size_t rank);

#endif
