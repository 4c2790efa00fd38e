#include "analysis/efficiency.h"

#include <math.h>

#include "base/sort.h"

/* The kernels of one call come close together, so that a call is forgotten when this many later ones have
 * come. */
enum { CALLS_KEPT = 2048 };

/* Calls in a precision with no known peak cannot take longer at that peak than they did. Up to this share of
 * the time of all calls with FLOPs, they therefore move the MFU by about a point at most. */
#define MAX_SHARE_WITH_NO_PEAK 0.01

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

    sort_unique(starts);
    size_t forgotten = starts->n - MIN(starts->n, (size_t)CALLS_KEPT);
    starts->n -= forgotten;
    memmove(starts->v, starts->v + forgotten, starts->n * sizeof *starts->v);
    calls->earlier += (int64_t)forgotten;
}

/* Whether the device's own speed decides how long a span or a kernel_row takes: it is no communication, and
 * no copy to or from the host. */
#define USES_DEVICE(work) uses_device((work)->kind, (work)->role, (work)->direction)

static bool uses_device(enum kind kind, enum role role, enum direction direction)
{
    if (kind == KIND_COPY)
        return direction != DIRECTION_TO_DEVICE && direction != DIRECTION_TO_HOST;
    return kind == KIND_COMPUTE && role != ROLE_DATA;
}

/* Work that says nothing of an operator goes by the name of its kernel. */
struct signature_key {
    uint32_t op, shapes, operands, kernel;
};

/* Of a span or a kernel_row. */
#define SIGNATURE_KEY(work, name) \
    ((struct signature_key){(work)->op, (work)->shapes, (work)->operands, \
                            (work)->op || (work)->operands ? 0 : (name)})

static const struct signature_key bare_key = {.kernel = NO_ID};

static struct str key_bytes(const struct signature_key *key)
{
    return (struct str){(const char *)key, sizeof *key};
}

static bool has_only_name(struct signature_key key)
{
    return !key.op && !key.shapes && !key.operands;
}

/* A kernel with only a name has a signature of its own if any of its calls has the vendor's measures. */
static const struct signature *find_signature(const struct efficiency *e, struct signature_key key)
{
    const struct signature *own = map_find(&e->signatures, key_bytes(&key));
    return own || !has_only_name(key) ? own : map_find(&e->signatures, key_bytes(&bare_key));
}

/* Calls that differ only in a value that does not change their work are one use. */
static struct signature describe(struct efficiency *e, struct intern *names, const struct span *span,
                                 bool is_bare)
{
    struct described_call call = work_of((struct call){
        name_text(names, span->op), name_text(names, span->shapes), name_text(names, span->operands)});
    struct operator_use use = {.op = name_add(names, call.op),
                               .shapes = name_add(names, call.shapes),
                               .dtype = name_add(names, call.work.dtype),
                               .shapes_are_list = call.shapes_are_list,
                               .is_of_bare_kernels = is_bare,
                               .model = call.work.model,
                               .flaw = call.work.flaw,
                               .precision = call.work.precision,
                               .flops = flops_of(&call.work),
                               .bytes = call.work.bytes};

    size_t known = e->uses.n;
    uint32_t kernel = use.op ? 0 : lasting_name(span);
    if (is_bare)
        kernel = NO_ID;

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
    enum { MAX_PIPES = 64 }; /* a core has about a dozen */
    if (!str_starts(pipes, "{") || !str_ends(pipes, "}"))
        return;
    use->dur_with_pipes += dur;

    struct str members = {pipes.p + 1, pipes.n - 2}, member, key;
    while (str_split(&members, ",", &member) && str_split(&member, "\":", &key)) {
        double value;
        if (key.n > 1 && member.n && use->pipes.n < MAX_PIPES && parse_double(member, &value))
            pipe_named(use, names, str_after(key, 1))->sum += value * (double)dur;
    }
}

