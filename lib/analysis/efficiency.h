/* Is a kernel slow, or only large? A rank's device time by operator, shapes and data type, against the work
 * that those stand for. Texts are numbers among the job's names, and times are nanoseconds. */
#ifndef ANALYSIS_EFFICIENCY_H
#define ANALYSIS_EFFICIENCY_H

#include "model/job.h"
#include "read/peaks.h"

/* And a byte a nanosecond is a GB/s. */
#define FLOPS_A_NS_IN_TFLOPS 1000.0

enum bound { BOUND_UNKNOWN, BOUND_COMPUTE, BOUND_MEMORY };

/* Counts calls by their starts, of which it holds only the latest few thousand. */
struct call_counter {
    int_vec starts;
    int64_t earlier;
};

/* The sum of one of the vendor's measures, each value times its kernel's duration. */
struct pipe_sum {
    uint32_t name;
    double sum;
};

/* All calls of one operator on like inputs; or all of one kernel that has no operator. */
struct operator_use {
    uint32_t op, shapes, dtype;
    bool shapes_are_list;
    enum work_model model;
    enum work_flaw flaw;
    enum precision precision;
    double flops, bytes; /* of one call; NAN when not known */

    struct call_counter calls;
    bool lacks_starts; /* of its calls, so that each kernel counts as one */
    int64_t kernels, dur;
    int64_t dur_in_steps;
    VEC(struct pipe_sum) pipes;
    int64_t dur_with_pipes;

    /* From efficiency_finish on. A real that is not known is NAN. */
    int64_t count;
    uint32_t kernel, site; /* those with the most time */
    int64_t kernel_names, sites;
    double tflops, gbps;
    enum bound bound;
    double of_peak;
    double spare;    /* the share of its time that would go if it ran as well as the best large call */
    double excess;   /* that time, in a mean step */
    double headroom; /* what the step would gain by it; see headroom.h */
};

/* The rank's steps as a whole. */
struct utilization {
    int64_t steps;
    double wall, flops; /* of a mean step */
    double tflops, peak_tflops, of_peak;

    int64_t dur; /* of all operators and kernels, and of these: */
    int64_t no_op, no_model, no_flops;
    int64_t flawed_calls[FLAW_COUNT];
    bool has_shapes;
};

/* The kernels of one signature, which is an operator, its shapes and its operands. */
struct signature {
    uint32_t use; /* its place among the `uses` */
    bool is_one_kernel;
};

struct step_extent {
    int64_t file, number;
    int64_t host_start; /* or NONE */
    struct interval work;
    bool has_work;
};

/* All zero is empty. */
struct efficiency {
    MAP(struct signature) signatures;
    MAP(struct operator_use) uses;
    MAP(int64_t) kernel_times, site_times; /* by the place of a use, and a name */
    MAP(struct step_extent) steps;

    struct peaks peaks;
    struct utilization whole;
};

/* Whether a span is work that the device's own speed decides: no communication, and no copy to or from the
 * host. */
bool uses_device(const struct span *span);

/* Takes any span of the rank, in any order, but for its `pipes`, which are given as text. `file` tells apart
 * the steps of two files that have one number. */
void efficiency_add(struct efficiency *e, struct intern *names, const struct span *span, struct str pipes,
                    int64_t file);
/* Adds all that a rank of a finished job holds. */
void efficiency_add_rank(struct efficiency *e, struct job *job, const struct rank *rank);
/* The use to which a span was added, or NULL. */
struct operator_use *efficiency_use_of(const struct efficiency *e, const struct span *span);

/* Works out all but the headroom. Nothing can be added afterwards. */
void efficiency_finish(struct efficiency *e, const struct intern *names, struct peaks peaks);
void efficiency_free(struct efficiency *e);

/* The floating-point operations of a call, in which a multiply-add is 2; NAN when not known. In flops.c. */
double flops_of(const struct call_work *work);
/* The part of efficiency_finish that holds the uses against the peaks and each other. In roofline.c. */
void place_under_roofline(struct efficiency *e, const struct intern *names);

#endif
