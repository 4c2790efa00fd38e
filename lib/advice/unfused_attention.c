/* unfused_attention: a GEMM that writes the scores, a softmax over them, and a GEMM that reads them. The
 * backward pass has two GEMMs on each side of the softmax's gradient. */
#include <math.h>

#include "advice/advice.h"

/* Scaling, bias, mask, casts, dropout and the copies of an operand. */
enum { MAX_KERNELS_BETWEEN = 12 };
/* FlashAttention-2 reaches 35% of the peak on an H100, and more on an A100. */
#define FUSED_OF_PEAK 0.35
/* A fused kernel works on tiles of this many queries and keys, however few there are. */
#define TILE 64.0
/* The backward pass works the scores out again: five GEMMs in place of four. */
#define BACKWARD_FLOPS 1.25

struct attention {
    struct kernel_run run;
    bool is_backward;
    size_t gemms;
};

struct attention_sums {
    double time, time_left, time_without_rate;
    unsigned traits;
};

static bool is_gemm(const struct sampled_kernel *kernel)
{
    return kernel->row->work_class == CLASS_GEMM;
}

static bool is_softmax(const struct sampled_kernel *kernel)
{
    return kernel->row->work_class == CLASS_NORMALIZATION &&
           (kernel->traits & (TRAIT_SOFTMAX | TRAIT_LOGARITHM)) == TRAIT_SOFTMAX;
}

static bool in_one_call(const struct sampled_kernel *a, const struct sampled_kernel *b)
{
    return a->row->op && a->row->op == b->row->op && a->op_ts != NONE && a->op_ts == b->op_ts &&
           a->traits & TRAIT_IN_PRODUCT;
}

/* The kernel before or after this one, or NULL. */
static struct sampled_kernel *neighbour(const struct sequence *s, struct sampled_kernel *kernel,
                                        int direction)
{
    if (kernel == (direction < 0 ? s->kernels.v : vec_last(&s->kernels)))
        return NULL;

    struct sampled_kernel *next = kernel + direction;
    return run_together(kernel, next) && !next->is_claimed ? next : NULL;
}

/* The far end of the next call of a batched GEMM in this direction, or NULL. A router of experts and a
 * sampler also have a softmax between GEMMs, but those are not batched. Where no operator tells that, they
 * still give themselves away by choosing among the results. */
static struct sampled_kernel *next_gemm(const struct sequence *s, struct sampled_kernel *kernel,
                                        int direction)
{
    bool chooses = false;
    kernel = neighbour(s, kernel, direction);
    for (size_t between = 0; kernel && !is_gemm(kernel); between++) {
        enum work_class work_class = kernel->row->work_class;
        bool is_softmax_part = kernel->traits & TRAIT_SOFTMAX;
        if (!is_softmax_part && work_class != CLASS_ELEMENTWISE && work_class != CLASS_LAYOUT)
            chooses = true;
        if (between == MAX_KERNELS_BETWEEN || work_class == CLASS_ATTENTION ||
            work_class == CLASS_CONVOLUTION)
            return NULL;
        kernel = neighbour(s, kernel, direction);
    }

    if (!kernel)
        return NULL;
    if (!(kernel->traits & TRAIT_BATCHED) && (chooses || kernel->traits & (TRAIT_IN_PRODUCT | TRAIT_NPU)))
        return NULL;

    for (struct sampled_kernel *next; (next = neighbour(s, kernel, direction)) && in_one_call(kernel, next);)
        kernel = next;
    return kernel;
}

/* Its run is empty if the softmax is not that of attention. */
static struct attention attention_around(const struct sequence *s, struct sampled_kernel *softmax)
{
    struct attention attention = {.is_backward = softmax->traits & TRAIT_GRADIENT};
    struct sampled_kernel *first = softmax, *last = softmax;
    attention.gemms = attention.is_backward ? 4 : 2;

    for (size_t i = 0; first && last && i < attention.gemms / 2; i++) {
        first = next_gemm(s, first, -1);
        last = next_gemm(s, last, 1);
    }
    if (first && last)
        attention.run = (struct kernel_run){first, last + 1};
    return attention;
}

