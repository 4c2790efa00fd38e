/* Why a named rank is slow, and at which line. */
#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "verdict/verdict.h"

/* A rank's slow steps against the same steps of its peers, as means. */
struct contrast {
    const struct member_rank *rank;
    rank_list peers;
    double own[MEASURES], usual[MEASURES];
    size_t slow_steps;
};

static void add_step(struct contrast *c, const struct step *step)
{
    double_vec values = {0};
    for (size_t m = 0; m < MEASURES; m++) {
        values.n = 0;
        vec_each (peer, &c->peers) {
            const struct step *same = step_of(*peer, step->number);
            if (same)
                vec_push(&values, same->of[m]);
        }
        c->own[m] += step->of[m];
        c->usual[m] += values.n ? median(values.v, values.n) : step->of[m];
    }
    c->slow_steps++;
    vec_free(&values);
}

/* Its one worst step is left out where others are slow too, since that may hold a stall of another kind. */
static struct contrast contrast_of(const struct verdict *v, const struct member_rank *rank, double threshold)
{
    struct contrast c = {rank, peers_of(v, rank)};
    const struct step *worst = rank->steps.v;
    size_t slow = 0;
    vec_each (step, &rank->steps) {
        slow += step->excess > threshold;
        worst = step->excess > worst->excess ? step : worst;
    }
    vec_each (step, &rank->steps)
        if ((step->excess > threshold || slow < 2) && (step != worst || rank->steps.n < 3))
            add_step(&c, step);
    for (size_t m = 0; m < MEASURES; m++) {
        c.own[m] /= (double)c.slow_steps;
        c.usual[m] /= (double)c.slow_steps;
    }
    c.slow_steps = slow;
    return c;
}

/* What a rank's kernels take beyond its peers', for a step. */
struct kernel_excess {
    double slower; /* on the same kernels and shapes */
    double total, worst, volumes[2], repeated;
    const struct kernel_sum *culprit;
    bool has_shapes;
};

static struct kernel_excess compare_kernels(const struct contrast *c)
{
    MAP(struct kernel_sum) usual = {0}; /* for one step of one peer */
    struct kernel_excess x = {0};
    vec_each (peer, &c->peers) {
        float steps = (float)((*peer)->recorded_steps * c->peers.n);
        vec_each (kernel, &(*peer)->kernels) {
            struct kernel_sum *sum = map_at(&usual, KEY(kernel->name, kernel->shapes));
            sum->count += kernel->count / steps;
            sum->total += kernel->total / steps;
            x.total -= kernel->total / steps;
            x.volumes[1] += kernel->volume / steps;
        }
    }
    vec_each (kernel, &c->rank->kernels) {
        const struct kernel_sum *like = map_find(&usual, KEY(kernel->name, kernel->shapes));
        double steps = (double)c->rank->recorded_steps, total = kernel->total / steps,
               more = total - (like ? like->total : 0);
        x.slower += like ? total - kernel->count / steps * like->total / like->count : 0;
        x.repeated += kernel->count > 1 || more < 0 ? more : 0;
        x.total += total;
        x.volumes[0] += kernel->volume / steps;
        x.has_shapes |= kernel->shapes != 0;
        x.culprit = more > x.worst ? kernel : x.culprit;
        x.worst = fmax(x.worst, more);
    }
    map_free(&usual);
    return x;
}

