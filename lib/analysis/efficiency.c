#include "analysis/efficiency.h"

#include <math.h>

#include "base/sort.h"

/* The kernels of one call come close together, so that a call is forgotten when this many later ones have
 * come. */
enum { CALLS_KEPT = 2048 };

static void sort_and_merge(int_vec *starts)
{
    size_t kept = 0;
    sort_ints(starts->v, starts->n);
    vec_each (start, starts)
        if (!kept || *start != starts->v[kept - 1])
            starts->v[kept++] = *start;
    starts->n = kept;
}

static void count_call(struct call_counter *calls, int64_t start)
{
    int_vec *starts = &calls->starts;
    if (start == NONE) {
        calls->earlier++;
        return;
    }
    if (starts->n && *vec_last(starts) == start)
        return;

    vec_push(starts, start);
    if (starts->n < 2 * (size_t)CALLS_KEPT)
        return;

    sort_and_merge(starts);
    size_t forgotten = starts->n - LEAST(starts->n, (size_t)CALLS_KEPT);
    starts->n -= forgotten;
    memmove(starts->v, starts->v + forgotten, starts->n * sizeof *starts->v);
    calls->earlier += (int64_t)forgotten;
}

bool uses_device(const struct span *span)
{
    if (span->kind == KIND_COPY)
        return span->direction != DIRECTION_TO_DEVICE && span->direction != DIRECTION_TO_HOST;
    return span->kind == KIND_COMPUTE && !is_fetch(span);
}

/* Work that says nothing of an operator goes by its kernel. */
static uint32_t lone_kernel(const struct span *span)
{
    return span->op || span->operands ? 0 : lasting_name(span);
}

#define SIGNATURE_KEY(span) KEY((span)->op, (span)->shapes, (span)->operands, lone_kernel(span))

/* Calls that differ only in a value that does not change their work are one use. */
static struct signature describe(struct efficiency *e, struct intern *names, const struct span *span)
{
    struct described_call call = work_of((struct call){
        name_text(names, span->op), name_text(names, span->shapes), name_text(names, span->operands)});
    struct operator_use use = {.op = name_add(names, call.op),
                               .shapes = name_add(names, call.shapes),
                               .dtype = name_add(names, call.work.dtype),
                               .shapes_are_list = call.shapes_are_list,
                               .model = call.work.model,
                               .flaw = call.work.flaw,
                               .precision = call.work.precision,
                               .flops = flops_of(&call.work),
                               .bytes = call.work.bytes};

    size_t known = e->uses.n;
    uint32_t kernel = use.op ? 0 : lasting_name(span);
    struct operator_use *same = map_at(&e->uses, KEY(use.op, kernel, use.shapes, use.dtype,
                                                     round_to_int(use.flops), round_to_int(use.bytes)));
    if (e->uses.n > known)
        *same = use;
    return (struct signature){(uint32_t)(same - e->uses.v), call.is_one_kernel};
}

static struct pipe_sum *pipe_named(struct operator_use *use, struct intern *names, struct str name)
{
    vec_each (pipe, &use->pipes)
        if (str_equal(name_text(names, pipe->name), name))
            return pipe;

    vec_push(&use->pipes, (struct pipe_sum){.name = name_add(names, name)});
    return vec_last(&use->pipes);
}

/* `pipes` is a flat object of numbers, with plain keys. */
static void add_pipes(struct operator_use *use, struct intern *names, struct str pipes, int64_t dur)
{
    enum { MOST_PIPES = 64 }; /* a core has about a dozen */
    if (!str_starts(pipes, "{") || !str_ends(pipes, "}"))
        return;
    use->dur_with_pipes += dur;

    struct str members = {pipes.p + 1, pipes.n - 2}, member, key;
    while (str_split(&members, ",", &member) && str_split(&member, "\":", &key)) {
        double value;
        if (key.n > 1 && member.n && use->pipes.n < MOST_PIPES && parse_double(member, &value))
            pipe_named(use, names, str_after(key, 1))->sum += value * (double)dur;
    }
}

