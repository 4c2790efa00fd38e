/* Statistics, and their changes between two runs, as records. */
#ifndef WRITE_STAT_RECORDS_H
#define WRITE_STAT_RECORDS_H

#include "analysis/changes.h"
#include "record/put.h"

/* The fields from `count` to `max` of a `stat` record. Its share is its total over `whole`. */
void put_durations(struct buf *out, const struct duration_stats *durations, int64_t own, int64_t whole);

/* The first `max_count` as `stat` records: the groups, then the counters. */
void stats_write(const struct stat_table *table, const struct grouping *grouping, size_t max_count,
                 struct buf *out);

/* The first `max_count` as `change` records. */
void changes_write(const change_list *changes, const struct grouping *grouping, size_t max_count,
                   struct buf *out);

#endif