static void explain_computing(struct verdict *v, struct finding *f, const struct contrast *c)
{
    struct kernel_excess x = compare_kernels(c);
    const double *own = c->own, *usual = c->usual;
    double percent = 100 * (own[COMPUTING] / fmax(usual[COMPUTING], 1) - 1),
           by_clock = own[MHZ] > 0 && usual[MHZ] > 0 ? 1 - own[MHZ] / usual[MHZ] : 0;
    bool more_kernels = own[KERNELS] > 1.01 * usual[KERNELS], larger = x.volumes[0] > 1.01 * x.volumes[1];
    bool other_work = c->peers.v[0]->cohort != c->rank->cohort;
    if (x.slower < x.total / 2 && (more_kernels || larger || other_work || !x.has_shapes)) {
        f->cause = "load_imbalance";
        f->summary = xprintf(
            "Rank %" PRId64 " has more work than its peers (%s), and computes %.0f%% longer.", f->rank,
            other_work     ? "other kernels, as a heavy pipeline stage has"
            : more_kernels ? "more kernels"
                           : "larger shapes",
            percent);
        f->advice = xstrdup("Even out the work: balance sequence lengths and batch sizes across ranks, or "
                            "move layers off a heavy stage.");
    } else if (by_clock > 0.02 && by_clock * own[COMPUTING] > 0.4 * (own[COMPUTING] - usual[COMPUTING])) {
        f->cause = "low_frequency";
        f->summary = xprintf(
            "Rank %" PRId64
            " computes at %.0f MHz and its peers at %.0f MHz, so the same kernels take %.0f%% longer.",
            f->rank, own[MHZ], usual[MHZ], percent);
        f->advice = xstrdup("Check that device's temperature, power limit and clock settings, or take its "
                            "host out of the job.");
    } else {
        f->cause = "slow_compute";
        f->summary = xprintf("Rank %" PRId64 " takes %.0f%% longer than its peers for the same kernels%s.",
                             f->rank, percent, x.has_shapes ? " on the same shapes" : "");
        f->advice =
            xprintf("Check that device for throttling, memory errors and other processes, or swap it out%s.",
                    x.has_shapes ? "" : "; record shapes too, to rule out larger inputs");
    }
    f->site = x.culprit ? x.culprit->site : 0;
    f->dig = dig_command(v, c->rank, "trace-stats --kind compute --by name,shapes --top 10 | trace-write");
    put_time(v, f, "computing", own[COMPUTING]);
    put_time(v, f, "peers_computing", usual[COMPUTING]);
    put_real(&f->evidence, "kernels", round(own[KERNELS]));
    put_real(&f->evidence, "peers_kernels", round(usual[KERNELS]));
    if (x.has_shapes)
        put_ratio(&f->evidence, "input_size_ratio", x.volumes[0], x.volumes[1]);
    if (own[MHZ] > 0 && usual[MHZ] > 0) {
        put_real(&f->evidence, "mhz", round(own[MHZ]));
        put_real(&f->evidence, "peers_mhz", round(usual[MHZ]));
    }
}

/* The frame in which the rank idles most beyond its peers, while the host does one of `doings`. */
static struct idle_sum find_site(const struct member_rank *rank, const rank_list *peers, unsigned doings)
{
    MAP(struct idle_sum) frames = {0};
    struct idle_sum best = {0};
    for (size_t i = 0; i <= peers->n; i++) {
        const struct member_rank *one = i ? peers->v[i - 1] : rank;
        vec_each (idle, &one->idle) {
            struct idle_sum *sum = doings >> idle->doing & 1 ? map_at(&frames, KEY(idle->frame)) : NULL;
            if (sum)
                *sum = (struct idle_sum){idle->frame, idle->site, idle->doing,
                                         sum->time + idle->time / (double)one->recorded_steps /
                                                         (i ? -(double)peers->n : 1)};
        }
    }
    vec_each (frame, &frames)
        best = frame->time > best.time ? *frame : best;
    map_free(&frames);
    return best;
}

enum idle_cause { BY_DATA, BY_BLOCKING, BY_HOST, IDLE_CAUSES };

/* After a blocking call the queue is empty, so the device also idles while the host prepares the next kernel.
 * That is the calls' doing where there are many more of them than usual. */
static enum idle_cause split_idle(const double *own, const double *usual, double parts[IDLE_CAUSES])
{
#define MORE(measure) (own[measure] - usual[measure])
    bool frequent = own[BLOCKING_CALLS] > 1.5 * usual[BLOCKING_CALLS] + (usual[WALL] > 0 ? 1 : 7);
    parts[BY_DATA] = MORE(IDLE_BY + DOING_DATA);
    parts[BY_BLOCKING] =
        MORE(IDLE_BY + DOING_COPY) + MORE(IDLE_BY + DOING_SYNC) + (frequent ? MORE(AFTER_SYNC) : 0);
    parts[BY_HOST] = MORE(IDLE) - parts[BY_DATA] - parts[BY_BLOCKING];
    enum idle_cause cause = parts[BY_DATA] >= parts[BY_BLOCKING] ? BY_DATA : BY_BLOCKING;
    return parts[BY_HOST] > parts[cause] ? BY_HOST : cause;
}

static const char *host_doing(const struct member_rank *rank, const double *own, const double *usual,
                              const char **advice)
{
    double python = MORE(IDLE_BY + DOING_PYTHON), gc = MORE(IDLE_BY + DOING_GC),
           compile = MORE(IDLE_BY + DOING_COMPILE);
    if (!rank->sees_host) {
        *advice = "Record the host too (CPU activity, with stacks) to see what it does meanwhile.";
        return "and the profile does not show the host";
    }
    if (gc > python && gc >= compile) {
        *advice = "Collect by hand at the same step on all ranks, with gc.disable() and gc.collect().";
        return "while Python collects garbage";
    }
    if (compile > python) {
        *advice = "Keep shapes fixed or cache the compiled kernels, and profile after the warm-up.";
        return "while the host compiles";
    }
    *advice = !rank->idle.n     ? "Record with stacks (with_stack=True) to get the line; then do less Python "
                                  "between kernels, or capture the step in a graph."
              : usual[WALL] > 0 ? "Take that work out of the step or make it cheaper; if all ranks run it, "
                                  "check this host's CPU load and core binding."
                                : "Launch fewer and larger kernels: a larger batch, fused operators, "
                                  "torch.compile or a captured graph. Recording stacks slows the host too.";
    return "while the host runs Python";
}

