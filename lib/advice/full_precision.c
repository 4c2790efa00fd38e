/* GEMMs, convolutions and attention in fp32 or TF32, on a device with faster units for 16-bit types. */
#include <math.h>

#include "advice/advice.h"
#include "read/hints.h"

/* Of the kernels' time. Mixed precision keeps a few small GEMMs in fp32 on purpose, such as a router's. */
#define MIN_SHARE 0.02
/* Of the time of GEMMs, convolutions and attention. A model in fp32 may cast the inputs of one kernel, such
 * as attention; with more than this in other or unknown types, it may be in mixed precision already. */
#define MAX_OTHER_SHARE 0.1
/* Of the 16-bit peak. Large bf16 GEMMs reach 0.6 to 0.7 on an H100, and about 0.4 on an MI300X. */
#define HALF_EFFICIENCY 0.6
/* A 16-bit type has half the bytes, and its peak is twice that of TF32 on every device in peaks.csv. */
#define MIN_SPEEDUP 2.0
/* The 16-bit peak over that of fp32, where they are not known: it is 4 to 16 on nearly all listed devices. */
#define DEFAULT_PEAK_RATIO 4.0

/* Kernel time in the steps. */
struct census {
    double all;
    double fp32, tf32, other;     /* of GEMMs, convolutions and attention */
    double without_flops;         /* of the first two of those */
    double by_class[CLASS_COUNT]; /* the same two */
    double certain;               /* the same two, where more than a `float` in a name shows it */
    bool has_half_units;
};

static bool multiplies(const struct kernel_row *row)
{
    return row->work_class == CLASS_GEMM || row->work_class == CLASS_CONVOLUTION ||
           row->work_class == CLASS_ATTENTION;
}

/* Indexing is left out: its time goes into indices and into tables that keep their type. */
static bool streams_activations(const struct kernel_row *row)
{
    return row->work_class == CLASS_ELEMENTWISE || row->work_class == CLASS_NORMALIZATION ||
           row->work_class == CLASS_REDUCTION || row->work_class == CLASS_LAYOUT;
}

/* The kernel's name counts first where it shows a narrower type than the operator's inputs have: the operator
 * may cast them. */
static enum precision precision_of(const struct advice_input *in, const struct kernel_row *row,
                                   const struct operator_use *use)
{
    enum precision named = precision_named(job_text(in->job, row->name));
    if (named == PRECISION_FP16 || named == PRECISION_TF32)
        return named;
    if (use->model && use->dtype)
        return use->precision;
    return named;
}

/* A kernel on 16-bit types may have `float` in its name too, for its sums or its scales. */
static bool is_certain(const struct advice_input *in, const struct kernel_row *row,
                       const struct operator_use *use)
{
    struct str name = job_text(in->job, row->name);
    return (use->model && use->dtype) || kernel_multiplies_fp32(name) || kernel_rounds_fp32(name);
}

static bool is_full(enum precision precision)
{
    return precision == PRECISION_FP32 || precision == PRECISION_TF32;
}

/* The use of a row that mixed precision could change, or NULL. The optimizer's state stays in fp32. */
static const struct operator_use *model_use(const struct advice_input *in, const struct kernel_row *row)
{
    return row->in_steps.total && row->phase != PHASE_OPTIMIZER ? use_of_row(in, row) : NULL;
}

static double half_peak(const struct peaks *peaks)
{
    return fmax(peaks->tflops[PRECISION_BF16], peaks->tflops[PRECISION_FP16]);
}

static struct census take_census(const struct advice_input *in)
{
    struct census census = {0};

    vec_each (row, &in->kernels->rows) {
        double time = (double)row->in_steps.total;
        if (row->kind == KIND_COMPUTE)
            census.all += time;

        const struct operator_use *use = multiplies(row) ? model_use(in, row) : NULL;
        if (!use)
            continue;

        enum precision precision = precision_of(in, row, use);
        if (precision == PRECISION_FP32)
            census.fp32 += time;
        else if (precision == PRECISION_TF32)
            census.tf32 += time;
        else
            census.other += time;

        if (is_full(precision))
            census.by_class[row->work_class] += time;
        if (is_full(precision) && is_certain(in, row, use))
            census.certain += time;
        if (is_full(precision) && isnan(use->flops))
            census.without_flops += time;
        census.has_half_units |=
            kernel_shows_half_units(job_text(in->job, row->name), job_text(in->job, row->operands));
    }

    const struct peaks *peaks = &in->efficiency->peaks;
    if (!isnan(half_peak(peaks)))
        census.has_half_units |= !(half_peak(peaks) <= peaks->tflops[PRECISION_FP32]);
    return census;
}

/* The roofline at 16 bits, for a call that comes no nearer to its roof than it does now. NAN where the shapes
 * or the peaks are not known. */
static double speedup_by_roofline(const struct operator_use *use, const struct peaks *peaks)
{
    if (isnan(use->of_peak) || isnan(use->tflops) || isnan(use->gbps / peaks->gbps))
        return NAN;

    /* Each as a share of the call's time now. */
    double computing = use->tflops / half_peak(peaks) / fmin(use->of_peak, HALF_EFFICIENCY);
    double moving = use->gbps / MIN_SPEEDUP / peaks->gbps / fmin(use->of_peak, 1);
    return fmax(1 / fmax(computing, moving), 1);
}

