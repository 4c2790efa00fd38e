/* Is a kernel slow, or only large? A rank's device time by operator, shapes and data type, against the work
 * that those stand for. Texts are numbers among the job's names, and times are nanoseconds. */
#ifndef ANALYSIS_EFFICIENCY_H
#define ANALYSIS_EFFICIENCY_H

#include "analysis/kernels.h"
#include "read/peaks.h"

/* And a byte a nanosecond is a GB/s. */
#define FLOPS_A_NS_IN_TFLOPS 1000.0
/* A shorter call is mostly its start and its end, and says little of what the device can do. */
#define LARGE_CALL 20000.0
/* No kernel is shorter, however little it has to do. */
#define SHORTEST_KERNEL 2000.0
/* In bytes. A call that moves less may run from a cache, at a rate that larger ones cannot have. */
#define LARGEST_CACHE 256e6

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

/* All calls of one operator on the same inputs; or all of one kernel that has no operator; or all bare
 * kernels. */
struct operator_use {
    uint32_t op, shapes, dtype;
    bool shapes_are_list;
    bool is_of_bare_kernels;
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
    bool rounds_fp32; /* it is in fp32, and any of its kernels does: the longest may only change the layout */
    double tflops, gbps;
    enum bound bound;
    double of_peak;
    double spare;    /* the share of its time that would go if it ran as well as the best large call */
    double excess;   /* that time, in a mean step */
    double headroom; /* what the step would gain by it; see headroom.h */
};

/* A kernel of which only the name is known. There may be millions, and none has a rate, so they share a use.
 */
struct bare_kernel {
    uint32_t name, site;
    int64_t sites, count, dur;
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
    uint32_t use; /* its index among the `uses` */
    bool is_one_kernel;
};

/* All zero is empty. */
struct efficiency {
    MAP(struct signature) signatures;
    MAP(struct operator_use) uses;
    MAP(int64_t) kernel_times, site_times; /* by the index of a use, and a name */
    VEC(struct bare_kernel) bare_kernels;  /* from efficiency_finish on, the longest first */

    struct peaks peaks;
    struct utilization whole;
};

/* Notes the calls and the vendor's measures in the rank's current window. It adds to the job's names. */
void efficiency_add(struct efficiency *e, struct job *job, const struct rank *rank);
/* The use to which a span was added, or NULL. */
struct operator_use *efficiency_use_of(const struct efficiency *e, const struct span *span);
/* Takes the times from `kernels` and the rank's steps, and works out all but the headroom. */
void efficiency_finish(struct efficiency *e, const struct job *job, const struct rank *rank,
                       const struct kernel_table *kernels, struct peaks peaks);
/* What the kernel's use would be, if it had one of its own. */
struct operator_use efficiency_bare_use(const struct efficiency *e, const struct bare_kernel *kernel);
void efficiency_free(struct efficiency *e);

/* The floating-point operations of a call, in which a multiply-add is 2; NAN when not known. In flops.c. */
double flops_of(const struct call_work *work);
/* The part of efficiency_finish that holds the uses against the peaks and each other. In roofline.c. */
void apply_roofline(struct efficiency *e);

#endif
