/* The part of a summary that says what the user's Python frames do: one sweep over each thread's calls. */
#include "analysis/summarize.h"
#include "base/nest.h"

/* The host needs no longer than this to get from one operator to the next. An operator that lasts longer
 * computes or waits, which says nothing of the Python around it. */
#define LONGEST_DISPATCH INT64_C(100000)

/* A thread that wants the GIL from a busy one gets it after Python's switch interval of 5 ms, and the time
 * that it needs to wake. */
#define SHORTEST_GIL_WAIT INT64_C(5000000)
#define LONGEST_GIL_WAIT INT64_C(5500000)

/* A frame that makes no call for this long may as well be blocked in one that began before the profile. */
#define SHORTEST_SILENCE INT64_C(100000000)

enum {
    MIN_GIL_WAITS = 3,           /* fewer may have that length by chance */
    MAX_RUN_TIMES_GIL_WAIT = 25, /* a thread that runs for longer than this, for each wait, hinders nobody */
    NOT_COUNTED = FRAME_WORK_COUNT, /* the work of calls that have an idle cause of their own */
};

/* What a call was seen to hold. */
enum { HOLDS_OPERATOR = 1, HOLDS_FORWARD = 2, HOLDS_BACKWARD = 4 };

struct open_call {
    int64_t start, end;
    uint32_t frame; /* the index of the innermost frame of the user's, or of the nameless one */
    uint8_t kind, author, role, sign, work, holds;
    bool is_frame; /* it is that frame */
    bool is_hook, evaluates;
    bool beside_operator; /* the call that it last made, or now makes, is or holds an operator */
    bool after_operator;  /* its latest call was an operator */
};

struct thread_calls {
    bool feeds; /* it feeds the device */
    int64_t now;
    VEC(struct open_call) open;
    struct open_call outside; /* stands for the caller of the outermost */
    nest spans;               /* of the current window */
};

static void count_feeding_time(struct frame_sum *frame, const struct open_call *call, int64_t length)
{
    if (call->work == FRAME_OPERATORS)
        frame->time[FRAME_OPERATORS] += MIN(length, LONGEST_DISPATCH);
    else if (!call->work && call->beside_operator && length <= LONGEST_DISPATCH)
        frame->time[FRAME_OPERATORS] += length;
    else if (call->work != NOT_COUNTED)
        frame->time[call->work] += length;
}

/* Built-in calls are where a thread blocks or lets go of the GIL, and so is a library's silent frame. */
static void count_background_time(struct frame_sum *frame, const struct open_call *call, int64_t length)
{
    if (call->kind != KIND_PYTHON || call->author == AUTHOR_BUILT_IN)
        return;

    if (length < SHORTEST_SILENCE)
        frame->running += length;
    else if (call->author == AUTHOR_USER)
        frame->silent += length;
}

/* The time up to `until` is the innermost call's. */
HOT_INLINE void advance(struct frame_sums *sums, struct thread_calls *thread, int64_t until)
{
    int64_t length = until - thread->now;
    thread->now = until;
    if (!thread->open.n || length <= 0)
        return;

    const struct open_call *call = vec_last(&thread->open);
    if (thread->feeds)
        count_feeding_time(&sums->frames.v[call->frame], call, length);
    else
        count_background_time(&sums->frames.v[call->frame], call, length);
}

/* An operator runs without the GIL. When it ends, the built-in call around it has only to take that back. */
static bool ends_in_gil_wait(const struct open_call *call, int64_t now)
{
    return call->author == AUTHOR_BUILT_IN && call->role == ROLE_WORK && call->after_operator &&
           call->end - now >= SHORTEST_GIL_WAIT && call->end - now <= LONGEST_GIL_WAIT;
}

static void count_frame(struct frame_sum *frame, const struct open_call *call)
{
    int64_t length = call->end - call->start;
    frame->total += length;

    if (call->is_hook && !(call->holds & HOLDS_FORWARD))
        frame->as_hook += length;
    if (call->evaluates && (call->holds & HOLDS_FORWARD) && !(call->holds & HOLDS_BACKWARD))
        frame->as_evaluation += length;
}

