#include "verdict/resource_notes.h"

#include <inttypes.h>

#include "verdict/phrases.h"

static struct finding *add_resource_note(struct inquiry *q, const char *cause, size_t rank,
                                         struct buf *summary, const char *advice)
{
    struct finding *note = add_note(q, cause, rank_at(q, rank)->rank);
    note->summary = str_copy(buf_str(summary));
    note->advice = xstrdup(advice);
    buf_free(summary);
    return note;
}

/* The factor for the time of each kernel, by its rank and name. */
struct speedups {
    const struct job_graph *graph;
    MAP(double) factors;
};

static double speedup_of(const void *context, size_t rank, size_t slot, uint32_t label)
{
    const struct speedups *speedups = context;
    const double *factor =
        map_find(&speedups->factors, KEY((int64_t)rank, label_at(speedups->graph, label)->name));
    (void)slot;
    return factor ? *factor : 1;
}

static double kernel_time_in_step(const struct rank *rank, uint32_t name)
{
    double total = 0;
    vec_each (kernel, &rank->summary.kernels)
        if (kernel->name == name)
            total += kernel->total;
    return total / (double)rank->steps.n;
}

static bool is_among(const struct slow_operator *slow, const struct slow_operator *named, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (named[i].op == slow->op && named[i].shapes == slow->shapes)
            return true;
    return false;
}

/* What the job's step gains if every rank that runs these operators loses their excess. The graph knows
 * kernels and not shapes, so that all calls of an operator's main kernel share the loss. */
static double gain_of_job(const struct inquiry *q, const struct slow_operator *named, size_t count)
{
    struct speedups speedups = {.graph = q->graph};

    judged_each (place, q) {
        vec_each (slow, &rank_at(q, place)->summary.slow_operators) {
            double time =
                is_among(slow, named, count) ? kernel_time_in_step(rank_at(q, place), slow->kernel) : 0;
            if (time <= 0)
                continue;

            size_t known = speedups.factors.n;
            double *factor = map_at(&speedups.factors, KEY((int64_t)place, slow->kernel));
            if (speedups.factors.n > known)
                *factor = 1;
            *factor = fmax(*factor - (double)slow->excess / time, 0);
        }
    }

    struct timing faster = timing_copy(q->graph, &q->base);
    scale_job(q->graph, &faster, speedup_of, &speedups);
    struct replay before = replay_job(q->graph, &q->base), after = replay_job(q->graph, &faster);
    double gain = mean_step(q->graph, &before) - mean_step(q->graph, &after);

    replay_free(&before);
    replay_free(&after);
    timing_free(&faster);
    map_free(&speedups.factors);
    return gain;
}

/* Its name and shapes, and then "(61 TFLOP/s, 1.20 ms to gain)". */
static void put_slow_operator(struct buf *text, const struct job *job, const struct slow_operator *slow)
{
    enum { LONGEST_SHAPES = 40 };
    struct str shapes = job_text(job, slow->shapes);
    buf_add(text, job_text(job, slow->op));
    if (shapes.n && shapes.n <= LONGEST_SHAPES)
        buf_printf(text, " %.*s", STR_ARG(shapes));

    if (slow->is_memory_bound || isnan(slow->tflops))
        buf_printf(text, " (%.0f GB/s", slow->gbps);
    else
        buf_printf(text, " (%.3g TFLOP/s", slow->tflops);
    buf_printf(text, ", %s to gain)", human_time((double)slow->headroom).text);
}

/* The rank that computes longest sets the pace, unless it has a finding of its own. */
static size_t find_pacemaker(const struct inquiry *q)
{
    size_t pacemaker = typical_rank(q, COMPUTING);
    judged_each (rank, q) {
        bool computes_more = q->ranks[rank].mean.of[COMPUTING] > q->ranks[pacemaker].mean.of[COMPUTING];
        bool can_tell = rank_at(q, rank)->summary.slow_operators.n > 0;
        if (!is_named(q, rank) && can_tell &&
            (computes_more || !rank_at(q, pacemaker)->summary.slow_operators.n))
            pacemaker = rank;
    }
    return pacemaker;
}

