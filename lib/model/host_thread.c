#include "model/host_thread.h"

#include "model/host_wait.h"

HOT_INLINE bool same_state(const struct host_state *a, const struct host_state *b)
{
    return a->frame == b->frame && a->site == b->site && a->op == b->op && a->op_span == b->op_span &&
           a->call == b->call && a->rules == b->rules && a->role == b->role && a->in_runtime == b->in_runtime;
}

HOT_INLINE void add_slice(slice_list *slices, int64_t start, int64_t end, const struct host_state *state)
{
    if (start >= end)
        return;

    struct slice *last = slices->n ? vec_last(slices) : NULL;
    if (last && last->time.end == start && same_state(&last->state, state)) {
        last->time.end = end;
        return;
    }

    vec_reserve(slices, slices->n + 1);
    struct slice *added = &slices->v[slices->n++];
    added->time = (struct interval){start, end};
    added->state = *state;
}

/* All that happens inside one of these is done for its sake: a lock that the data loader waits on is a wait
 * for data. */
static bool covers_inner_roles(enum role role)
{
    return role == ROLE_DATA || role == ROLE_COMPILE || role == ROLE_START_UP || role == ROLE_GC;
}

/* Users look for a comprehension or a lambda under the name of the function around it. */
static bool is_anonymous_function(struct str frame)
{
    return str_ends(frame, ">") && !str_ends(frame, "<module>");
}

static void enter_frame(const struct job *job, struct host_state *state, const struct host_span *span)
{
    if (span->author == AUTHOR_BUILT_IN)
        return;

    state->frame = span->name;
    if (span->author == AUTHOR_USER && !(state->site && is_anonymous_function(job_text(job, span->name))))
        state->site = span->name;
}

static bool has_shapes(const struct job *job, const struct host_span *op)
{
    return job_text(job, op->shapes).n > strlen("[]");
}

static bool is_built_in_call(const struct job *job, const struct host_span *span)
{
    return span->kind == KIND_PYTHON && str_starts(job_text(job, span->name), "<");
}

/* Turns the state around the window's span at `index` into the one inside it. */
static void enter(const struct slicing *s, struct host_state *state, uint32_t index)
{
    struct job *job = s->job;
    const struct host_span *span = &s->rank->host.v[index];
    bool was_collecting = state->role == ROLE_GC;
    if (job->rules.n)
        state->rules |= job_rules_matching(job, span->name);
    state->in_runtime |= span->kind == KIND_RUNTIME;
    if (span->kind == KIND_OP && (!state->op || (!state->op_has_shapes && has_shapes(job, span)))) {
        state->op = span->name;
        state->op_span = s->slicer->earlier_spans + index;
        state->op_has_shapes = has_shapes(job, span);
    }

    if (span->role != ROLE_WORK && span->role != ROLE_BACKWARD && !covers_inner_roles(state->role)) {
        state->role = span->role;
        state->direction = span->direction;
        state->call = span->name;
    }

    /* The frames around it may be those of any thread that the profiler shows under the same number. */
    if (is_overhead(span) && span->thread != (uint32_t)(s->main - s->slicer->threads))
        *state = (struct host_state){.call = span->name, .role = span->role, .is_role_only = true};

    /* A collection that Python starts by itself strikes at any line, so the line says nothing. */
    if (span->role == ROLE_GC && !was_collecting && !is_built_in_call(job, span))
        state->frame = state->site = span->name;
    else if (span->kind == KIND_PYTHON && !was_collecting)
        enter_frame(job, state, span);
}

/* Any work can be the preparing of input. Overhead can strike in any call, but costs nothing in a wait. */
static struct host_state with_role_of(const struct host_state *upper, struct host_state state)
{
    if (is_waiting(&state) || (upper->role == ROLE_DATA && !is_plain_work(&state)))
        return state;

    state.role = upper->role;
    state.direction = DIRECTION_NONE;
    state.call = upper->call;
    return state;
}

/* The helper's state, with the lines of the main thread where it has none. `main` may be NULL. */
static struct host_state on_behalf(struct host_state helper, const struct host_state *main)
{
    if (!main)
        return helper;
    if (helper.is_role_only)
        return with_role_of(&helper, *main);
    if (main->is_role_only)
        return with_role_of(main, helper);
    if (!is_plain_work(main) && main->role != ROLE_STREAM_WAIT && is_plain_work(&helper))
        return *main;

    if (!helper.site)
        helper.site = main->site;
    if (!helper.frame)
        helper.frame = main->frame;
    helper.rules |= main->rules;
    return helper;
}

/* Adds the time up to `end`, in which the main thread has the state `main`, or is in no span if that is NULL.
 */
static void add_time_until(slice_list *out, struct overlay *overlay, int64_t end,
                           const struct host_state *main)
{
    while (overlay->done < end) {
        const struct slice *helper =
            overlay->next < overlay->slices.n ? &overlay->slices.v[overlay->next] : NULL;
        int64_t now = overlay->done;

        if (helper && helper->time.start <= now) {
            struct host_state both = on_behalf(helper->state, main);
            overlay->done = MIN(end, helper->time.end);
            overlay->next += overlay->done == helper->time.end;
            add_slice(out, now, overlay->done, &both);
        } else {
            overlay->done = helper ? MIN(end, helper->time.start) : end;
            if (main)
                add_slice(out, now, overlay->done, main);
        }
    }
}

