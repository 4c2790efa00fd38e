/* The verdict: from the ranks' summaries to `finding`, `note` and `job` records. docs/verdict.md gives the
 * method. */
#ifndef VERDICT_VERDICT_H
#define VERDICT_VERDICT_H

#include "analysis/idle.h"

/* No finding costs less than this share of a step. */
#define SMALLEST_SHARE 0.03

/* What is measured of a step; times are nanoseconds. IDLE_BY + a `doing` is the idle time during that. */
enum measure {
    WALL,
    COMPUTING,
    EXPOSED,
    IDLE,
    IDLE_BY,
    AFTER_SYNC = IDLE_BY + DOING_COUNT,
    LONGEST_GAP,
    KERNELS,
    BLOCKING_CALLS,
    MHZ,
    /* The time that a rank needs when nobody keeps it waiting. A rank that waits does so inside
     * communication, so this tells the origin of a delay from its victims, and needs no common clock. */
    OWN,
    MEASURES
};

struct step {
    int64_t number;
    size_t slot; /* the place of its number among the job's */
    double of[MEASURES];
    double excess; /* own time, beyond that of the rank's like */
};

struct kernel_sum {
    uint32_t name, shapes, site;
    float count, total, volume;
};

struct idle_sum {
    uint32_t frame, site;
    enum doing doing;
    double time;
};

struct activity_sum {
    uint32_t name;
    float count, total;
};

struct follows {
    uint32_t from, to; /* places among the rank's activities */
    float count;
};

struct member_rank {
    int64_t rank;
    uint32_t path;
    bool truncated, from_marks, sees_host, has_links;
    size_t recorded_steps; /* before any were set aside */
    VEC(struct step) steps;
    VEC(struct kernel_sum) kernels;
    VEC(struct idle_sum) idle;
    VEC(struct activity_sum) activities;
    VEC(struct follows) follows;
    size_t cohort; /* the same for ranks that run mostly the same kernels */
    bool named;
    double lost;
};

typedef VEC(const struct member_rank *) rank_list;

struct link_sum {
    int64_t rank, src, dst, size_class;
    uint32_t group, transport;
    double count, bytes, pace, exposed;
};

struct collective_sum {
    int64_t rank, members, size;
    uint32_t group, ranks, collective;
    double count, low;
};

/* A finding, or a note. What is not known is NONE, NAN, 0 or NULL. */
struct finding {
    const char *cause;
    bool note;
    int64_t rank, src_rank, dst_rank, step;
    double lost, share;
    uint32_t site, caller; /* the second is the user's frame around a site that is not */
    char *summary, *advice, *dig, *differs;
    struct buf evidence; /* fields, each after a comma */
};

/* All zero is ready for use. */
struct verdict {
    struct intern names;
    MAP(struct member_rank) ranks;
    MAP(bool) slots;   /* by step number */
    MAP(double) waits; /* by peer, whether its number is the job's, rank and step */
    VEC(struct link_sum) links;
    VEC(struct collective_sum) collectives;
    int64_t world_size;
    bool ascend;
    bool in_ticks;    /* marks with no known rate: there are shares, but no times */
    size_t judged;    /* ranks with steps */
    double step_time; /* the mean step of the median rank */
    VEC(struct finding) findings;
};

MUST_CHECK int verdict_add(struct verdict *v, struct record *r);
/* With `details`, also the ranks' tiers and the graphs of the named ranks. Returns false when the input held
 * no summary. */
bool verdict_write(struct verdict *v, bool details, struct buf *out);

/* For the parts of the verdict. */

struct finding *finding_add(struct verdict *v, const char *cause, int64_t rank, double lost);
/* Takes over `summary`. */
struct finding *note_add(struct verdict *v, const char *cause, int64_t rank, char *summary);
/* A time as evidence, and as text. */
void put_time(const struct verdict *v, struct finding *f, const char *key, double time);
struct human time_text(const struct verdict *v, double time);
/* "trace-read PATH | `filters`" for a rank's profile. */
char *dig_command(const struct verdict *v, const struct member_rank *rank, const char *filters);
/* Whether so many slow steps are a habit, and no stall. */
bool is_habit(size_t slow, size_t steps);
const struct step *step_of(const struct member_rank *rank, int64_t number);
double rank_mean(const struct member_rank *rank, enum measure measure);
/* The median over the ranks of that mean. */
double typical(const struct verdict *v, enum measure measure);
/* Sorts the values. Of two middle ones it takes the lower, so that half of them may be faulty. */
double lower_median(double *values, size_t count);

/* In the order in which they run. */
void set_aside_unsound(struct verdict *v);
void form_cohorts(struct verdict *v);
void find_slow_groups(struct verdict *v);
void find_slow_ranks(struct verdict *v);
void find_late_peers(struct verdict *v);
void find_slow_links(struct verdict *v);
void find_job_causes(struct verdict *v);
void note_missing(struct verdict *v);

/* A few sound ranks to hold this one against: of its cohort if there are any. The caller frees the list. */
rank_list peers_of(const struct verdict *v, const struct member_rank *rank);
/* Adds the finding for a named rank, whose steps with an excess over `threshold` were slow. Returns NULL if
 * they show no more than a stall. */
struct finding *explain_rank(struct verdict *v, const struct member_rank *rank, double threshold);
/* Says why a device idles, from a step's measures; those of `peers` (or none) are taken off. */
void explain_idle(struct verdict *v, struct finding *f, const struct member_rank *rank,
                  const rank_list *peers, const double *own, const double *usual);
/* What the rank does and its peers do not, as text; or NULL. With `out`, also the graph of the two. */
char *compare_follows(const struct verdict *v, const struct member_rank *rank, struct buf *out);

#endif