static void note_headroom(struct inquiry *q)
{
    size_t rank = find_pacemaker(q);
    const struct slow_operator *named = rank_at(q, rank)->summary.slow_operators.v;
    size_t count = LEAST(rank_at(q, rank)->summary.slow_operators.n, (size_t)NAMED_OPERATORS);
    double computing = q->ranks[rank].mean.of[COMPUTING], headroom = 0;
    for (size_t i = 0; i < count; i++)
        headroom += (double)named[i].headroom;
    if (computing < MOSTLY_COMPUTING * q->step_time || headroom < NOTABLE_HEADROOM * q->step_time)
        return;

    /* A coarse graph has no kernels, and leaves only the rank's own replay. */
    double gain = q->graph->coarse ? headroom : fmin(gain_of_job(q, named, count), headroom);
    if (gain < NOTABLE_HEADROOM * q->step_time)
        return;

    struct buf text = {0};
    buf_printf(
        &text,
        "A step would be %s (%.0f%%) shorter if %s ran as well as the best large calls on rank %" PRId64 ": ",
        human_time(gain).text, 100 * gain / q->step_time, count > 1 ? "these operators" : "this operator",
        rank_at(q, rank)->rank);
    for (size_t i = 0; i < count; i++) {
        put_slow_operator(&text, q->job, &named[i]);
        buf_text(&text, i + 1 < count ? ", " : ".");
    }

    struct finding *note = add_resource_note(
        q, "headroom", rank, &text,
        "Try other shapes, layouts or data types for them, or fuse those that only move memory.");
    note->lost = gain;
    note->site = named->site;
    note->op = named->op;
    note->dig = dig_command(q, rank,
                            "trace-efficiency | trace-sort -k headroom:desc | trace-write --type efficiency");
    add_time(note, "computing", computing);
    add_time(note, "headroom", headroom);
}

/* The memory that the rank computes in: that of its fullest device, or the host's if it has none. NULL if not
 * known. */
static const struct memory_sum *main_memory(const struct rank *rank)
{
    const struct memory_sum *chosen = NULL;
    vec_each (memory, &rank->summary.memories)
        if ((memory->device == NONE) == rank->on_host && memory->allocated > (chosen ? chosen->allocated : 0))
            chosen = memory;
    return chosen;
}

/* Of the ranks for which one check of memory fails, the one for which it fails by most. */
struct worst_memory {
    size_t rank, ranks;
    const struct memory_sum *memory;
    double measure;
};

static void keep_worst(struct worst_memory *worst, size_t rank, const struct memory_sum *memory,
                       double measure)
{
    if (!worst->ranks++ || measure > worst->measure)
        *worst = (struct worst_memory){rank, worst->ranks, memory, measure};
}

/* Ends the sentence, and takes it over. */
static struct finding *add_memory_note(struct inquiry *q, const char *cause, const struct worst_memory *worst,
                                       struct buf *text, const char *advice)
{
    if (worst->ranks > 1)
        buf_printf(text, "; it is the worst of %zu such ranks", worst->ranks);
    buf_char(text, '.');

    struct finding *note = add_resource_note(q, cause, worst->rank, text, advice);
    note->dig = dig_command(q, worst->rank, "trace-memory | trace-write --type memory_live");
    add_number(note, "allocated", (double)worst->memory->allocated);
    add_number(note, "ranks", (double)worst->ranks);
    return note;
}

