/* The first kernels of a rank's steps in their order, for the rules that look for patterns.
 *
 * The rules run in the order of their table, and each claims the kernels that it has found, so that no kernel
 * belongs to two of them. What holds for a row's kernels here is taken to hold for the whole row. */
#ifndef ADVICE_SEQUENCE_H
#define ADVICE_SEQUENCE_H

#include "analysis/kernels.h"
#include "read/traits.h"

struct proposal;

struct sampled_kernel {
    struct row_key key;
    uint32_t module;
    uint32_t stretch; /* the same for the kernels of one stream and one step */
    int64_t ts, dur, op_ts;
    bool in_graph;

    /* From sequence_finish on. */
    const struct kernel_row *row;
    unsigned traits;
    bool is_claimed;
};

/* All zero is empty. */
struct sequence {
    VEC(struct sampled_kernel) kernels; /* from sequence_finish on, by stretch and then by time */
    MAP(uint32_t) stretches;

    const struct kernel_table *table;
    struct call_sum *row_sums; /* by row: its kernels here */
    unsigned *row_traits;      /* by row, for all rows that compute */
    double time;               /* of all kernels here */
};

/* The kernels from `first` up to, but without, `end`. */
struct kernel_run {
    struct sampled_kernel *first, *end;
};

void sequence_add(struct sequence *s, const struct rank *rank);
void sequence_finish(struct sequence *s, const struct job *job, const struct kernel_table *table);
void sequence_free(struct sequence *s);

/* Whether two kernels ran on one stream, in one phase of one step. */
bool run_together(const struct sampled_kernel *a, const struct sampled_kernel *b);
double run_time(struct kernel_run run);

/* Claims the kernel, and saves these shares of its time and of its launch. */
void claim_kernel(const struct sequence *s, struct proposal *p, struct sampled_kernel *kernel, double time,
                  double launch);

#endif