void explain_idle(struct verdict *v, struct finding *f, const struct member_rank *rank,
                  const rank_list *peers, const double *own, const double *usual)
{
    static const char *const causes[] = {"slow_data", "sync_copy", "slow_dispatch"};
    static const unsigned doings[] = {1 << DOING_DATA, 1 << DOING_COPY | 1 << DOING_SYNC,
                                      1 << DOING_PYTHON | 1 << DOING_GC | 1 << DOING_COMPILE};
    double parts[IDLE_CAUSES];
    enum idle_cause cause = split_idle(own, usual, parts);
    const char *advice = cause == BY_DATA
                             ? "Give the data loader more workers and prefetching, and check the storage and "
                               "the preprocessing."
                             : "Keep these tensors on the device, or copy from pinned memory with "
                               "non_blocking=True; avoid .item() and .cpu() inside the step.";
    char *doing =
        cause == BY_BLOCKING
            ? xprintf("mostly through %.0f copies and synchronizations a step", own[BLOCKING_CALLS])
            : xprintf("%s%s", cause == BY_DATA || rank->sees_host ? "mostly " : "",
                      cause == BY_DATA ? "waiting for data" : host_doing(rank, own, usual, &advice));
    struct idle_sum site = find_site(rank, peers, doings[cause]);
    f->cause = causes[cause];
    f->site = site.frame;
    f->advice = xstrdup(advice);
    f->summary =
        f->rank == NONE
            ? xprintf("The %sdevice idles for %.0f%% of the step, %s.", v->judged > 1 ? "median rank's " : "",
                      100 * own[IDLE] / v->step_time, doing)
            : xprintf("Rank %" PRId64 "'s device idles %s longer than its peers' in a slow step, %s.",
                      f->rank, time_text(v, MORE(IDLE)).text, doing);
    f->dig = dig_command(
        v, rank,
        rank->from_marks ? "trace-sort -u | trace-reorder | trace-iter | trace-write --type iteration"
                         : "trace-launch --top 10 | trace-write --type gap --fields step,dur,host,frame,op");
    put_time(v, f, "idle", own[IDLE]);
    if (peers->n)
        put_time(v, f, "peers_idle", usual[IDLE]);
    put_time(v, f, "idle_for_data", fmax(parts[BY_DATA], 0));
    put_time(v, f, "idle_for_copies", fmax(parts[BY_BLOCKING], 0));
    put_time(v, f, "idle_for_host", fmax(parts[BY_HOST], 0));
    put_real(&f->evidence, "blocking_calls", round(own[BLOCKING_CALLS]));
    if (site.frame)
        put_time(v, f, "idle_at_site", site.time);
    f->caller = site.site != site.frame ? site.site : 0;
    free(doing);
}

/* With one step, only what repeats within it tells a habit from a stall. The data loader runs but once. */
static bool repeats_within_step(const struct verdict *v, const struct contrast *c, bool computing)
{
    double floor = SMALLEST_SHARE * v->step_time;
    if (computing)
        return compare_kernels(c).repeated >= floor;
    return c->own[IDLE] - c->own[LONGEST_GAP] - (c->usual[IDLE] - c->usual[LONGEST_GAP]) >= floor ||
           c->own[IDLE_BY + DOING_DATA] - c->usual[IDLE_BY + DOING_DATA] >= floor;
}

struct finding *explain_rank(struct verdict *v, const struct member_rank *rank, double threshold)
{
    struct contrast c = contrast_of(v, rank, threshold);
    bool computing = c.own[COMPUTING] - c.usual[COMPUTING] >= c.own[IDLE] - c.usual[IDLE];
    struct finding *f = NULL;
    if (rank->steps.n > 1 || repeats_within_step(v, &c, computing)) {
        f = finding_add(v, NULL, rank->rank, rank->lost);
        if (computing)
            explain_computing(v, f, &c);
        else
            explain_idle(v, f, rank, &c.peers, c.own, c.usual);
        put_int(&f->evidence, "slow_steps", (int64_t)c.slow_steps);
        put_int(&f->evidence, "steps", (int64_t)rank->steps.n);
        f->differs = compare_follows(v, rank, NULL);
    } else {
        note_add(v, "stall", rank->rank,
                 xprintf("Rank %" PRId64
                         " stalled once, for %s; one step cannot show whether it does so often.",
                         rank->rank, time_text(v, rank->lost).text));
    }
    vec_free(&c.peers);
    return f;
}
