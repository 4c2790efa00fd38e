#include "write/efficiency_records.h"

#include <math.h>

#include "base/sort.h"
#include "record/put.h"

enum { RATE_PLACES = 3, SHARE_PLACES = 4 };

static void put_rounded(struct buf *out, const char *key, double value, int places)
{
    put_real(out, key, isfinite(value) ? round_to_places(value, places) : NAN);
}

/* As in a span, a list stays a list, and all else is text. */
static void put_shapes(struct buf *out, const struct job *job, const struct operator_use *use)
{
    if (use->shapes_are_list)
        put_json(out, "shapes", job_text(job, use->shapes));
    else
        put_name(out, "shapes", &job->names, use->shapes);
}

/* Each is a mean over the time of the kernels. */
static void put_pipes(struct buf *out, const struct job *job, const struct operator_use *use)
{
    struct buf ratios = {0};
    double cube = NAN;

    vec_each (pipe, &use->pipes) {
        double mean = round_to_places(pipe->sum / (double)MAX(use->dur_with_pipes, 1), RATE_PLACES);
        if (str_is(job_text(job, pipe->name), "cube_utilization")) {
            cube = mean;
        } else {
            put_any_key(&ratios, job_text(job, pipe->name));
            buf_double(&ratios, mean);
        }
    }

    put_real(out, "cube_utilization", cube);
    if (ratios.n)
        put_close(&ratios, 0);
    put_json(out, "pipe_ratios", buf_str(&ratios));
    buf_free(&ratios);
}

static void put_use(struct buf *out, const struct job *job, const struct rank *rank,
                    const struct efficiency *e, const struct operator_use *use)
{
    static const char *const bound_names[] = {[BOUND_COMPUTE] = "compute", [BOUND_MEMORY] = "memory"};
    put_begin(out, "efficiency", rank->rank);
    put_name(out, "op", &job->names, use->op);
    put_shapes(out, job, use);
    put_name(out, "dtype", &job->names, use->dtype);
    put_int(out, "count", use->count);
    put_int(out, "dur", use->dur);

    put_real(out, "flops", use->flops);
    put_real(out, "bytes", use->bytes);
    put_rounded(out, "tflops", use->tflops, RATE_PLACES);
    put_rounded(out, "gbps", use->gbps, RATE_PLACES);
    put_text(out, "bound", bound_names[use->bound]);
    put_rounded(out, "of_peak", use->of_peak, SHARE_PLACES);
    put_int(out, "headroom", round_to_int(use->headroom));
    put_int(out, "excess", round_to_int(use->excess));

    put_name(out, "site", &job->names, use->site);
    put_int(out, "sites", use->sites);
    put_name(out, "kernel", &job->names, use->kernel);
    put_text(out, "model", work_model_names[use->model]);
    put_rounded(out, "intensity", use->flops / use->bytes, RATE_PLACES);
    put_real(out, "peak_tflops", isnan(use->flops) ? NAN : e->peaks.tflops[use->precision]);
    put_real(out, "peak_gbps", e->peaks.gbps);
    put_pipes(out, job, use);
    put_text(out, "precision", isnan(use->flops) ? NULL : precision_names[use->precision]);
    put_end(out);
}

static void put_utilization(struct buf *out, const struct job *job, const struct rank *rank,
                            const struct efficiency *e)
{
    const struct utilization *whole = &e->whole;
    put_begin(out, "utilization", rank->rank);
    put_name(out, "hardware", &job->names, rank->origin.hardware);
    put_int(out, "steps", whole->steps);
    put_int(out, "wall", round_to_int(whole->wall));
    put_real(out, "flops", round(whole->flops));
    put_rounded(out, "tflops", whole->tflops, RATE_PLACES);
    put_rounded(out, "of_peak", whole->of_peak, SHARE_PLACES);
    put_rounded(out, "peak_tflops", whole->peak_tflops, RATE_PLACES);
    put_real(out, "peak_gbps", e->peaks.gbps);

    put_int(out, "dur", whole->dur);
    put_int(out, "no_flops", whole->no_flops);
    put_int(out, "no_model", whole->no_model);
    put_int(out, "no_op", whole->no_op);
    put_ratio(out, "no_flops_share", (double)whole->no_flops, (double)whole->dur);
    put_ratio(out, "no_model_share", (double)whole->no_model, (double)whole->dur);
    put_ratio(out, "no_op_share", (double)whole->no_op, (double)whole->dur);
    put_end(out);
}

/* Ties go by the texts, so that the order of the input does not matter. */
static bool is_longer(const struct operator_use *a, const struct operator_use *b, const struct job *job)
{
    if (a->dur != b->dur)
        return a->dur > b->dur;
    if (a->op != b->op)
        return str_compare(job_text(job, a->op), job_text(job, b->op)) < 0;
    if (a->shapes != b->shapes)
        return str_compare(job_text(job, a->shapes), job_text(job, b->shapes)) < 0;
    return str_compare(job_text(job, a->kernel), job_text(job, b->kernel)) < 0;
}

SORT_DEFINE_WITH(sort_by_time, const struct operator_use *, struct job, is_longer(*a, *b, context))

void efficiency_write(const struct job *job, const struct rank *rank, const struct efficiency *e,
                      struct buf *out)
{
    VEC(const struct operator_use *) order = {0};
    vec_each (use, &e->uses)
        if (!use->is_of_bare_kernels)
            vec_push(&order, use);
    sort_by_time(order.v, order.n, job);

    /* The bare kernels are in the same order, and go between the uses. */
    size_t next = 0;
    vec_each (kernel, &e->bare_kernels) {
        struct operator_use bare = efficiency_bare_use(e, kernel);
        while (next < order.n && is_longer(order.v[next], &bare, job))
            put_use(out, job, rank, e, order.v[next++]);
        put_use(out, job, rank, e, &bare);
    }
    while (next < order.n)
        put_use(out, job, rank, e, order.v[next++]);

    if (e->uses.n)
        put_utilization(out, job, rank, e);
    vec_free(&order);
}