static void extend_step(struct efficiency *e, const struct span *span, int64_t file)
{
    size_t known = e->steps.n;
    struct step_extent *step = map_at(&e->steps, KEY(file, span->step));
    if (e->steps.n > known)
        *step = (struct step_extent){file, span->step, NONE, {INT64_MAX, INT64_MIN}};

    if (span->kind == KIND_STEP) {
        if (step->host_start == NONE || span->ts < step->host_start)
            step->host_start = span->ts;
        return;
    }

    step->has_work = true;
    step->work.start = LEAST(step->work.start, span->ts);
    step->work.end = MOST(step->work.end, span_end(span));
}

void efficiency_add(struct efficiency *e, struct intern *names, const struct span *span, struct str pipes,
                    int64_t file)
{
    if (span->kind == KIND_STEP || (is_busy(span) && !is_fetch(span)))
        extend_step(e, span, file);
    if (!uses_device(span))
        return;

    size_t known = e->signatures.n;
    struct signature *signature = map_at(&e->signatures, SIGNATURE_KEY(span));
    if (e->signatures.n > known)
        *signature = describe(e, names, span);

    struct operator_use *use = &e->uses.v[signature->use];
    count_call(&use->calls, signature->is_one_kernel || !use->op ? NONE : span->op_ts);
    use->lacks_starts |= use->op && !signature->is_one_kernel && span->op_ts == NONE;
    use->kernels++;
    use->dur += span->dur;
    if (span->step != NONE)
        use->dur_in_steps += span->dur;
    add_pipes(use, names, pipes, span->dur);

    *map_at(&e->kernel_times, KEY(signature->use, lasting_name(span))) += span->dur;
    if (span->site)
        *map_at(&e->site_times, KEY(signature->use, span->site)) += span->dur;
}

/* A job does not keep which file a step came from, so that with several, each step stands alone. */
static int64_t file_of_step(const struct rank *rank, int64_t step)
{
    return rank->origin.files > 1 ? step : 0;
}

void efficiency_add_rank(struct efficiency *e, struct job *job, const struct rank *rank)
{
    vec_each (work, &rank->work)
        efficiency_add(e, &job->names, work, job_text(job, work->pipes), file_of_step(rank, work->step));

    landmark_each (host, rank)
        if (host->kind == KIND_STEP)
            extend_step(e, &(struct span){.ts = host->ts, .step = host->step, .kind = KIND_STEP},
                        file_of_step(rank, host->step));
}

struct operator_use *efficiency_use_of(const struct efficiency *e, const struct span *span)
{
    const struct signature *signature =
        uses_device(span) ? map_find(&e->signatures, SIGNATURE_KEY(span)) : NULL;
    return signature ? &e->uses.v[signature->use] : NULL;
}

/* Of two with the same time, the first in the alphabet counts, so that the order of the input does not
 * matter. */
static void keep_longest(const struct intern *names, uint32_t name, int64_t time, uint32_t *longest,
                         int64_t *most)
{
    bool is_earlier = str_compare(name_text(names, name), name_text(names, *longest)) < 0;
    if (!*longest || time > *most || (time == *most && is_earlier)) {
        *longest = name;
        *most = time;
    }
}

static void name_kernels_and_sites(struct efficiency *e, const struct intern *names)
{
    enum { USE, NAME }; /* in the keys */
    int64_t *most = xcalloc(e->uses.n, sizeof *most);

    vec_each (time, &e->kernel_times) {
        const int64_t *key = map_ints(&e->kernel_times, time);
        keep_longest(names, (uint32_t)key[NAME], *time, &e->uses.v[key[USE]].kernel, &most[key[USE]]);
        e->uses.v[key[USE]].kernel_names++;
    }

    vec_each (time, &e->site_times) {
        const int64_t *key = map_ints(&e->site_times, time);
        keep_longest(names, (uint32_t)key[NAME], *time, &e->uses.v[key[USE]].site, &most[key[USE]]);
        e->uses.v[key[USE]].sites++;
    }
    xfree(most);
}

SORT_DEFINE(sort_by_end, struct step_extent, a->work.end < b->work.end)

/* A device that still runs what was launched before the recording has not begun the step, whatever its host
 * does. */