/* Adds a slice of the main thread, and all that the helper did before it and meanwhile. */
static void add_overlaid(slice_list *out, struct overlay *overlay, struct interval time,
                         const struct host_state *main)
{
    add_time_until(out, overlay, time.start, NULL);
    add_time_until(out, overlay, time.end, main);
}

/* Whether no slice of a helper is left that begins before `time`. */
HOT_INLINE bool is_clear_until(const struct overlay *overlay, int64_t time)
{
    return !overlay || overlay->next == overlay->slices.n ||
           overlay->slices.v[overlay->next].time.start >= time;
}

HOT_INLINE void add_own_time(struct sliced_thread *s, struct interval time, const struct host_state *state)
{
    if (time.start >= time.end)
        return;

    if (is_clear_until(s->overlay, time.end))
        add_slice(&s->slices, time.start, time.end, state);
    else
        add_overlaid(&s->slices, s->overlay, time, state);
}

/* If the time from now until `end` begins with a wait for communication, adds that and moves on. `inner` is
 * NULL outside all spans. */
static void add_hidden_wait(struct sliced_thread *s, int64_t end, const struct open_span *inner)
{
    if (s->now >= end || (inner && !is_plain_work(&inner->state)))
        return;
    int64_t until =
        hidden_wait_until(s->communicating, (struct interval){s->now, end}, inner ? &inner->span : NULL);
    if (until == NONE)
        return;

    struct host_state state = inner ? inner->state : (struct host_state){0};
    state.role = ROLE_WAIT;
    state.call = inner ? inner->span.name : 0;
    add_own_time(s, (struct interval){s->now, until}, &state);
    s->now = until;
}

/* Each moment before `until` goes to the open span that began last. */
HOT_INLINE void add_own_times(struct sliced_thread *s, int64_t until)
{
    for (; s->open.n; s->open.n--) {
        const struct open_span *span = vec_last(&s->open);
        if (s->communicating)
            add_hidden_wait(s, MIN(span->end, until), span);
        struct interval own = {s->now, MIN(span->end, until)};
        add_own_time(s, own, &span->state);

        s->now = MAX(s->now, own.end);
        if (span->end > until)
            break;
    }

    if (s->communicating)
        add_hidden_wait(s, until, NULL);
    s->now = until;
}

/* The state of the innermost open span that lasts past `time`. */
static const struct host_state *state_lasting(const struct sliced_thread *s, int64_t time)
{
    static const struct host_state outside = {.role = ROLE_WORK};

    for (size_t i = s->open.n; i--;)
        if (s->open.v[i].end > time)
            return &s->open.v[i].state;
    return &outside;
}

/* A frame cannot outlast its caller, but profilers miss some returns. Returns whether it cut any. */
static bool cut_unclosed_frames(const struct rank *rank, nest *spans, int_vec *open_until)
{
    bool cut = false;

    vec_each (span, spans) {
        if (rank->host.v[span->item].kind != KIND_PYTHON)
            continue;
        while (open_until->n && *vec_last(open_until) <= span->start)
            open_until->n--;

        if (open_until->n && span->end > *vec_last(open_until)) {
            span->end = *vec_last(open_until);
            cut = true;
        }
        vec_push(open_until, span->end);
    }

    return cut;
}

void order_thread(const struct rank *rank, struct sliced_thread *thread)
{
    nest_sort(&thread->spans);
    if (cut_unclosed_frames(rank, &thread->spans, &thread->frame_ends))
        nest_sort(&thread->spans);
}

slice_list slice_thread(const struct slicing *s, struct sliced_thread *thread, struct overlay *overlay)
{
    nest *spans = &thread->spans;
    thread->overlay = overlay;
    thread->communicating = thread == s->main && s->rank->host_comm.n ? s->rank : NULL;
    thread->slices = (slice_list){0};
    /* A span begins one slice, and its end another. */
    vec_reserve(&thread->slices, 2 * spans->n + (overlay ? overlay->slices.n : 0));

    vec_each (span, spans) {
        add_own_times(thread, span->start);
        vec_reserve(&thread->open, thread->open.n + 1);

        /* An annotation begins inside the call that opens it, and is no part of that call. */
        struct open_span *opened = &thread->open.v[thread->open.n];
        opened->end = span->end;
        if (thread->communicating)
            opened->span = s->rank->host.v[span->item];
        opened->state = *state_lasting(thread, span->start + (span->end - span->start) / 2);
        enter(s, &opened->state, span->item);
        thread->open.n++;
    }

    add_own_times(thread, s->rank->window.end);
    if (overlay)
        add_time_until(&thread->slices, overlay, INT64_MAX, NULL);
    vec_free(spans);
    return thread->slices;
}

slice_list lay_over(slice_list lower, slice_list upper)
{
    struct overlay overlay = {.slices = upper, .done = INT64_MIN};
    slice_list out = {0};
    vec_reserve(&out, lower.n + upper.n);

    vec_each (slice, &lower)
        add_overlaid(&out, &overlay, slice->time, &slice->state);
    add_time_until(&out, &overlay, INT64_MAX, NULL);

    vec_free(&lower);
    vec_free(&upper);
    return out;
}
