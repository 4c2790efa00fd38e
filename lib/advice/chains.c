/* unfused_kernels: chains of memory-bound kernels, each of which reads what another has just written. */
#include <math.h>

#include "advice/advice.h"
#include "base/sort.h"

enum {
    /* A profile does not show which kernel reads what. A longer chain is taken to have several results, such
     * as the rotary embeddings of both queries and keys, and so to need several kernels. */
    MAX_FUSED_KERNELS = 10,
    MIN_REPEATS = 2,
};
/* Of the kernel time. Even a tuned model has a few chains. */
#define MIN_SHARE 0.01

struct chain {
    struct kernel_run run;
    uint64_t pattern; /* a hash of its kernels' names */
};

struct chain_kernel {
    struct sampled_kernel *kernel;
    double size;
    int64_t dur;
};

/* The chains' kernels at one line of one module. */
struct source_sum {
    uint32_t site, module;
    double saved;
};

struct chain_sums {
    double kernels, kernels_left, time, time_left;
    MAP(struct source_sum) sources;
    unsigned traits;
};

typedef VEC(struct chain) chain_list;

SORT_DEFINE(sort_by_size, struct chain_kernel, a->size != b->size ? a->size > b->size : a->dur > b->dur)

static bool reduces(const struct sampled_kernel *kernel)
{
    return kernel->row->work_class == CLASS_NORMALIZATION || kernel->row->work_class == CLASS_REDUCTION;
}

static bool can_be_fused(const struct sampled_kernel *kernel)
{
    const struct kernel_row *row = kernel->row;
    if (kernel->is_claimed || row->phase == PHASE_OPTIMIZER || !(kernel->traits & TRAIT_EAGER))
        return false;
    if (kernel->traits & (TRAIT_FUSED | TRAIT_FOREACH | TRAIT_WHOLE_UPDATE | TRAIT_IN_PRODUCT))
        return false;
    return row->work_class == CLASS_ELEMENTWISE || row->work_class == CLASS_LAYOUT || reduces(kernel);
}

static chain_list find_chains(const struct sequence *s)
{
    chain_list chains = {0};

    vec_each (kernel, &s->kernels) {
        if (!can_be_fused(kernel))
            continue;
        if (!chains.n || vec_last(&chains)->run.end != kernel || !run_together(kernel - 1, kernel))
            vec_push(&chains, (struct chain){.run.first = kernel});

        struct chain *chain = vec_last(&chains);
        chain->run.end = kernel + 1;
        chain->pattern = hash_bytes(KEY((int64_t)chain->pattern, kernel->row->name));
    }
    return chains;
}

/* One kernel again and again works on several tensors, such as all the gradients. */
static bool is_one_operation(const struct chain_kernel *group, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (group[i].kernel->row->name != group[0].kernel->row->name)
            return false;
    return true;
}

/* The group has the longest first. That one already reads and writes tensors of this size once, so a fused
 * kernel takes its time. Reductions and normalizations keep their own passes, and take in their neighbours.
 */
static void fuse_group(const struct sequence *s, struct proposal *p, const struct chain_kernel *group,
                       size_t count, struct chain_sums *sums)
{
    size_t results = (count + MAX_FUSED_KERNELS - 1) / MAX_FUSED_KERNELS, reductions = 0;
    double time = 0, longest = 0, reducing = 0;
    for (size_t i = 0; i < count; i++) {
        time += (double)group[i].dur;
        if (i < results)
            longest += (double)group[i].dur;
        if (reduces(group[i].kernel)) {
            reductions++;
            reducing += (double)group[i].dur;
        }
    }

    double time_left = fmax(longest, reducing), kernels_left = (double)MAX(results, reductions);
    if (time_left >= time || is_one_operation(group, count))
        return;

    for (size_t i = 0; i < count; i++) {
        struct sampled_kernel *kernel = group[i].kernel;
        claim_kernel(s, p, kernel, 1 - time_left / time, 1 - kernels_left / (double)count);

        struct source_sum *source = map_at(&sums->sources, KEY(kernel->row->site));
        source->site = kernel->row->site;
        source->saved += (double)kernel->dur * (1 - time_left / time);
        if (!source->module)
            source->module = kernel->module;
        sums->traits |= kernel->traits;
    }

    sums->kernels += (double)count;
    sums->kernels_left += kernels_left;
    sums->time += time;
    sums->time_left += time_left;
}

/* Only kernels over the same number of elements can share a loop. Without shapes, all count as the same. */
static void fuse_chain(const struct sequence *s, struct proposal *p, struct kernel_run run,
                       struct chain_sums *sums)
{
    VEC(struct chain_kernel) members = {0};
    for (struct sampled_kernel *kernel = run.first; kernel < run.end; kernel++)
        vec_push(&members, (struct chain_kernel){kernel, kernel->row->largest_input, kernel->dur});
    sort_by_size(members.v, members.n);

    for (size_t first = 0, end = 0; first < members.n; first = end) {
        while (end < members.n && members.v[end].size == members.v[first].size)
            end++;
        fuse_group(s, p, &members.v[first], end - first, sums);
    }
    vec_free(&members);
}

static bool has_compiled_kernels(const struct sequence *s)
{
    vec_each (kernel, &s->kernels)
        if (kernel->traits & TRAIT_COMPILED)
            return true;
    return false;
}

static void describe(const struct advice_input *in, struct proposal *p, const struct chain_sums *sums)
{
    struct source_sum most = {0};
    vec_each (source, &sums->sources)
        if ((source->site || source->module) && source->saved > most.saved)
            most = *source;

    const char *calls = fusing_calls_for(sums->traits)->chains;
    double share = sums->time / in->sequence->time;
    p->site = most.site;
    p->summary = xprintf("Chains of unfused memory-bound kernels%s take %.0f%% of the kernel time.",
                         has_compiled_kernels(in->sequence) ? " outside the compiled code" : "", 100 * share);
    if (most.site && most.module)
        p->advice = xprintf("Use %s. Start with %.*s.", calls, STR_ARG(job_text(in->job, most.module)));
    else
        p->advice = xprintf("Use %s.", calls);

    assume_number(p, "kernel_time_share", share);
    assume_number(p, "time_left", sums->time_left / sums->time);
    assume_number(p, "launches_left", sums->kernels_left / sums->kernels);
}

static void propose(void *state, const struct advice_input *in, struct proposal *p)
{
    (void)state;
    chain_list chains = find_chains(in->sequence);
    MAP(size_t) repeats = {0};
    vec_each (chain, &chains)
        ++*map_at(&repeats, KEY((int64_t)chain->pattern));

    struct chain_sums sums = {0};
    vec_each (chain, &chains)
        if (*map_at(&repeats, KEY((int64_t)chain->pattern)) >= MIN_REPEATS)
            fuse_chain(in->sequence, p, chain->run, &sums);
    if (sums.time > MIN_SHARE * in->sequence->time)
        describe(in, p, &sums);

    map_free(&sums.sources);
    map_free(&repeats);
    vec_free(&chains);
}

const struct advice_rule unfused_kernels_rule = {"unfused_kernels", .propose = propose};
