/* Statistics of durations and counters, by any fields, and the comparison of two runs. */
#ifndef ANALYSIS_STATS_H
#define ANALYSIS_STATS_H

#include "analysis/job.h"
#include "base/nest.h"

struct stat_group {
    int64_t rank, total, own;
    uint32_t fields;      /* among `texts`: the group's fields as JSON, each after a comma */
    double_vec values[2]; /* of this run, and of the one that it is held against */
};

struct counter_series {
    int64_t rank, device;
    uint32_t name;
    VEC(struct clock_sample) samples;
};

/* Set the first two in one that is otherwise zero. */
struct stats {
    VEC(struct field_name) by;
    bool all_ranks; /* in one group */
    struct intern texts;
    MAP(struct stat_group) groups;
    MAP(struct counter_series) counters;
    MAP(nest) threads; /* every host span, chosen or not; an item is a group, or NO_ID */
    struct buf key;
};

/* `run` is 0, or 1 for the run to compare against. A span that is not `chosen` still takes from its parent's
 * own time. */
MUST_CHECK int stats_add(struct stats *s, struct record *r, bool chosen, size_t run);
/* Each writes at most `most` records, and returns how many there were. */
size_t stats_write(struct stats *s, size_t most, struct buf *out);
size_t changes_write(struct stats *s, size_t most, struct buf *out);

/* The fields from `count` to `max` of a `stat` record. It sorts the durations. */
void put_durations(struct buf *out, double_vec *durations, int64_t total, int64_t own, int64_t whole);

#endif