static double speedup_of_multiplying(const struct advice_input *in, const struct kernel_row *row,
                                     const struct operator_use *use)
{
    const struct peaks *peaks = &in->efficiency->peaks;
    double speedup = speedup_by_roofline(use, peaks);
    if (!isnan(speedup))
        return speedup;

    bool uses_fp32_units =
        use->bound == BOUND_COMPUTE || kernel_multiplies_fp32(job_text(in->job, row->name));
    if (!uses_fp32_units || use->bound == BOUND_MEMORY || precision_of(in, row, use) == PRECISION_TF32)
        return MIN_SPEEDUP;

    /* It lies between that of a memory-bound call and the ratio of the peaks: take their geometric mean. */
    double ratio = half_peak(peaks) / peaks->tflops[PRECISION_FP32];
    return sqrt(MIN_SPEEDUP * (isnan(ratio) ? DEFAULT_PEAK_RATIO : ratio));
}

/* Returns the time saved in the steps. */
static double speed_up(struct proposal *p, const struct kernel_row *row, double speedup)
{
    double time = (double)row->in_steps.total, fixed = SHORTEST_KERNEL * (double)row->in_steps.count;
    double saved = fmax(time - fixed, 0) * (1 - 1 / speedup);

    save_time(p, row, saved / time);
    return saved;
}

static const char *name_work(const struct census *census)
{
    double min_time = MIN_SHARE * census->all;
    bool convolves = census->by_class[CLASS_CONVOLUTION] > min_time;
    bool attends = census->by_class[CLASS_ATTENTION] > min_time;

    if (convolves && attends)
        return "GEMMs, convolutions and attention";
    if (convolves)
        return census->by_class[CLASS_GEMM] > min_time ? "GEMMs and convolutions" : "Convolutions";
    return attends ? "GEMMs and attention" : "GEMMs";
}

static void describe(struct proposal *p, const struct advice_input *in, const struct census *census)
{
    double full = census->fp32 + census->tf32;
    const char *type = "fp32 or TF32";
    if (census->tf32 < MIN_SHARE * census->all && census->fp32 > census->tf32)
        type = "fp32";
    else if (census->fp32 < MIN_SHARE * census->all)
        type = "TF32";

    bool is_rough = census->without_flops > full / 2;
    const char *basis = "";
    if (is_rough && !in->efficiency->whole.has_shapes)
        basis = " The estimate is from kernel names; record shapes for a closer one.";
    else if (is_rough)
        basis = " Their FLOPs are not known, so the estimate is rough.";
    p->summary = xprintf("%s in %s take %.0f%% of the kernel time.%s", name_work(census), type,
                         100 * full / census->all, basis);

    const double *peaks = in->efficiency->peaks.tflops;
    bool lacks_bf16 = isnan(peaks[PRECISION_BF16]) && !isnan(peaks[PRECISION_FP16]);
    bool could_use_tf32 = !isnan(peaks[PRECISION_TF32]) && census->fp32 > census->tf32;
    if (in->is_serving) {
        p->advice = xprintf("Serve %s in %s, and check its accuracy.",
                            census->other > full ? "this part too" : "the model",
                            lacks_bf16 ? "fp16" : "bf16 or fp16");
        return;
    }

    const char *half = lacks_bf16 ? "fp16 with loss scaling" : "bf16";
    if (isnan(half_peak(&in->efficiency->peaks)))
        half = "bf16 or fp16";
    p->advice = xprintf("Run %s in %s (torch.autocast), and check its accuracy.%s",
                        census->other > full ? "this part too" : "the model", half,
                        could_use_tf32 ? " Allowing TF32 is a smaller change that gains part of this." : "");
}

static void propose(void *state, const struct advice_input *in, struct proposal *p)
{
    (void)state;
    if (in->rank->on_host)
        return;

    struct census census = take_census(in);
    double full = census.fp32 + census.tf32;
    if (!census.has_half_units || !(census.certain > MIN_SHARE * census.all))
        return;

    /* What a job in mixed precision still has in fp32 around its GEMMs, it has there on purpose. */
    bool changes_activations = census.other < MAX_OTHER_SHARE * (census.other + full);
    double saved = 0, around = 0;

    vec_each (row, &in->kernels->rows) {
        const struct operator_use *use = model_use(in, row);
        if (!use || !is_full(precision_of(in, row, use)))
            continue;

        if (multiplies(row)) {
            saved += speed_up(p, row, speedup_of_multiplying(in, row, use));
        } else if (changes_activations && streams_activations(row)) {
            speed_up(p, row, MIN_SPEEDUP);
            around += (double)row->in_steps.total;
        }
    }

    double steps = (double)in->efficiency->whole.steps;
    assume_time(p, "kernel_time", full / steps);
    assume_number(p, "speedup", full / (full - saved));
    assume_time(p, "time_without_flops", census.without_flops / steps);
    assume_time(p, "halved_time", around / steps);
    describe(p, in, &census);
}

const struct advice_rule full_precision_rule = {.cause = "full_precision", .propose = propose};