static void note_growth(struct inquiry *q)
{
    struct worst_memory worst = {0};
    judged_each (rank, q) {
        const struct memory_sum *memory = main_memory(rank_at(q, rank));
        if (memory && memory->steps >= FEWEST_GROWING_STEPS &&
            (double)memory->least_growth > LEAST_GROWTH * (double)memory->allocated)
            keep_worst(&worst, rank, memory, (double)memory->growth / (double)memory->steps);
    }
    if (!worst.ranks)
        return;

    const struct memory_sum *memory = worst.memory;
    struct buf text = {0};
    buf_printf(&text,
               "The memory of rank %" PRId64 " grows in each of %" PRId64
               " steps, by %s a step, to a peak of %s",
               rank_at(q, worst.rank)->rank, memory->steps, human_size(worst.measure).text,
               human_size((double)memory->allocated).text);

    struct finding *note = add_memory_note(
        q, "memory_growth", &worst, &text,
        "Look for tensors that are kept from step to step, such as a loss that is stored without detach().");
    add_number(note, "growth", round(worst.measure));
    add_number(note, "steps", (double)memory->steps);
}

static void note_full(struct inquiry *q)
{
    struct worst_memory worst = {0};
    judged_each (rank, q) {
        const struct memory_sum *memory = main_memory(rank_at(q, rank));
        if (!memory || memory->capacity <= 0)
            continue;

        double share = (double)MOST(memory->allocated, memory->reserved) / (double)memory->capacity;
        if (share >= NEARLY_FULL)
            keep_worst(&worst, rank, memory, share);
    }
    if (!worst.ranks)
        return;

    const struct memory_sum *memory = worst.memory;
    struct buf text = {0};
    buf_printf(&text,
               "The allocator of rank %" PRId64
               " takes %.0f%% of its device's %s, with %s in tensors at the peak",
               rank_at(q, worst.rank)->rank, 100 * worst.measure, human_size((double)memory->capacity).text,
               human_size((double)memory->allocated).text);

    struct finding *note = add_memory_note(q, "memory_near_capacity", &worst, &text,
                                           "If tensors fill it, use smaller batches, recomputation or "
                                           "sharding; if they do not, the rest is cached or "
                                           "fragmented.");
    note->site = memory->site;
    note->op = memory->op;
    add_number(note, "reserved", (double)MOST(memory->allocated, memory->reserved));
    add_number(note, "capacity", (double)memory->capacity);
}

/* The usual peak among these ranks; NAN unless two of them have one. */
static double usual_peak(const struct inquiry *q, const id_vec *members)
{
    double_vec peaks = {0};
    vec_each (rank, members) {
        const struct memory_sum *memory = main_memory(rank_at(q, *rank));
        if (memory)
            vec_push(&peaks, (double)memory->allocated);
    }

    double usual = peaks.n > 1 ? lower_median(peaks.v, peaks.n) : NAN;
    vec_free(&peaks);
    return usual;
}

static void note_uneven(struct inquiry *q)
{
    struct worst_memory worst = {0};
    vec_each (members, &q->cohorts.members) {
        double usual = usual_peak(q, members);
        vec_each (rank, members) {
            const struct memory_sum *memory = main_memory(rank_at(q, *rank));
            double peak = memory ? (double)memory->allocated : 0;
            if (peak > OUTSTANDING_PEAK * usual && peak - usual > LEAST_OUTSTANDING_BYTES)
                keep_worst(&worst, *rank, memory, peak - usual);
        }
    }
    if (!worst.ranks)
        return;

    double peak = (double)worst.memory->allocated, usual = peak - worst.measure;
    struct buf text = {0};
    buf_printf(&text,
               "The memory of rank %" PRId64 " peaks at %s, against %s on the ranks that do the same work",
               rank_at(q, worst.rank)->rank, human_size(peak).text, human_size(usual).text);

    struct finding *note = add_memory_note(
        q, "memory_imbalance", &worst, &text,
        "That rank runs out first: compare what it holds at its peak with what a peer holds.");
    note->site = worst.memory->site;
    note->op = worst.memory->op;
    add_number(note, "usual", usual);
}

void note_resources(struct inquiry *q)
{
    note_full(q);
    note_growth(q);
    note_uneven(q);
    if (q->step_time > 0)
        note_headroom(q);
}
