#include "verdict/phrases.h"

#include <stdio.h>

/* A kernel's name, and a list of ranks, is cut to this many bytes in a sentence. */
enum { LONGEST_NAME = 60, MOST_LISTED_RANKS = 200 };

const char *const idling_causes[IDLING_COUNT] = {"slow_data", "sync_copy", "slow_dispatch",
                                                 "unexplained_idle"};

struct human time_text(const struct inquiry *q, double time)
{
    struct human human = human_time(time);
    if (q->verdict->in_ticks)
        snprintf(human.text, sizeof human.text, "%.0f ticks", time);
    return human;
}

double percent_of_step(const struct inquiry *q, double time)
{
    return 100 * time / q->step_time;
}

double percent_more(double own, double usual)
{
    return 100 * (own / fmax(usual, 1) - 1);
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void add_name(struct buf *text, struct str name)
{
    if (name.n <= LONGEST_NAME) {
        buf_add(text, name);
        return;
    }

    size_t head = LONGEST_NAME / 2, tail = name.n - LONGEST_NAME / 2;
    while (head && continues_character(name.p[head]))
        head--;
    while (tail < name.n && continues_character(name.p[tail]))
        tail++;

    buf_add(text, (struct str){name.p, head});
    buf_text(text, "…");
    buf_add(text, str_after(name, tail));
}

void add_ranks(struct buf *text, const int_vec *ranks)
{
    struct buf list = {0};
    buf_ranges(&list, ranks->v, ranks->n);

    struct str all = buf_str(&list);
    const char *cut = all.n > MOST_LISTED_RANKS ? memrchr(all.p, ',', MOST_LISTED_RANKS) : NULL;
    buf_add(text, cut ? str_between(all.p, cut) : all);
    buf_text(text, cut ? " and more" : "");
    buf_free(&list);
}

char *take_text(struct buf *text)
{
    buf_str(text);
    return text->p;
}

char *dig_command(const struct inquiry *q, size_t place, const char *filters)
{
    const struct rank *rank = rank_at(q, place);
    const struct rank_summary *summary = &rank->summary;
    if (summary->from_marks)
        filters = "trace-sort -u | trace-reorder | trace-iter | trace-write --type iteration";
    else if (!summary->kernels.n && !has_graph(summary) && !summary->sees_host)
        return NULL;

    struct str path = job_text(q->job, rank->origin.path);
    struct buf command = {0};
    buf_text(&command, str_starts(path, "-") && path.n > 1 ? "trace-read -- " : "trace-read ");
    buf_shell_word(&command, path.n > 1 ? path : STR("PROFILE"));

    /* One file may hold several ranks. */
    bool shares_file = false;
    vec_each (other, &q->job->ranks)
        shares_file |= other != rank && path.n && other->origin.path == rank->origin.path;
    if (shares_file)
        buf_printf(&command, " | jq -c 'select(.rank == %" PRId64 ")'", rank->rank);

    buf_printf(&command, " | %s", filters);
    return take_text(&command);
}

char *dig_into_kernels(const struct inquiry *q, size_t rank)
{
    return dig_command(q, rank,
                       q->on_host ? "trace-stats --kind op --by name,shapes --top 10 | trace-write"
                                  : "trace-stats --kind compute --by name,shapes --top 10 | trace-write");
}

char *dig_into_idling(const struct inquiry *q, size_t rank)
{
    if (q->on_host || !(q->ranks[rank].mean.of[KERNELS] > 1))
        return dig_command(
            q, rank,
            "trace-replay --path | trace-stats --kind host,copy --by site,op --top 10 | trace-write");
    return dig_command(
        q, rank,
        "trace-launch --top 10 | trace-write --type gap --fields step,dur,after_launch,host,frame,host_op");
}

void add_idling(struct buf *text, const struct inquiry *q, enum idling idling, struct host_place place,
                const struct measures *own)
{
    if (idling == IDLING_FOR_DATA) {
        buf_text(text, "waiting for data");
    } else if (idling == IDLING_FOR_COPIES) {
        buf_printf(text, "in %.0f copies and synchronizations a step", own->of[BLOCKING_CALLS]);
    } else if (idling == IDLING_UNEXPLAINED) {
        buf_text(text, "for no reason that the profile shows");
    } else if (place.cause == IDLE_GC) {
        buf_text(text, "while Python collects garbage");
    } else if (place.cause == IDLE_COMPILE) {
        buf_text(text, "while the host compiles");
    } else if (place.cause == IDLE_ALLOCATOR) {
        buf_text(text, "while the runtime allocates and frees memory");
    } else if (place.site) {
        buf_text(text, q->on_host ? "in Python" : "while the host runs Python");
    } else if (place.op) {
        buf_text(text, "while the host runs operators, most of all ");
        add_name(text, job_text(q->job, place.op));
    } else {
        buf_text(text, q->on_host ? "in code that the profile does not show"
                                  : "because the host launches the next work late");
    }
}

static const char *advice_on_host_work(const struct inquiry *q, struct host_place place, bool whole_job)
{
    if (place.cause == IDLE_GC)
        return "Keep fewer Python objects alive, or gc.freeze() them; collect by hand at the same step on "
               "all ranks, and seldom.";
    if (place.cause == IDLE_COMPILE)
        return "Keep shapes fixed or cache the compiled kernels, and profile after the warm-up.";
    if (place.cause == IDLE_ALLOCATOR)
        return "Keep the shapes steady, do not empty the allocator's cache inside the step, and leave it "
               "some free memory.";
    if (!place.site)
        return "Record with PyTorch's profiler and with_stack=True to get the line; then do less between "
               "kernels, or capture the step in a graph.";
    if (!whole_job)
        return "Take that work out of the step or make it cheaper; if all ranks run it, check this host's "
               "CPU load and core binding.";
    if (q->on_host)
        return "Use fewer and larger operators: a larger batch, or torch.compile. Recording stacks slows "
               "Python too.";
    return "Launch fewer and larger kernels: a larger batch, fused operators, torch.compile or a captured "
           "graph. Recording stacks slows the host too.";
}

char *advice_on_idling(const struct inquiry *q, size_t rank, enum idling idling, struct host_place place,
                       bool whole_job)
{
    if (idling == IDLING_FOR_DATA)
        return xstrdup("Give the data loader more workers and prefetching, and check the storage and the "
                       "preprocessing.");
    if (idling == IDLING_FOR_COPIES)
        return xstrdup("Keep these tensors on the device, or copy them at once from pinned memory with "
                       "non_blocking=True; avoid .item() and .cpu() inside the step.");
    if (idling == IDLING_FOR_HOST)
        return xstrdup(advice_on_host_work(q, place, whole_job));

    if (!rank_at(q, rank)->summary.sees_host)
        return xstrdup("Record a timeline with the host in it (CPU activity, with stacks) to see what it "
                       "does meanwhile.");
    return xstrdup("The work had been launched already, so the host is not late. Record all device activity "
                   "unfiltered, with synchronization events, and check for other processes on the device.");
}

void add_idle_evidence(struct finding *f, const struct measures *own, const struct idle_parts *parts)
{
    add_time(f, "idle_for_data", fmax(parts->of[IDLING_FOR_DATA], 0));
    add_time(f, "idle_for_copies", fmax(parts->of[IDLING_FOR_COPIES], 0));
    add_time(f, "idle_for_host", fmax(parts->of[IDLING_FOR_HOST], 0));
    add_time(f, "idle_unexplained", fmax(parts->of[IDLING_UNEXPLAINED], 0));
    add_number(f, "blocking_calls", round(own->of[BLOCKING_CALLS]));
}
