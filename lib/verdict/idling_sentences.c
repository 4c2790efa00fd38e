/* What the verdict says of idle time, on one rank or on all. The advice is checked against the profile. */
#include "verdict/phrases.h"

const char thread_advice[] =
    "Move that thread's work into a process of its own, or let it sleep between rounds.";

static const char scheduler_advice[] =
    "Turn on the engine's asynchronous or overlapped scheduling, so that the host prepares a step while the "
    "device runs the one before. Or make that line cheaper, and give the process a core of its own.";

/* What the host does in a frame, and what helps. */
static const struct {
    const char *does, *advice;
} frame_works[FRAME_WORK_COUNT] = {
    [FRAME_UNKNOWN] = {"runs Python", NULL},
    [FRAME_OPERATORS] = {"runs Python",
                         "Check this host's CPU load and core binding, and what else that line does on "
                         "this rank."},
    [FRAME_FILES] = {"reads or writes files", "Do that less often, or in the background, as an asynchronous "
                                              "checkpoint does; check the storage."},
    [FRAME_COMPRESSION] = {"compresses or unpacks data",
                           "Do that in another process, at a lower level, or not at all."},
    [FRAME_SUBPROCESS] = {"waits for another program",
                          "Do not wait for that program inside the step: run it in the "
                          "background, or seldom."},
    [FRAME_NETWORK] = {"waits for the network", "Make that request in the background, or seldom."},
    [FRAME_SLEEP] = {"sleeps", "Take that pause out of the step."},
    [FRAME_LOGGING] = {"logs", "Log less and less often, or hand the values to another process."},
    [FRAME_EVALUATION] = {"evaluates the model",
                          "Evaluate less often, or share the evaluation out among all ranks."},
    [FRAME_HOOK] = {"runs a hook", "Remove that hook if it is only for debugging, or run it in few steps."},
};

/* Whether the time goes into moving bytes, and not into the number of calls. */
bool is_bound_by_bytes(const struct measures *own)
{
    const double *of = own->of;
    double idle = of[IDLE_BY + IDLE_COPY] + of[IDLE_BY + IDLE_SYNC] + of[AFTER_SYNC];
    return of[COPY_BYTES] >= MIN_BYTES_OF_LARGE_COPY && of[COPY_TIME] > idle / 2 &&
           of[COPY_BYTES] >= MIN_BYTES_OF_LARGE_COPY * of[BLOCKING_CALLS] / FREQUENT_BLOCKING_CALLS;
}

static bool is_mostly(const struct measures *own, enum measure bytes)
{
    return own->of[bytes] > own->of[COPY_BYTES] / 2;
}

static void add_copies(struct buf *text, const struct measures *own)
{
    if (!is_bound_by_bytes(own)) {
        size_t calls = (size_t)fmax(round(own->of[BLOCKING_CALLS]), 1);
        buf_printf(text, "around %zu %s a step", calls,
                   calls == 1 ? "copy or synchronization" : "copies and synchronizations");
        return;
    }

    buf_printf(text, "while it copies %s a step to and from ", human_size(own->of[COPY_BYTES]).text);
    if (is_mostly(own, PINNED_BYTES))
        buf_text(text, "pinned memory");
    else
        buf_text(text, is_mostly(own, PAGEABLE_BYTES) ? "pageable memory" : "the host");
    buf_printf(text, ", at %.3g GB/s", own->of[COPY_BYTES] / own->of[COPY_TIME]);
    if (own->of[PAGEABLE_BYTES] > 0 && !is_mostly(own, PAGEABLE_BYTES))
        buf_printf(text, "; %s of that is pageable memory", human_size(own->of[PAGEABLE_BYTES]).text);
}

void add_idling(struct buf *text, const struct inquiry *q, size_t rank, enum idling idling,
                struct location location, const struct measures *own)
{
    if (idling == IDLING_FOR_DATA) {
        buf_text(text, "waiting for data");
    } else if (idling == IDLING_FOR_COPIES) {
        add_copies(text, own);
    } else if (idling == IDLING_UNEXPLAINED) {
        buf_text(text, "for no reason that the profile shows");
    } else if (location.cause == IDLE_GC) {
        buf_text(text, "while Python collects garbage");
    } else if (location.cause == IDLE_COMPILE) {
        buf_text(text, "while the host compiles");
    } else if (location.cause == IDLE_ALLOCATOR) {
        buf_text(text, "while the runtime allocates and frees memory");
    } else if (location.site) {
        buf_printf(text, "while the host %s", frame_works[work_of_frame(q, rank, location.site)].does);
    } else if (location.op) {
        buf_text(text, "while the host runs operators, most of all ");
        add_name(text, job_text(q->job, location.op));
    } else {
        buf_text(text, "while the host runs code that the profile does not show");
    }
}

