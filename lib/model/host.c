#include "model/host.h"

#include "base/sort.h"
#include "base/thread.h"
#include "model/host_input.h"
#include "model/host_thread.h"

size_t slice_search(const slice_list *slices, int64_t time)
{
    size_t index;
    FIRST_WHERE_NEAR(index, slices, slices->v[index].time.end > time);
    return index;
}

const struct slice *slice_at(const slice_list *slices, int64_t time)
{
    size_t index = slice_search(slices, time);
    if (index == slices->n || slices->v[index].time.start > time)
        return NULL;
    return &slices->v[index];
}

int64_t launched_at(const struct rank *rank, const struct span *work)
{
    if (work->launch == NONE || work->ts - work->launch <= LONGEST_LAUNCH_DELAY)
        return work->launch;

    const struct slice *call = slice_at(&rank->slow_calls, work->launch);
    if (!call || !call->state.in_runtime || call->state.role == ROLE_SYNC ||
        call->time.end - work->launch <= LONGEST_LAUNCH_DELAY)
        return work->launch;

    /* A call that launches a whole graph can outlast its first kernels. */
    if (call->time.end > work->ts && call->state.role == ROLE_WORK)
        return work->launch;
    return MIN(call->time.end, work->ts);
}

/* Whether the call launched a copy to or from the host that is not pinned, and lasted until that began. */
static bool waits_for_own_copy(const struct rank *rank, const struct slice *call, int64_t dry)
{
    size_t i;
    FIRST_WHERE(i, rank->work.n, rank->work.v[i].ts >= dry - LONGEST_LAUNCH_DELAY);
    for (; i < rank->work.n && rank->work.v[i].ts <= call->time.end + LONGEST_LAUNCH_DELAY; i++) {
        const struct span *work = &rank->work.v[i];
        if (work->kind == KIND_COPY && work->launch >= call->time.start && work->launch < call->time.end)
            return work->direction != DIRECTION_OTHER && work->host_memory != HOST_MEMORY_PINNED;
    }
    return false;
}

bool held_until_dry(const struct rank *rank, const struct slice *call, int64_t dry)
{
    if (!call->state.in_runtime || dry - call->time.start < SHORTEST_HIDDEN_WAIT || dry > call->time.end)
        return false;
    if (call->state.role == ROLE_TRANSFER)
        return waits_for_own_copy(rank, call, dry);
    return call->state.role == ROLE_ALLOCATION;
}

/* Whether a slice of a helper thread says more than the main thread does. */
static bool takes_over(const struct host_state *helper, const struct duties *duties)
{
    if (helper->role == ROLE_GC || helper->is_role_only) /* these stop every thread */
        return true;
    if (duties->issued)
        return helper->op || helper->in_runtime || helper->site;
    return duties->launches && helper->in_runtime && !is_plain_work(helper);
}

/* Autograd's thread may issue more work than the training loop's. One that only prefetches issues far less.
 */
static bool runs_loop(const struct duties *own, const struct duties *other)
{
    enum { MAX_TIMES_MORE = 8 };
    return own->waits_for_data && own->issued && MAX_TIMES_MORE * own->issued >= other->issued;
}

/* The thread that marks the steps, else the one that takes the data and issues work, else the one that issues
 * most work, else the one with most spans. */
static bool is_more_central(const struct duties *a, const struct duties *b)
{
    bool a_has_steps = a->holds_steps && a->spans, b_has_steps = b->holds_steps && b->spans;
    if (a_has_steps != b_has_steps)
        return a_has_steps;
    if (runs_loop(a, b) != runs_loop(b, a))
        return runs_loop(a, b);
    if (a->issued != b->issued)
        return a->issued > b->issued;
    return a->spans > b->spans;
}

static struct sliced_thread *main_thread(const struct host_slicer *slicer)
{
    struct sliced_thread *best = slicer->threads;
    for (size_t i = 1; i < slicer->thread_count; i++)
        if (is_more_central(&slicer->threads[i].duties, &best->duties))
            best = &slicer->threads[i];
    return best;
}

/* A list gets room for the most that there can be. What is left of that serves the next. */
static void give_back_room(slice_list *slices)
{
    slices->v = xrealloc(slices->v, slices->n, sizeof *slices->v);
    slices->cap = slices->n;
}

/* The slices of a helper thread that say more than the main thread does. The caller frees the list. */
static slice_list slice_helper(const struct slicing *s, struct sliced_thread *thread)
{
    order_thread(s->rank, thread);
    slice_list slices = slice_thread(s, thread, NULL);

    size_t kept = 0;
    vec_each (slice, &slices)
        if (takes_over(&slice->state, &thread->duties))
            slices.v[kept++] = *slice;
    slices.n = kept;
    give_back_room(&slices);
    return slices;
}

static bool helps(const struct duties *duties)
{
    return duties->issued || duties->launches || duties->interrupts;
}

static void hand_out_spans(const struct slicing *s)
{
    const struct rank *rank = s->rank;

    vec_each (span, &rank->host) {
        struct sliced_thread *thread = &s->slicer->threads[span->thread];
        bool matters = thread == s->main || helps(&thread->duties);
        if (matters && is_sliced(span))
            nest_add(&thread->spans, span->ts, span->dur, (uint32_t)(span - rank->host.v));
    }
}