void efficiency_add(struct efficiency *e, struct job *job, const struct rank *rank)
{
    started_each (work, rank) {
        if (!USES_DEVICE(work))
            continue;

        struct signature_key key = SIGNATURE_KEY(work, lasting_name(work));
        bool is_bare = has_only_name(key) && !work->pipes;

        size_t known = e->signatures.n;
        struct signature *signature = map_at(&e->signatures, key_bytes(is_bare ? &bare_key : &key));
        if (e->signatures.n > known)
            *signature = describe(e, &job->names, work, is_bare);

        struct operator_use *use = &e->uses.v[signature->use];
        if (use->op) {
            count_call(&use->calls, signature->is_one_kernel ? NONE : work->op_ts);
            use->lacks_starts |= !signature->is_one_kernel && work->op_ts == NONE;
        }
        add_pipes(use, &job->names, job_text(job, work->pipes), work->dur);
    }
}

struct operator_use *efficiency_use_of(const struct efficiency *e, const struct span *span)
{
    const struct signature *signature = find_signature(e, SIGNATURE_KEY(span, lasting_name(span)));
    return signature && USES_DEVICE(span) ? &e->uses.v[signature->use] : NULL;
}

static void add_times(struct efficiency *e, const struct kernel_table *kernels)
{
    vec_each (row, &kernels->rows) {
        const struct signature *signature = find_signature(e, SIGNATURE_KEY(row, row->name));
        if (!signature || !USES_DEVICE(row))
            continue;

        struct operator_use *use = &e->uses.v[signature->use];
        use->kernels += row->all.count;
        use->dur += row->all.total;
        use->dur_in_steps += row->in_steps.total;

        if (use->is_of_bare_kernels) {
            vec_push(&e->bare_kernels, (struct bare_kernel){row->name, row->site, .count = row->all.count,
                                                            .dur = row->all.total});
            continue;
        }

        *map_at(&e->kernel_times, KEY(signature->use, row->name)) += row->all.total;
        if (row->site)
            *map_at(&e->site_times, KEY(signature->use, row->site)) += row->all.total;
    }
}

/* Of two with the same time, the first in the alphabet counts, so that the order of the input does not
 * matter. */
static void keep_longest(const struct intern *names, uint32_t name, int64_t time, uint32_t *longest,
                         int64_t *max_time)
{
    bool is_earlier = str_compare(name_text(names, name), name_text(names, *longest)) < 0;
    if (!*longest || time > *max_time || (time == *max_time && is_earlier)) {
        *longest = name;
        *max_time = time;
    }
}

static void name_kernels_and_sites(struct efficiency *e, const struct intern *names)
{
    enum { USE, NAME }; /* in the keys */
    int64_t *max_time = xcalloc(e->uses.n, sizeof *max_time);

    vec_each (time, &e->kernel_times) {
        const int64_t *key = map_ints(&e->kernel_times, time);
        keep_longest(names, (uint32_t)key[NAME], *time, &e->uses.v[key[USE]].kernel, &max_time[key[USE]]);
        e->uses.v[key[USE]].kernel_names++;
        if (e->uses.v[key[USE]].precision == PRECISION_FP32)
            e->uses.v[key[USE]].rounds_fp32 |= kernel_rounds_fp32(name_text(names, (uint32_t)key[NAME]));
    }

    vec_each (time, &e->site_times) {
        const int64_t *key = map_ints(&e->site_times, time);
        keep_longest(names, (uint32_t)key[NAME], *time, &e->uses.v[key[USE]].site, &max_time[key[USE]]);
        e->uses.v[key[USE]].sites++;
    }
    xfree(max_time);
}

SORT_DEFINE(sort_by_name_and_site, struct bare_kernel,
            a->name != b->name ? a->name < b->name : a->site < b->site)
SORT_DEFINE_WITH(sort_longest_first, struct bare_kernel, struct intern,
                 a->dur != b->dur ? a->dur > b->dur
                                  : str_compare(name_text(context, a->name), name_text(context, b->name)) < 0)