static const char *advice_on_copies(const struct measures *own)
{
    bool is_pinned = is_mostly(own, PINNED_BYTES);
    if (is_bound_by_bytes(own) && is_pinned)
        return "Copy less, or in a smaller data type; or copy on another stream while the device computes.";
    if (is_bound_by_bytes(own))
        return "Copy from pinned memory with non_blocking=True, on another stream while the device computes; "
               "or "
               "copy less.";
    if (is_pinned || own->of[COPY_BYTES] <= 0)
        return "Keep these values on the device, and read them together and seldom; avoid .item(), .cpu() "
               "and "
               "synchronize() inside the step.";
    return "Keep these tensors on the device, or copy them together from pinned memory with "
           "non_blocking=True; "
           "avoid .item() and .cpu() inside the step.";
}

char *advice_on_dispatch(const struct inquiry *q, size_t rank, struct location location)
{
    const double *own = q->ranks[rank].mean.of;
    const char *advice = q->platform->on_dispatch;
    bool in_graphs = own[GRAPH_TIME] > MIN_PART_IN_GRAPHS * own[COMPUTING];
    if (q->is_server && in_graphs)
        advice =
            "The kernels run in graphs already. Turn on the engine's asynchronous or overlapped scheduling, "
            "so that the host prepares a step while the device runs the one before.";
    else if (q->is_server)
        advice =
            "Let the engine run these steps in graphs: turn eager mode off, and capture their batch sizes. "
            "Turn on its asynchronous or overlapped scheduling too.";
    else if (in_graphs)
        advice =
            "The kernels run in graphs already. Do less on the host between them, or do it while the device "
            "still runs.";

    return xprintf("%s%s", advice,
                   location.site ? ""
                                 : " To get the line, record with PyTorch's profiler and with_stack=True.");
}

char *advice_on_frame(const struct inquiry *q, size_t rank, uint32_t frame)
{
    enum frame_work work = work_of_frame(q, rank, frame);
    if (q->is_server && (work == FRAME_UNKNOWN || work == FRAME_EVALUATION))
        return xstrdup(scheduler_advice);
    if (q->is_server && work == FRAME_FILES)
        return xstrdup("Do that less often, or in the background; check the storage.");

    const char *advice = frame_works[work].advice;
    return advice ? xstrdup(advice) : NULL;
}

static char *advice_on_host_work(const struct inquiry *q, size_t rank, struct location location)
{
    if (location.cause == IDLE_GC)
        return xstrdup(
            "Keep fewer Python objects alive, or gc.freeze() them; collect by hand at the same step on "
            "all ranks, and seldom.");
    if (location.cause == IDLE_COMPILE)
        return xstrdup("Keep shapes fixed or cache the compiled kernels, and profile after the warm-up.");
    if (location.cause == IDLE_ALLOCATOR)
        return xstrdup(
            "Keep the shapes steady, do not empty the allocator's cache inside the step, and leave it "
            "some free memory.");
    if (!location.site)
        return xstrdup(
            "Check this host's CPU load and core binding. To get the line, record with PyTorch's profiler "
            "and with_stack=True.");
    return advice_on_frame(q, rank, location.site);
}

char *advice_on_idling(const struct inquiry *q, size_t rank, enum idling idling, struct location location)
{
    const struct measures *own = &q->ranks[rank].mean;
    if (idling == IDLING_FOR_DATA && q->is_server)
        return xstrdup(scheduler_advice);
    if (idling == IDLING_FOR_DATA)
        return xstrdup(
            "Prepare the input while the device computes: in a data loader with enough workers and "
            "prefetching. Check the storage and the preprocessing.");
    if (idling == IDLING_FOR_COPIES)
        return xstrdup(advice_on_copies(own));
    if (idling == IDLING_FOR_HOST)
        return advice_on_host_work(q, rank, location);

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

    if (own->of[COPY_BYTES] > 0 && own->of[COPY_TIME] > 0) {
        add_number(f, "copy_bytes", round(own->of[COPY_BYTES]));
        add_number(f, "copy_bandwidth", own->of[COPY_BYTES] / own->of[COPY_TIME]);
    }
}