/* The time that a fused kernel needs for this GEMM's arithmetic; NAN without shapes or a peak. */
static double fused_time(const struct advice_input *in, const struct kernel_row *row)
{
    const struct operator_use *use = use_of_row(in, row);
    struct call call = {job_text(in->job, row->op), job_text(in->job, row->shapes),
                        job_text(in->job, row->operands)};
    struct call_work work = work_of(call).work;
    if (!use || work.model != MODEL_MATMUL || isnan(flops_of(&work)))
        return NAN;

    const struct matmul_work *gemm = &work.matmul;
    double flops = 2 * gemm->batch * fmax(gemm->m, TILE) * fmax(gemm->n, TILE) * fmax(gemm->k, TILE);
    double computing =
        flops / (FUSED_OF_PEAK * in->efficiency->peaks.tflops[use->precision] * FLOPS_A_NS_IN_TFLOPS);

    /* The scores are the largest of the three matrices, unless there are few queries or keys. */
    double left = gemm->m * gemm->k, right = gemm->k * gemm->n, result = gemm->m * gemm->n;
    double scores = fmin(gemm->m, fmin(gemm->n, gemm->k)) >= TILE / 2 ? fmax(left, fmax(right, result)) : 0;
    double moving = work.bytes * (1 - scores / (left + right + result)) / in->efficiency->peaks.gbps;
    return moving > computing ? moving : computing;
}

/* All but the GEMMs goes. They keep their time where their work is not known, and never get slower. */
static void fuse(const struct advice_input *in, struct proposal *p, struct attention attention,
                 struct attention_sums *sums)
{
    struct kernel_run run = attention.run;
    double gemm_time = 0, needed = 0;
    const struct sampled_kernel *previous = NULL;
    for (const struct sampled_kernel *kernel = run.first; kernel < run.end; kernel++) {
        if (!is_gemm(kernel))
            continue;

        gemm_time += (double)kernel->dur;
        if (!previous || !in_one_call(previous, kernel))
            needed += fused_time(in, kernel->row) * (attention.is_backward ? BACKWARD_FLOPS : 1);
        previous = kernel;
    }

    double time_left = fmin(needed, gemm_time);
    for (struct sampled_kernel *kernel = run.first; kernel < run.end; kernel++) {
        if (is_gemm(kernel))
            claim_kernel(in->sequence, p, kernel, 1 - time_left / gemm_time, 1 - 1 / (double)attention.gemms);
        else
            claim_kernel(in->sequence, p, kernel, 1, 1);
        sums->traits |= kernel->traits;
    }

    sums->time += run_time(run);
    sums->time_left += time_left;
    if (isnan(needed))
        sums->time_without_rate += run_time(run);
}

static void propose(void *state, const struct advice_input *in, struct proposal *p)
{
    (void)state;
    struct attention_sums sums = {0};
    vec_each (kernel, &in->sequence->kernels) {
        if (kernel->is_claimed || !is_softmax(kernel))
            continue;

        struct attention attention = attention_around(in->sequence, kernel);
        if (attention.run.first)
            fuse(in, p, attention, &sums);
    }
    if (sums.time <= 0)
        return;

    bool has_rate = sums.time_without_rate < sums.time / 2;
    double share = sums.time / in->sequence->time;
    p->summary =
        xprintf("Attention runs as GEMM, softmax and GEMM, in %.0f%% of the kernel time.", 100 * share);
    p->advice =
        xprintf("Use %s.%s", fusing_calls_for(sums.traits)->attention,
                has_rate ? "" : " With shapes and the device's peak, the GEMMs' gain could be added.");

    assume_number(p, "kernel_time_share", share);
    assume_number(p, "time_left", sums.time_left / sums.time);
    if (has_rate)
        assume_number(p, "assumed_of_peak", FUSED_OF_PEAK);
}

const struct advice_rule unfused_attention_rule = {"unfused_attention", .propose = propose};