/* Takes the rows of one name from `*row` on, which stand by site. */
static struct bare_kernel sum_of_name(const struct bare_kernel **row, const struct bare_kernel *end,
                                      const struct intern *names)
{
    struct bare_kernel sum = {(*row)->name};
    int64_t max_time = 0;

    while (*row < end && (*row)->name == sum.name) {
        uint32_t site = (*row)->site;
        int64_t time = 0;
        for (; *row < end && (*row)->name == sum.name && (*row)->site == site; ++*row) {
            time += (*row)->dur;
            sum.count += (*row)->count;
        }

        sum.dur += time;
        if (site) {
            keep_longest(names, site, time, &sum.site, &max_time);
            sum.sites++;
        }
    }
    return sum;
}

/* Until now there is one for each row. */
static void sum_bare_kernels(struct efficiency *e, const struct intern *names)
{
    struct bare_kernel *all = e->bare_kernels.v;
    size_t rows = e->bare_kernels.n, sums = 0;
    if (!rows)
        return;

    sort_by_name_and_site(all, rows);
    for (const struct bare_kernel *row = all; row < all + rows;)
        all[sums++] = sum_of_name(&row, all + rows, names);

    e->bare_kernels.n = sums;
    sort_longest_first(all, sums, names);
}

struct operator_use efficiency_bare_use(const struct efficiency *e, const struct bare_kernel *kernel)
{
    struct operator_use use = e->uses.v[map_find(&e->signatures, key_bytes(&bare_key))->use];
    use.kernel = kernel->name;
    use.site = kernel->site;
    use.sites = kernel->sites;
    use.count = use.kernels = kernel->count;
    use.dur = kernel->dur;
    return use;
}

static void measure_wall(struct utilization *whole, const struct rank *rank)
{
    whole->steps = MAX((int64_t)rank->steps.n, 1);
    vec_each (step, &rank->steps)
        whole->wall += (double)step->wall;
    whole->wall /= (double)whole->steps;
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

/* A step may mix precisions, so its MFU is the share of it that they would take at their peaks.
 */
static void sum_flops(struct efficiency *e)
{
    struct utilization *whole = &e->whole;
    double flops = 0, time_at_peak = 0, flops_with_peak = 0;
    int64_t dur = 0, dur_with_no_peak = 0;

    vec_each (use, &e->uses) {
        if (!(use->flops > 0) || !use->dur_in_steps)
            continue;

        double calls =
            (double)use->count * (double)use->dur_in_steps / (double)use->dur / (double)whole->steps;
        flops += use->flops * calls;
        dur += use->dur_in_steps;

        double peak = e->peaks.tflops[use->precision];
        if (isnan(peak)) {
            dur_with_no_peak += use->dur_in_steps;
        } else {
            flops_with_peak += use->flops * calls;
            time_at_peak += use->flops * calls / (peak * FLOPS_A_NS_IN_TFLOPS);
        }
    }

    whole->flops = flops > 0 ? flops : NAN;
    whole->tflops = whole->flops / whole->wall / FLOPS_A_NS_IN_TFLOPS;
    whole->peak_tflops = flops_with_peak / time_at_peak / FLOPS_A_NS_IN_TFLOPS;
    if ((double)dur_with_no_peak > MAX_SHARE_WITH_NO_PEAK * (double)dur)
        whole->peak_tflops = NAN;
    whole->of_peak = whole->tflops / whole->peak_tflops;
}

void efficiency_finish(struct efficiency *e, const struct job *job, const struct rank *rank,
                       const struct kernel_table *kernels, struct peaks peaks)
{
    const struct intern *names = &job->names;
    e->peaks = peaks;
    add_times(e, kernels);
    vec_each (use, &e->uses) {
        sort_unique(&use->calls.starts);
        use->count = use->op ? use->calls.earlier + (int64_t)use->calls.starts.n : use->kernels;
    }

    sum_bare_kernels(e, names);
    name_kernels_and_sites(e, names);
    vec_each (use, &e->uses) {
        /* Several kinds of kernel may be one call or many. */
        if (use->lacks_starts && use->kernel_names > 1 && use->model && use->shapes) {
            use->flaw = FLAW_NOT_RECORDED;
            use->flops = use->bytes = NAN;
        }
    }

    measure_wall(&e->whole, rank);
    apply_roofline(e);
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
    vec_free(&e->bare_kernels);
}