/* Joins the helpers' slices two lists at a time, so that many threads cost little more than one. */
static void slice_helpers(void *slicing)
{
    struct slicing *s = slicing;
    VEC(slice_list) lists = {0};
    for (size_t i = 0; i < s->slicer->thread_count; i++) {
        if (&s->slicer->threads[i] == s->main)
            continue;

        slice_list slices = slice_helper(s, &s->slicer->threads[i]);
        if (slices.n)
            vec_push(&lists, slices);
        else
            vec_free(&slices);
    }

    for (size_t apart = 1; apart < lists.n; apart *= 2)
        for (size_t i = 0; i + apart < lists.n; i += 2 * apart)
            lists.v[i] = lay_over(lists.v[i], lists.v[i + apart]);

    if (lists.n)
        s->helpers.slices = lists.v[0];
    vec_free(&lists);
}

static void order_main_thread(void *slicing)
{
    const struct slicing *s = slicing;
    order_thread(s->rank, s->main);
}

static struct span operator_as_work(const struct slicing *s, const struct slice *slice)
{
    const struct rank *rank = s->rank;
    const struct host_state *state = &slice->state;
    struct span work = {.ts = slice->time.start,
                        .dur = slice->time.end - slice->time.start,
                        .step = NONE,
                        .device = NONE,
                        .launch = NONE,
                        .issue = NONE,
                        .op_ts = NONE,
                        .size = NONE,
                        .name = state->op,
                        .op = state->op,
                        .site = host_line(state),
                        .kind = KIND_COMPUTE,
                        .role = ROLE_WORK};

    /* The span of an operator that began in an earlier window is gone. */
    uint32_t index = state->op_span - s->slicer->earlier_spans;
    if (index < rank->host.n) {
        work.step = rank->host.v[index].step;
        work.lane = rank->threads.v[rank->host.v[index].thread];
        work.shapes = rank->host.v[index].shapes;
        work.work_class = rank->host.v[index].work_class;
    }
    return work;
}

/* With no device, each call of an operator is computing, but for the time in which it waits. */
static void add_operators_as_work(const struct slicing *s)
{
    struct rank *rank = s->rank;
    const struct slice *before = NULL;

    vec_each (slice, &rank->slices) {
        if (!slice->state.op || slice->state.role != ROLE_WORK)
            continue;

        if (before && before->state.op_span == slice->state.op_span &&
            before->time.end == slice->time.start) {
            vec_last(&rank->work)->dur += slice->time.end - slice->time.start;
        } else {
            struct span work = operator_as_work(s, slice);
            vec_push(&rank->work, work);
        }
        before = slice;
    }
}

static void mark_input_preparation(struct host_slicer *slicer, struct rank *rank)
{
    slice_list stretches = find_input_preparation(slicer, rank);
    if (stretches.n)
        rank->slices = lay_over(rank->slices, stretches);
}

static void find_slow_calls(struct rank *rank)
{
    rank->slow_calls.n = 0;
    vec_each (slice, &rank->slices)
        if (slice->time.end - slice->time.start > LONGEST_LAUNCH_DELAY && slice->state.in_runtime)
            vec_push(&rank->slow_calls, *slice);
}

static void begin_slicing(struct host_slicer *slicer, const struct job *job, const struct rank *rank)
{
    slicer->thread_count = rank->threads.n;
    slicer->threads = xcalloc(rank->threads.n, sizeof *slicer->threads);
    slicer->last_issue = rank->host_extent.start - 1;
    for (size_t i = 0; i < rank->threads.n; i++)
        slicer->threads[i].duties = rank->duties.threads.v[i];

    /* A period may begin anywhere in an iteration, and on any thread. */
    if (!str_is(job_text(job, rank->origin.step_basis), "period")) {
        vec_each (span, &rank->step_spans) {
            slicer->threads[span->thread].duties.holds_steps = true;
            vec_push(&slicer->step_starts, span->ts);
        }
        sort_ints(slicer->step_starts.v, slicer->step_starts.n);
    }
}

void slice_host(struct host_slicer *slicer, struct job *job, struct rank *rank)
{
    enum { MIN_FOR_THREAD = 20000 };
    if (!rank->threads.n)
        return;
    if (!slicer->threads)
        begin_slicing(slicer, job, rank);

    struct slicing s = {slicer, job, rank, main_thread(slicer), {.done = INT64_MIN}};
    hand_out_spans(&s);
    both_at_once(slice_helpers, order_main_thread, &s, rank->host.n >= MIN_FOR_THREAD);

    rank->slices = slice_thread(&s, s.main, s.helpers.slices.n ? &s.helpers : NULL);
    vec_free(&s.helpers.slices);

    if (rank->on_host)
        add_operators_as_work(&s);
    else
        mark_input_preparation(slicer, rank);
    give_back_room(&rank->slices);
    find_slow_calls(rank);
    slicer->earlier_spans += (uint32_t)rank->host.n;
}

void host_slicer_free(struct host_slicer *slicer)
{
    for (size_t i = 0; i < slicer->thread_count; i++) {
        vec_free(&slicer->threads[i].open);
        vec_free(&slicer->threads[i].frame_ends);
    }
    xfree(slicer->threads);
    vec_free(&slicer->step_starts);
}