static int64_t fresh_start(const struct step_extent *step, struct interval outside_steps)
{
    if (step->host_start == NONE)
        return step->work.start;

    int64_t start = step->host_start;
    if (outside_steps.start < step->work.start)
        start = MOST(start, outside_steps.end);
    return LEAST(start, step->work.start);
}

/* As in the job's model, a step ends with its last work and begins where the one before it ended; failing
 * that, where the host began it. Work outside the steps counts only where there are none. */
static void measure_wall(struct efficiency *e)
{
    struct interval outside_steps = {INT64_MAX, INT64_MIN};
    bool has_steps = false;
    vec_each (step, &e->steps) {
        has_steps |= step->has_work && step->number != NONE;
        if (step->number == NONE && step->work.start < outside_steps.start)
            outside_steps = step->work;
    }
    if (!has_steps)
        vec_each (use, &e->uses)
            use->dur_in_steps = use->dur;

    const struct step_extent *before = NULL;
    double wall = 0;
    sort_by_end(e->steps.v, e->steps.n);

    vec_each (step, &e->steps) {
        if (!step->has_work || (has_steps && step->number == NONE))
            continue;

        int64_t start = fresh_start(step, outside_steps);
        bool follows = before && before->file == step->file && before->number + 1 == step->number;
        if (follows || (before && start < before->work.end))
            start = before->work.end;

        wall += (double)(step->work.end - start);
        e->whole.steps++;
        before = step;
    }

    e->whole.steps = MOST(e->whole.steps, 1);
    e->whole.wall = wall / (double)e->whole.steps;
}

static void sum_times(struct efficiency *e)
{
    struct utilization *whole = &e->whole;
    vec_each (use, &e->uses) {
        whole->dur += use->dur;
        whole->has_shapes |= use->shapes != 0;
        whole->flawed_calls[use->flaw] += use->count;

        if (!use->op)
            whole->no_op += use->dur;
        if (isnan(use->flops) && isnan(use->bytes))
            whole->no_model += use->dur;
        if (isnan(use->flops))
            whole->no_flops += use->dur;
    }
}

/* A step may mix precisions, so its share of the peak is the share of it that they would take at their peaks.
 */
static void sum_flops(struct efficiency *e)
{
    struct utilization *whole = &e->whole;
    double flops = 0, time_at_peak = 0;

    vec_each (use, &e->uses) {
        if (!(use->flops > 0) || !use->dur_in_steps)
            continue;

        double calls =
            (double)use->count * (double)use->dur_in_steps / (double)use->dur / (double)whole->steps;
        flops += use->flops * calls;
        time_at_peak += use->flops * calls / (e->peaks.tflops[use->precision] * FLOPS_A_NS_IN_TFLOPS);
    }

    whole->flops = flops > 0 ? flops : NAN;
    whole->tflops = whole->flops / whole->wall / FLOPS_A_NS_IN_TFLOPS;
    whole->peak_tflops = whole->flops / time_at_peak / FLOPS_A_NS_IN_TFLOPS;
    whole->of_peak = whole->tflops / whole->peak_tflops;
}

void efficiency_finish(struct efficiency *e, const struct intern *names, struct peaks peaks)
{
    e->peaks = peaks;
    vec_each (use, &e->uses) {
        sort_and_merge(&use->calls.starts);
        use->count = use->calls.earlier + (int64_t)use->calls.starts.n;
    }

    name_kernels_and_sites(e, names);
    vec_each (use, &e->uses) {
        /* Several kinds of kernel may be one call or many. */
        if (use->lacks_starts && use->kernel_names > 1 && use->model && use->shapes) {
            use->flaw = FLAW_NOT_RECORDED;
            use->flops = use->bytes = NAN;
        }
    }

    measure_wall(e);
    place_under_roofline(e, names);
    sum_times(e);
    sum_flops(e);
}

void efficiency_free(struct efficiency *e)
{
    vec_each (use, &e->uses) {
        vec_free(&use->calls.starts);
        vec_free(&use->pipes);
    }
    map_free(&e->uses);
    map_free(&e->signatures);
    map_free(&e->kernel_times);
    map_free(&e->site_times);
    map_free(&e->steps);
}