HOT_INLINE void close_call(struct frame_sums *sums, struct thread_calls *thread)
{
    const struct open_call *call = vec_last(&thread->open);
    sums->gil_waits += ends_in_gil_wait(call, thread->now);
    advance(sums, thread, call->end);
    if (call->is_frame && thread->feeds)
        count_frame(&sums->frames.v[call->frame], call);

    if (!--thread->open.n)
        return;
    struct open_call *caller = vec_last(&thread->open);
    caller->holds |= call->holds;
    caller->beside_operator = call->holds & HOLDS_OPERATOR;
    caller->after_operator = call->kind == KIND_OP;
}

HOT_INLINE void close_calls_until(struct frame_sums *sums, struct thread_calls *thread, int64_t time)
{
    while (thread->open.n && vec_last(&thread->open)->end <= time)
        close_call(sums, thread);
}

/* The outer call says what the work is for: a logger's write is logging. But the framework's code may do
 * anything, and a file may be compressed. */
static uint8_t work_inside(uint8_t outer, const struct host_span *span, uint8_t own)
{
    if (span->role == ROLE_DATA || span->role == ROLE_GC || span->role == ROLE_COMPILE)
        return NOT_COUNTED;
    if (!outer || (own && outer == FRAME_OPERATORS) || (outer == FRAME_FILES && own == FRAME_COMPRESSION))
        return own;
    return outer;
}

static uint8_t holdings_of(struct call_meaning meaning)
{
    return (meaning.work == FRAME_OPERATORS ? HOLDS_OPERATOR : 0) |
           (meaning.sign == SIGN_FORWARD ? HOLDS_FORWARD : 0) |
           (meaning.sign == SIGN_BACKWARD ? HOLDS_BACKWARD : 0);
}

static uint32_t frame_index(struct frame_sums *sums, uint32_t name)
{
    const struct frame_sum *frame = map_at(&sums->frames, KEY(name));
    return (uint32_t)(frame - sums->frames.v);
}

static void open_call(struct frame_sums *sums, struct thread_calls *thread, const struct host_span *span,
                      struct call_meaning meaning)
{
    /* PyTorch shows the stacks of all threads that call no Python function as one, each inside the last. */
    close_calls_until(sums, thread, meaning.sign == SIGN_THREAD ? INT64_MAX : span->ts);
    if (thread->open.n && meaning.work == FRAME_OPERATORS)
        vec_last(&thread->open)->beside_operator = true;
    advance(sums, thread, span->ts);

    /* It is filled in where it stays, since copying bytes that were just written stalls the processor. */
    vec_reserve(&thread->open, thread->open.n + 1);
    struct open_call *call = &thread->open.v[thread->open.n++];
    struct open_call *caller = thread->open.n > 1 ? call - 1 : &thread->outside;
    call->start = span->ts;
    call->end = MIN(span->ts + span->dur, caller->end);
    call->frame = caller->frame;
    call->kind = span->kind;
    call->author = span->author;
    call->role = span->role;
    call->sign = meaning.sign;
    call->work = work_inside(caller->work, span, meaning.work);
    call->holds = holdings_of(meaning);
    call->is_frame = call->is_hook = call->evaluates = call->beside_operator = call->after_operator = false;

    if (span->author == AUTHOR_USER && !(meaning.sign == SIGN_ANONYMOUS && caller->frame)) {
        call->frame = frame_index(sums, span->name);
        call->is_frame = true;
        call->work = FRAME_UNKNOWN;
        call->is_hook = caller->sign == SIGN_RUNS_HOOKS;
        call->evaluates =
            meaning.sign == SIGN_EVALUATES || (caller->sign == SIGN_EVALUATES && !caller->is_frame);
    } else if (meaning.sign == SIGN_EVALUATES) {
        caller->evaluates = true;
    }

    sums->trains |= meaning.sign == SIGN_BACKWARD;
}

static void count_python_calls(struct rank_step *step, int64_t calls)
{
    if (step)
        step->python_calls += calls;
}

static void sweep_thread(struct frame_sums *sums, struct thread_calls *thread, const struct job *job,
                         const struct rank *rank)
{
    struct rank_step *step = NULL;
    int64_t calls = 0, step_ends = INT64_MIN; /* other threads read the step, so it is seldom written */
    nest_sort(&thread->spans);

    vec_each (nested, &thread->spans) {
        const struct host_span *span = &rank->host.v[nested->item];
        open_call(sums, thread, span, meaning_of_call(&sums->meanings, job, span));

        if (span->ts >= step_ends) {
            count_python_calls(step, calls);
            step = step_holding(rank, span->ts);
            step_ends = step ? step_end(step) : INT64_MIN;
            calls = 0;
        }
        calls += span->kind == KIND_PYTHON && thread->feeds;
    }

    count_python_calls(step, calls);
    thread->spans.n = 0;
}

