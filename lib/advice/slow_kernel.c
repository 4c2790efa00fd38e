/* Operators that run far under the best large call with the same bound. */
#include <math.h>

#include "advice/advice.h"
#include "read/hints.h"

/* Healthy kernels differ by their shapes, but seldom by a factor of two. */
#define MIN_SPARE 0.5
/* Of the kernels' time: no one tunes an operator for less. */
#define MIN_SHARE 0.01
/* Matrix units load rows in pieces of 16 bytes, which are 8 elements of 16 bits. */
#define ALIGNMENT 8
/* The tiles of fast GEMM kernels are at least this wide, so that a narrower matrix leaves them part empty. */
#define MIN_TILE 64
/* A pipe that is busy for this share of the time is the kernel's limit, as msprof-analyze has it. */
#define BUSY_PIPE 0.8

struct slow_use {
    const struct kernel_row *row; /* any of its rows */
    double spare, saved;
};

static bool is_large(const struct operator_use *use)
{
    return (double)use->dur >= LARGE_CALL * (double)use->count;
}

static bool is_far_behind(const struct efficiency *e, const struct operator_use *use, double spare)
{
    return spare >= MIN_SPARE && spare * (double)use->dur >= MIN_SHARE * (double)e->whole.dur;
}

/* A call that moves far fewer bytes may find them in a cache, and so is no measure for this one. */
static double spare_beside_peers(const struct efficiency *e, const struct operator_use *use)
{
    double best = use->gbps, min_bytes = fmin(use->bytes / 2, LARGEST_CACHE);
    vec_each (peer, &e->uses)
        if (peer->bound == BOUND_MEMORY && peer->bytes >= min_bytes)
            best = fmax(best, peer->gbps);
    return fmin(use->spare, 1 - use->gbps / best);
}

/* The share of its time that a slow use could save, and 0 for any other. */
static double share_to_save(const struct efficiency *e, const struct operator_use *use)
{
    /* Fused attention also has a softmax to do, which its FLOPs leave out: it cannot reach a GEMM's rate. */
    if (!use->bound || use->model == MODEL_ATTENTION || !is_large(use) || !is_far_behind(e, use, use->spare))
        return 0;

    double spare = use->bound == BOUND_MEMORY ? spare_beside_peers(e, use) : use->spare;
    return is_far_behind(e, use, spare) ? spare : 0;
}

/* By row: whether an earlier rule's fix replaces its kernels, so that there are none left to tune. The caller
 * frees the list. */
static bool *find_replaced_rows(const struct advice_input *in)
{
    bool *is_replaced = xcalloc(in->kernels->rows.n, sizeof *is_replaced);
    vec_each (kernel, &in->sequence->kernels)
        if (kernel->is_claimed)
            is_replaced[kernel->row - in->kernels->rows.v] = true;
    return is_replaced;
}

static bool has_idle_pipes(const struct operator_use *use)
{
    vec_each (pipe, &use->pipes)
        if (pipe->sum >= BUSY_PIPE * (double)use->dur_with_pipes)
            return false;
    return use->pipes.n > 0;
}

/* NULL where the shapes show no reason. */
static char *advice_for_gemm(const struct matmul_work *gemm)
{
    double narrowest = fmin(gemm->m, gemm->n);
    if (narrowest < MIN_TILE)
        return xprintf("Its result is only %.0f x %.0f, too narrow to fill the matrix units: multiply larger "
                       "matrices at once.",
                       gemm->m, gemm->n);

    const double sizes[] = {gemm->k, gemm->n, gemm->m};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (fmod(sizes[i], ALIGNMENT) != 0)
            return xprintf("Its size %.0f is no multiple of %d: pad it to %.0f.", sizes[i], ALIGNMENT,
                           ceil(sizes[i] / ALIGNMENT) * ALIGNMENT);
    return NULL;
}

static char *advice_for(const struct advice_input *in, const struct kernel_row *row,
                        const struct operator_use *use)
{
    const struct job *job = in->job;
    struct call call = {job_text(job, row->op), job_text(job, row->shapes), job_text(job, row->operands)};
    struct call_work work = work_of(call).work;

    char *advice = work.model == MODEL_MATMUL ? advice_for_gemm(&work.matmul) : NULL;
    if (advice)
        return advice;
    if (kernel_is_strided(job_text(job, use->kernel)))
        return xprintf("%s",
                       "Its operands are broadcast or not contiguous: keep them in one layout, or compile "
                       "this code.");
    if (has_idle_pipes(use))
        return xprintf(
            "No pipe of its core is busy for %.0f%% of the time: try other shapes, or a newer kernel.",
            100 * BUSY_PIPE);
    return xprintf("%s",
                   "Its shapes show no reason: try another memory layout, a tuned or a compiled kernel.");
}

static void describe(struct proposal *p, const struct advice_input *in, const struct kernel_row *row,
                     double spare, size_t others)
{
    const struct operator_use *use = use_of_row(in, row);
    struct str op = job_text(in->job, use->op);
    bool computes = use->bound == BOUND_COMPUTE;
    double rate = computes ? use->tflops : use->gbps, best = rate / (1 - spare);

    char *more = others ? xprintf(" %zu more %s as far behind.", others, others > 1 ? "are" : "is") : NULL;
    p->summary = xprintf("%.*s runs at %.*f %s; comparable calls reach %.0f.%s", (int)op.n, op.p, rate < 10,
                         rate, computes ? "TFLOP/s" : "GB/s", best, more ? more : "");
    xfree(more);

    p->advice = advice_for(in, row, use);
    p->op = row->op;
    p->site = use->site;
    assume_number(p, computes ? "tflops" : "gbps", rate);
    assume_number(p, computes ? "best_tflops" : "best_gbps", best);
}

static void propose(void *state, const struct advice_input *in, struct proposal *p)
{
    (void)state;
    if (in->rank->on_host)
        return;

    const struct efficiency *e = in->efficiency;
    bool *is_replaced = find_replaced_rows(in);
    MAP(struct slow_use) slow = {0};
    double time = 0;

    vec_each (row, &in->kernels->rows) {
        const struct operator_use *use = use_of_row(in, row);
        if (!use || !row->in_steps.total || is_replaced[row - in->kernels->rows.v])
            continue;
        double spare = share_to_save(e, use);
        if (spare == 0)
            continue;

        struct slow_use *sum = map_at(&slow, KEY(use - e->uses.v));
        *sum = (struct slow_use){row, spare, sum->saved + spare * (double)row->in_steps.total};
        save_time(p, row, spare);
        time += (double)row->in_steps.total;
    }

    const struct slow_use *worst = NULL;
    vec_each (sum, &slow)
        if (!worst || sum->saved > worst->saved)
            worst = sum;
    if (worst) {
        assume_time(p, "kernel_time", time / (double)e->whole.steps);
        describe(p, in, worst->row, worst->spare, slow.n - 1);
    }

    map_free(&slow);
    xfree(is_replaced);
}

const struct advice_rule slow_kernel_rule = {.cause = "slow_kernel", .propose = propose};
