/* Where the step's time goes: its parts, its kernels by class and phase, the MFU and the critical path. */
#ifndef WRITE_STEP_TEXT_H
#define WRITE_STEP_TEXT_H

#include "record/record.h"
#include "write/document.h"

/* Sums over the ranks' `utilization` records. */
struct utilization_sums {
    size_t ranks, ranks_with_mfu;
    double mfu, tflops;
    double kernel_time, uncounted_time;
};

/* Takes a `utilization` record. */
void utilization_add(struct utilization_sums *sums, struct record *r);
/* The mean of the ranks; NAN unless it is known for all. */
double utilization_mfu(const struct utilization_sums *sums);
/* A note with the MFU, or with why it is not known. There is none without kernels. */
void utilization_describe(const struct utilization_sums *sums, document *d);

/* All zero is empty. */
struct step_text {
    document parts, path;
    struct buf classes, phases;
    struct utilization_sums utilization;
    bool has_many_ranks;
    bool is_serving; /* then the table of its steps has the phases and the MFU */
};

/* Takes a `job`, `kernel_time`, `utilization`, `serving` or `path_part` record, and ignores others. */
void step_text_add(struct step_text *step, struct record *r);
/* With at most `path_rows` for each grouping of the path. */
void step_text_describe(struct step_text *step, size_t path_rows, document *d);

#endif
