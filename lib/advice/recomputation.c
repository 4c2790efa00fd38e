/* recomputation: kernels of the forward pass that run again, in the same order, inside the backward pass. */
#include "advice/advice.h"

enum {
    /* The smallest part that is checkpointed: attention's GEMM, scaling, softmax and GEMM. */
    PATTERN_KERNELS = 4,
    /* Gradients use many of the forward pass's kernels, but not so many in the same order. */
    MIN_UNMISTAKABLE_KERNELS = 12,
};

/* Of the kernels from `first` on; 0 unless they ran together in this phase. */
static uint64_t pattern_at(const struct sequence *s, const struct sampled_kernel *first, enum phase phase)
{
    if (first->row->phase != phase || s->kernels.v + s->kernels.n - first < PATTERN_KERNELS)
        return 0;

    uint64_t pattern = 0;
    for (const struct sampled_kernel *kernel = first; kernel < first + PATTERN_KERNELS; kernel++) {
        if (!run_together(first, kernel))
            return 0;
        pattern = hash_bytes(KEY((int64_t)pattern, kernel->row->name, kernel->row->op, kernel->row->shapes));
    }
    return pattern;
}

/* The gradients of these have kernels of their own. */
static bool is_forward_only(const struct sampled_kernel *kernel)
{
    enum work_class work_class = kernel->row->work_class;
    return work_class == CLASS_NORMALIZATION || work_class == CLASS_ATTENTION ||
           kernel->traits & TRAIT_ACTIVATION;
}

static bool is_recomputed(struct kernel_run run)
{
    bool has_product = false, has_forward_only = false, has_other = false;
    for (const struct sampled_kernel *kernel = run.first; kernel < run.end; kernel++) {
        enum work_class work_class = kernel->row->work_class;
        bool is_product = work_class == CLASS_GEMM || work_class == CLASS_CONVOLUTION;
        has_product |= is_product || work_class == CLASS_ATTENTION;
        has_other |= !is_product;
        has_forward_only |= is_forward_only(kernel);
    }
    return has_product && has_other && (has_forward_only || run.end - run.first >= MIN_UNMISTAKABLE_KERNELS);
}

typedef VEC(struct kernel_run) run_list;

static run_list find_repeated_runs(const struct sequence *s)
{
    MAP(bool) forward = {0};
    vec_each (kernel, &s->kernels) {
        uint64_t pattern = pattern_at(s, kernel, PHASE_FORWARD);
        if (pattern)
            *map_at(&forward, KEY((int64_t)pattern)) = true;
    }

    run_list runs = {0};
    vec_each (kernel, &s->kernels) {
        uint64_t pattern = pattern_at(s, kernel, PHASE_BACKWARD);
        if (!pattern || !map_find(&forward, KEY((int64_t)pattern)))
            continue;

        if (!runs.n || vec_last(&runs)->end <= kernel)
            vec_push(&runs, (struct kernel_run){.first = kernel});
        vec_last(&runs)->end = kernel + PATTERN_KERNELS;
    }

    map_free(&forward);
    return runs;
}

static void propose(void *state, const struct advice_input *in, struct proposal *p)
{
    (void)state;
    run_list runs = find_repeated_runs(in->sequence);
    double time = 0;
    vec_each (run, &runs) {
        if (!is_recomputed(*run))
            continue;

        time += run_time(*run);
        for (struct sampled_kernel *kernel = run->first; kernel < run->end; kernel++)
            claim_kernel(in->sequence, p, kernel, 1, 1);
    }
    vec_free(&runs);
    if (time <= 0)
        return;

    double share = time / in->sequence->time;
    p->summary =
        xprintf("The backward pass runs forward work again, in %.0f%% of the kernel time.", 100 * share);
    if (in->spare_memory == NONE)
        p->advice =
            xprintf("Checkpoint fewer layers if memory allows; profile_memory=True shows what is free. "
                    "The gain is that of checkpointing none.");
    else
        p->advice =
            xprintf("Checkpoint fewer layers, as far as the %.1f GiB allow that are free at the peak. "
                    "The gain is that of checkpointing none.",
                    (double)in->spare_memory / (1 << 30));

    assume_number(p, "kernel_time_share", share);
    assume_number(p, "time_left", 0);
    if (in->spare_memory != NONE)
        assume_number(p, "spare_bytes", (double)in->spare_memory);
}

const struct advice_rule recomputation_rule = {"recomputation", .propose = propose, .is_for_training = true};
