/* The one place where a rank's device work is summed. The summary's kernels, the table of statistics, the
 * activities and the efficiency all take their counts and times from these rows. */
#ifndef ANALYSIS_KERNELS_H
#define ANALYSIS_KERNELS_H

#include "analysis/quantiles.h"
#include "analysis/stats.h"
#include "model/steps.h"

struct call_sum {
    int64_t count, total;
};

/* All work that agrees in the members up to `phase`. */
struct kernel_row {
    uint32_t name; /* without the numbers that make it unique */
    uint32_t op, shapes, operands, site;
    uint8_t kind, role, direction, work_class, phase;

    struct call_sum all, in_steps; /* the second has the work that starts inside a step */
    double volume; /* of one call: the elements of all its inputs, and the scores of packed attention */
    double largest_input; /* its elements; 0 without shapes */
    int64_t max_seqlen;   /* of a packed batch, else 0 */
    uint32_t stat;        /* its index among the table's `stats`, or NO_ID */
    uint32_t flags;       /* of its key */
};

/* All computing or communication of one name. */
struct kernel_stat {
    uint32_t name;
    uint8_t kind;
    int64_t total;
};

/* Each is an index from 1, or 0 while there is none. */
struct kernel_name {
    uint32_t first_row, compute_stat, comm_stat;
};

struct kernel_table {
    VEC(struct kernel_row) rows; /* in the order in which they first ran */
    VEC(struct kernel_stat) stats;
    struct quantiles durations; /* a set for each of those */

    /* Many names have one row, which then needs no hashing. */
    VEC(struct kernel_name) by_name;
    MAP(uint32_t) later_rows; /* indexes from 1, by key */
    struct span_rules rules;
};

/* Makes a pass over a loaded rank, and fills a table that is all zero; its `stats` only `with_stats`. It also
 * counts the kernels, their volume and the blocking copies into the rank's steps. Returns -1 if a temporary
 * file failed, which cannot be without `with_stats`. */
int sum_kernels(struct kernel_table *table, struct job *job, struct rank *rank, bool with_stats);
void kernel_table_free(struct kernel_table *table);
struct duration_stats durations_of_stat(const struct kernel_table *table, const struct kernel_stat *stat);

/* All that is needed to find a span's row after the span is gone. */
struct row_key {
    uint32_t name, flags, op, site, shapes, operands;
};

struct row_key row_key_of(const struct span *work);
/* NULL if there is none. */
const struct kernel_row *find_row(const struct kernel_table *table, const struct row_key *key);

/* Chooses the names that the rank's summary and graph keep, and fills in the summary's `kernels`. It adds to
 * the job's names. */
void keep_main_kernels(const struct kernel_table *table, struct job *job, struct rank *rank);
/* Both of those, for a caller who needs no table. */
void summarize_kernels(struct job *job, struct rank *rank);

/* Whether two sums with these `shapes` did the same work for each call. That is not known of a packed batch,
 * whose other lengths are not recorded, nor of the bare "*" in summaries of older releases. */
bool shapes_tell_work(struct str shapes);

#endif
