/* Statistics of durations and counters, grouped by any fields. */
#ifndef ANALYSIS_STATS_H
#define ANALYSIS_STATS_H

#include "base/nest.h"
#include "record/record.h"

/* Times are nanoseconds; quantiles are rounded. */
struct duration_stats {
    int64_t count, total;
    int64_t min, p25, median, p75, p99, max;
};

/* Takes one duration or more, and sorts them. */
struct duration_stats duration_stats_of(double_vec *durations);

/* A group's calls in one step of one rank. */
struct step_sum {
    uint32_t step; /* its number among the run's `steps` */
    int64_t count, total;
};

struct stat_group {
    int64_t rank; /* NONE when the ranks are taken together */
    /* The values of the `by` fields other than the rank, each as JSON and followed by a line feed. */
    struct str values;
    double_vec durations;
    int64_t total, own;
    VEC(struct step_sum) step_sums; /* only with `keeps_steps`; a step may come more than once */
};

struct counter_sample {
    int64_t ts;
    double value;
};

struct counter_series {
    int64_t rank, device;
    uint32_t name; /* among the run's `texts` */
    VEC(struct counter_sample) samples;
};

struct grouping_field {
    struct field_name name;
    bool seen; /* in a record that was grouped */
};

struct grouping {
    VEC(struct grouping_field) by;
    bool all_ranks; /* in one group */
};

bool groups_by(const struct grouping *grouping, enum field field);

/* What a run has of one rank. */
struct extent {
    int64_t start, end;
    int64_t steps;
};

/* The groups of one run. Set the first two in one that is otherwise zero. */
struct stats {
    struct grouping *grouping;
    bool keeps_steps; /* for a comparison: sums for each step, and neither own times nor counters */

    struct intern texts;
    MAP(struct stat_group) groups; /* by rank and the number of its values among `texts` */
    MAP(struct counter_series) counters;
    MAP(nest) threads;          /* every host span, chosen or not; an item is a group's index, or NO_ID */
    struct intern steps;        /* pairs of rank and step */
    MAP(struct extent) extents; /* by rank */
    struct buf scratch;
};

/* Adds a span, event, path record or counter to its group. Fails at a faulty record. */
MUST_CHECK int stats_add(struct stats *s, struct record *r);

/* Takes a record that is in no group. A host span still takes from the own time of the one around it. */
MUST_CHECK int stats_pass_over(struct stats *s, struct record *r);

/* Notes that the time and the step of a record in no group are part of the run, so that a step in which a
 * group has no call counts too. Fails at a faulty record. */
MUST_CHECK int stats_extend(struct stats *s, struct record *r);

struct group_stat {
    const struct stat_group *group;
    struct duration_stats durations;
    int64_t whole; /* what its share is of: the total of its rank, or of all when grouped by rank */
};

struct counter_stat {
    int64_t rank, device, count;
    struct str name;
    double min, max, mean; /* the mean is over time: a sample holds until the next */
};

struct stat_table {
    VEC(struct group_stat) groups; /* longest first */
    VEC(struct counter_stat) counters;
};

/* Call it once, after the last record. The table borrows from `s`; free it with stat_table_free. */
struct stat_table stats_finish(struct stats *s);
void stat_table_free(struct stat_table *table);

#endif
