/* What limits each operator, how near it comes to that limit, and how near to the best that the rank shows.
 */
#include <math.h>

#include "analysis/efficiency.h"

enum call_size { CALL_NONE, CALL_SMALL, CALL_LARGE, CALL_PAST_CACHES };

/* The best among the largest calls that there are; NAN where there is none. */
struct best_rate {
    double rate;
    enum call_size size;
};

struct best_rates {
    struct best_rate tflops[PRECISION_COUNT], gbps;
};

/* The data type is the same for both, but only matrix cores can pass the peak of true fp32. */
static void settle_fp32(struct operator_use *use, const struct peaks *peaks)
{
    bool is_too_fast = use->tflops > peaks->tflops[PRECISION_FP32] && !isnan(peaks->tflops[PRECISION_TF32]);
    if (use->precision == PRECISION_FP32 && (use->rounds_fp32 || is_too_fast))
        use->precision = PRECISION_TF32;
}

static void measure_rates(struct operator_use *use)
{
    double call = use->dur > 0 ? (double)use->dur / (double)use->count : NAN;
    use->tflops = use->flops / call / FLOPS_A_NS_IN_TFLOPS;
    use->gbps = use->bytes / call;
}

static void keep_best(struct best_rate *best, double rate, enum call_size size, double peak)
{
    /* A call that passes the peak found its inputs in a cache, or had less to do than its shapes say. */
    if (!(rate > 0) || rate > peak)
        return;

    if (size > best->size || (size == best->size && rate > best->rate))
        *best = (struct best_rate){rate, size};
}

/* Among the calls with this bound, or among all for BOUND_UNKNOWN. */
static struct best_rates find_best(const struct efficiency *e, enum bound bound)
{
    struct best_rates best = {.gbps.rate = NAN};
    for (size_t i = 0; i < PRECISION_COUNT; i++)
        best.tflops[i].rate = NAN;

    vec_each (use, &e->uses) {
        if (bound && use->bound != bound)
            continue;

        enum call_size size = (double)use->dur >= LARGE_CALL * (double)use->count ? CALL_LARGE : CALL_SMALL;
        keep_best(&best.tflops[use->precision], use->tflops, size, e->peaks.tflops[use->precision]);
        keep_best(&best.gbps, use->gbps, use->bytes > LARGEST_CACHE ? CALL_PAST_CACHES : size, e->peaks.gbps);
    }
    return best;
}

static enum bound bound_under(const struct operator_use *use, double tflops, double gbps)
{
    double computing = use->flops / (tflops * FLOPS_A_NS_IN_TFLOPS), moving = use->bytes / gbps;
    if (isnan(computing) || isnan(moving))
        return BOUND_UNKNOWN;
    return computing >= moving ? BOUND_COMPUTE : BOUND_MEMORY;
}

/* Where the peaks are not known, the rank's own best rates stand in for the two roofs. That takes a large
 * call which only moves bytes. */
static void find_bounds(struct efficiency *e)
{
    vec_each (use, &e->uses)
        if (isnan(use->flops) && !isnan(use->bytes))
            use->bound = BOUND_MEMORY;

    struct best_rates seen = find_best(e, BOUND_UNKNOWN);
    bool shows_bandwidth = find_best(e, BOUND_MEMORY).gbps.size >= CALL_LARGE;

    vec_each (use, &e->uses) {
        if (!use->bound)
            use->bound = bound_under(use, e->peaks.tflops[use->precision], e->peaks.gbps);
        if (!use->bound && shows_bandwidth)
            use->bound = bound_under(use, seen.tflops[use->precision].rate, seen.gbps.rate);
    }
}

/* A call whose bound is not known is held against the peak of computing. */
static double share_of_peak(const struct operator_use *use, const struct peaks *peaks)
{
    if (use->bound == BOUND_MEMORY)
        return use->gbps / peaks->gbps;
    return use->tflops / peaks->tflops[use->precision];
}

/* The share of its time that a use would need at the best rates. */
static double needed_share(const struct operator_use *use, const struct best_rates *best)
{
    double computing = use->tflops / best->tflops[use->precision].rate, moving = use->gbps / best->gbps.rate;
    if (use->bound == BOUND_COMPUTE)
        return computing;
    if (use->bound == BOUND_MEMORY)
        return moving;
    return isnan(computing) || isnan(moving) ? NAN : fmax(computing, moving);
}

void apply_roofline(struct efficiency *e)
{
    vec_each (use, &e->uses) {
        measure_rates(use);
        settle_fp32(use, &e->peaks);
    }
    find_bounds(e);

    const struct best_rates best[] = {[BOUND_UNKNOWN] = find_best(e, BOUND_UNKNOWN),
                                      [BOUND_COMPUTE] = find_best(e, BOUND_COMPUTE),
                                      [BOUND_MEMORY] = find_best(e, BOUND_MEMORY)};

    vec_each (use, &e->uses) {
        double needed = needed_share(use, &best[use->bound]);
        double min_share = SHORTEST_KERNEL * (double)use->kernels / (double)use->dur;

        use->of_peak = share_of_peak(use, &e->peaks);
        use->spare = isnan(needed) ? NAN : 1 - fmin(fmax(needed, min_share), 1);
        use->excess = use->spare * (double)use->dur_in_steps / (double)e->whole.steps;
        use->headroom = NAN;
    }
}