/* Returns whether there are Python frames to follow. */
static bool survey_threads(struct frame_sums *sums, const struct rank *rank)
{
    enum kind feeding = rank->has.operators ? KIND_OP : KIND_RUNTIME;
    while (sums->threads.n < rank->threads.n)
        vec_push(&sums->threads, (struct thread_calls){.outside.end = INT64_MAX});

    vec_each (span, &rank->step_spans)
        sums->threads.v[span->thread].feeds = true;

    bool has_python = false;
    vec_each (span, &rank->host) {
        struct thread_calls *thread = &sums->threads.v[span->thread];
        if (!thread->feeds)
            thread->feeds = span->kind == feeding;
        has_python |= span->kind == KIND_PYTHON;
    }
    return sums->has_python |= has_python;
}

void frame_sums_add(struct frame_sums *sums, const struct job *job, const struct rank *rank)
{
    if (!survey_threads(sums, rank))
        return;
    frame_index(sums, 0); /* the first is nameless, and takes what runs under no frame of the user's */

    vec_each (span, &rank->host)
        if (span->kind == KIND_PYTHON || span->kind == KIND_OP || span->kind == KIND_RUNTIME)
            nest_add(&sums->threads.v[span->thread].spans, span->ts, span->dur,
                     (uint32_t)(span - rank->host.v));
    vec_each (thread, &sums->threads)
        sweep_thread(sums, thread, job, rank);
}

static enum frame_work main_work(const struct frame_sums *sums, const struct frame_sum *frame)
{
    int64_t own = 0;
    for (enum frame_work work = 0; work < FRAME_WORK_COUNT; work++)
        own += frame->time[work];

    for (enum frame_work work = FRAME_OPERATORS + 1; work < FRAME_WORK_COUNT; work++)
        if (frame->time[work] > own / 2)
            return work;
    if (frame->as_hook > frame->total / 2)
        return FRAME_HOOK;
    /* In a job that does not train, running the model is the work itself. */
    if (frame->as_evaluation > frame->total / 2 && sums->trains)
        return FRAME_EVALUATION;
    return frame->time[FRAME_OPERATORS] > own / 2 ? FRAME_OPERATORS : FRAME_UNKNOWN;
}

/* A thread that is blocked looks like one that loops without calls, so only the waits of the feeding threads
 * show that another holds the GIL. That is the one that is seen to run for as long as they wait; failing
 * that, a silent one, if there is no other. Returns NULL if it is not known. */
static const struct frame_sum *gil_holder(const struct frame_sums *sums)
{
    const struct frame_sum *busiest = NULL, *silent = NULL;
    int64_t waited = sums->gil_waits * SHORTEST_GIL_WAIT, running = 0;
    size_t silent_count = 0;
    if (sums->gil_waits < MIN_GIL_WAITS)
        return NULL;

    vec_each (frame, &sums->frames) {
        running += frame->running;
        if (!busiest || frame->running > busiest->running)
            busiest = frame;
        if (frame->silent >= waited) {
            silent = frame;
            silent_count++;
        }
    }

    if (running >= waited)
        return busiest;
    return silent_count == 1 && silent->silent / MAX_RUN_TIMES_GIL_WAIT <= waited ? silent : NULL;
}

void frame_sums_finish(struct frame_sums *sums, struct rank *rank)
{
    vec_each (thread, &sums->threads) {
        close_calls_until(sums, thread, INT64_MAX);
        vec_free(&thread->open);
        vec_free(&thread->spans);
    }

    const struct frame_sum *holder = gil_holder(sums);
    vec_each (activity, &rank->summary.activities) {
        const struct frame_sum *frame = map_find(&sums->frames, KEY(activity->name));
        if (!frame)
            continue;

        activity->is_frame = frame->total || frame == holder;
        activity->work = main_work(sums, frame);
        if (frame == holder)
            activity->background = frame->running + frame->silent;
    }

    vec_free(&sums->threads);
    vec_free(&sums->meanings);
    map_free(&sums->frames);
}
