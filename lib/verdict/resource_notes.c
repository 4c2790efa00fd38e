/* The notes on memory that grows, is nearly full or is uneven. */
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
        if (memory && memory->steps >= MIN_GROWING_STEPS &&
            (double)memory->least_growth > MIN_GROWTH * (double)memory->allocated)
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

        double share = (double)MAX(memory->allocated, memory->reserved) / (double)memory->capacity;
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
    add_number(note, "reserved", (double)MAX(memory->allocated, memory->reserved));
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
            if (peak > OUTSTANDING_PEAK * usual && peak - usual > MIN_OUTSTANDING_BYTES)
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
}
