#include "model/host.h"

#include "base/nest.h"
#include "base/sort.h"
#include "base/thread.h"
#include "model/job.h"

/* What a thread has to do with the device's work. */
struct duties {
    bool holds_steps, launches, collects_garbage;
    size_t spans;
    size_t issued; /* pieces of work that it handed over */
};

/* A helper thread's slices, on their way over those of the main thread. */
struct overlay {
    slice_list slices; /* those that say more than the main thread's */
    size_t next;       /* the first that ends after `done` */
    int64_t done;      /* all before this time is passed on */
};

struct open_span {
    int64_t end;
    struct host_state state;
};

/* The slices of one thread while they are made. */
struct slicer {
    VEC(struct open_span) open; /* the latest last; one may have ended while a later one is still open */
    int64_t now;
    struct overlay *overlay; /* or NULL */
    slice_list slices;
};

size_t slice_search(const slice_list *slices, int64_t time)
{
    size_t place;
    FIRST_WHERE_NEAR(place, slices, slices->v[place].time.end > time);
    return place;
}

const struct slice *slice_at(const slice_list *slices, int64_t time)
{
    size_t place = slice_search(slices, time);
    if (place == slices->n || slices->v[place].time.start > time)
        return NULL;
    return &slices->v[place];
}

int64_t launched_at(const struct rank *rank, const struct span *work)
{
    if (work->launch == NONE || work->ts - work->launch <= LONGEST_LAUNCH_DELAY)
        return work->launch;

    const struct slice *call = slice_at(&rank->slices, work->launch);
    if (!call || !call->state.in_runtime || call->state.role == ROLE_SYNC ||
        call->time.end - work->launch <= LONGEST_LAUNCH_DELAY)
        return work->launch;

    /* A call that launches a whole graph can outlast its first kernels. */
    if (call->time.end > work->ts && call->state.role == ROLE_WORK)
        return work->launch;
    return LEAST(call->time.end, work->ts);
}

static bool same_state(const struct host_state *a, const struct host_state *b)
{
    return a->frame == b->frame && a->site == b->site && a->op == b->op && a->op_span == b->op_span &&
           a->call == b->call && a->rules == b->rules && a->role == b->role && a->in_runtime == b->in_runtime;
}

HOT_INLINE void add_slice(slice_list *slices, int64_t start, int64_t end, const struct host_state *state)
{
    if (start >= end)
        return;

    struct slice *last = slices->n ? vec_last(slices) : NULL;
    if (last && last->time.end == start && same_state(&last->state, state))
        last->time.end = end;
    else
        vec_push(slices, (struct slice){{start, end}, *state});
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

/* Turns the state around the span at `place` into the one inside it. */
static void enter(struct job *job, const struct rank *rank, struct host_state *state, uint32_t place)
{
    const struct host_span *span = &rank->host.v[place];
    bool was_collecting = state->role == ROLE_GC;
    state->rules |= job_rules_matching(job, span->name);
    state->in_runtime |= span->kind == KIND_RUNTIME;
    if (span->kind == KIND_OP &&
        (!state->op || (has_shapes(job, span) && !has_shapes(job, &rank->host.v[state->op_span])))) {
        state->op = span->name;
        state->op_span = place;
    }

    /* Only the backward pass's own time can be a wait. */
    if (state->role == ROLE_BACKWARD) {
        state->role = ROLE_WORK;
        state->call = 0;
    }
    if (span->role != ROLE_WORK && !covers_inner_roles(state->role)) {
        state->role = span->role;
        state->direction = span->direction;
        state->call = span->name;
    }

    /* A collection that Python starts by itself strikes at any line, so the line says nothing. */
    bool is_call = span->kind == KIND_PYTHON && str_starts(job_text(job, span->name), "<");
    if (span->role == ROLE_GC && !was_collecting && !is_call)
        state->frame = state->site = span->name;
    else if (span->kind == KIND_PYTHON && !was_collecting)
        enter_frame(job, state, span);
}

static bool is_plain_work(const struct host_state *state)
{
    return state->role == ROLE_WORK || state->role == ROLE_BACKWARD;
}

/* Whether a slice of a helper thread says more than the main thread does. */
static bool takes_over(const struct host_state *helper, const struct duties *duties)
{
    if (helper->role == ROLE_GC) /* a collection stops every thread */
        return true;
    if (duties->issued)
        return helper->op || helper->in_runtime || helper->site;
    return duties->launches && helper->in_runtime && !is_plain_work(helper);
}

/* The helper's state, with the lines of the main thread where it has none. `main` may be NULL. */
static struct host_state on_behalf(struct host_state helper, const struct host_state *main)
{
    if (!main)
        return helper;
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
            overlay->done = LEAST(end, helper->time.end);
            overlay->next += overlay->done == helper->time.end;
            add_slice(out, now, overlay->done, &both);
        } else {
            overlay->done = helper ? LEAST(end, helper->time.start) : end;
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

/* Each moment before `until` goes to the open span that began last. */
static void add_own_times(struct slicer *s, int64_t until)
{
    for (; s->open.n; s->open.n--) {
        const struct open_span *span = vec_last(&s->open);
        struct interval own = {s->now, LEAST(span->end, until)};

        if (own.start < own.end && s->overlay)
            add_overlaid(&s->slices, s->overlay, own, &span->state);
        else
            add_slice(&s->slices, own.start, own.end, &span->state);

        s->now = MOST(s->now, own.end);
        if (span->end > until)
            break;
    }
    s->now = until;
}

/* The state of the innermost open span that lasts past `time`. */
static const struct host_state *state_lasting(const struct slicer *s, int64_t time)
{
    static const struct host_state outside = {.role = ROLE_WORK};

    for (size_t i = s->open.n; i--;)
        if (s->open.v[i].end > time)
            return &s->open.v[i].state;
    return &outside;
}

/* A frame cannot outlast its caller, but profilers miss some returns. Returns whether it cut any. */
static bool cut_unclosed_frames(const struct rank *rank, nest *spans)
{
    int_vec open_until = {0};
    bool cut = false;

    vec_each (span, spans) {
        if (rank->host.v[span->item].kind != KIND_PYTHON)
            continue;
        while (open_until.n && *vec_last(&open_until) <= span->start)
            open_until.n--;

        if (open_until.n && span->end > *vec_last(&open_until)) {
            span->end = *vec_last(&open_until);
            cut = true;
        }
        vec_push(&open_until, span->end);
    }

    vec_free(&open_until);
    return cut;
}

static void put_in_order(const struct rank *rank, nest *spans)
{
    nest_sort(spans);
    if (cut_unclosed_frames(rank, spans))
        nest_sort(spans);
}

/* Frees `spans`, which must be in order. `overlay` may be NULL. */
static slice_list slice_thread(struct job *job, const struct rank *rank, nest *spans, struct overlay *overlay)
{
    struct slicer s = {.overlay = overlay};

    /* A span begins one slice, and its end another, but neighbours often say the same. */
    vec_reserve(&s.slices, spans->n + spans->n / 2 + (overlay ? overlay->slices.n : 0));

    vec_each (span, spans) {
        add_own_times(&s, span->start);
        vec_reserve(&s.open, s.open.n + 1);

        /* An annotation begins inside the call that opens it, and is no part of that call. */
        struct open_span *opened = &s.open.v[s.open.n];
        opened->end = span->end;
        opened->state = *state_lasting(&s, span->start + (span->end - span->start) / 2);
        enter(job, rank, &opened->state, span->item);
        s.open.n++;
    }

    add_own_times(&s, INT64_MAX);
    if (overlay)
        add_time_until(&s.slices, overlay, INT64_MAX, NULL);

    vec_free(&s.open);
    vec_free(spans);
    return s.slices;
}

/* `moments` is sorted. */
static bool holds_moment(const int_vec *moments, int64_t time)
{
    size_t place;
    FIRST_WHERE_NEAR(place, moments, moments->v[place] >= time);
    return place < moments->n && moments->v[place] == time;
}

static bool is_sliced(const struct host_span *span)
{
    return span->kind != KIND_STEP && span->dur > 0;
}

/* A thread issues or launches work if one of its calls starts at that very moment. */
static struct duties *find_duties(const struct rank *rank)
{
    struct duties *duties = xcalloc(rank->threads.n, sizeof *duties);
    int_vec issues = {0}, launches = {0};
    vec_each (work, &rank->work) {
        if (work->issue != NONE)
            vec_push(&issues, work->issue);
        if (work->launch != work->issue)
            vec_push(&launches, work->launch);
    }
    sort_ints(issues.v, issues.n);
    sort_ints(launches.v, launches.n);

    vec_each (span, &rank->host) {
        struct duties *own = &duties[span->thread];
        own->spans += is_sliced(span);
        own->holds_steps |= span->kind == KIND_STEP;
        own->collects_garbage |= span->role == ROLE_GC;
        if (span->kind == KIND_RUNTIME || span->kind == KIND_QUEUE ||
            (rank->on_host && span->kind == KIND_OP)) {
            own->issued += holds_moment(&issues, span->ts);
            own->launches |= holds_moment(&launches, span->ts);
        }
    }

    vec_free(&issues);
    vec_free(&launches);
    return duties;
}

/* The thread that holds the steps, else the one that issues most work, else the one with most spans. */
static size_t main_thread(const struct rank *rank, const struct duties *duties)
{
    size_t best = 0;
    for (size_t i = 1; i < rank->threads.n; i++) {
        bool has_steps = duties[i].holds_steps && duties[i].spans;
        bool best_has_steps = duties[best].holds_steps && duties[best].spans;

        if (has_steps != best_has_steps) {
            if (has_steps)
                best = i;
        } else if (duties[i].issued != duties[best].issued) {
            if (duties[i].issued > duties[best].issued)
                best = i;
        } else if (duties[i].spans > duties[best].spans) {
            best = i;
        }
    }
    return best;
}

/* The slices of a helper thread that say more than the main thread does. */
static struct overlay overlay_of(struct job *job, const struct rank *rank, nest *spans,
                                 const struct duties *duties)
{
    put_in_order(rank, spans);
    struct overlay overlay = {.slices = slice_thread(job, rank, spans, NULL), .done = INT64_MIN};
    size_t kept = 0;

    vec_each (slice, &overlay.slices)
        if (takes_over(&slice->state, duties))
            overlay.slices.v[kept++] = *slice;

    overlay.slices.n = overlay.slices.cap = kept;
    overlay.slices.v = xrealloc(overlay.slices.v, kept, sizeof *overlay.slices.v);
    return overlay;
}

static void lay_over(slice_list *main, struct overlay *overlay)
{
    slice_list out = {0};
    vec_reserve(&out, main->n + overlay->slices.n);
    vec_each (slice, main)
        add_overlaid(&out, overlay, slice->time, &slice->state);
    add_time_until(&out, overlay, INT64_MAX, NULL);

    vec_free(main);
    *main = out;
}

/* With no device, a backward pass that runs nothing while a collective is open is waiting for it. */
static void settle_backward(slice_list *slices, const struct rank *rank)
{
    cover open = {0};
    vec_each (work, &rank->work)
        if (rank->on_host && work->kind == KIND_COMM)
            cover_add(&open, work->ts, work->ts + work->dur);

    vec_each (slice, slices) {
        if (slice->state.role != ROLE_BACKWARD)
            continue;

        int64_t length = slice->time.end - slice->time.start;
        if (2 * cover_within(&open, slice->time) > length) {
            slice->state.role = ROLE_WAIT;
        } else {
            slice->state.role = ROLE_WORK;
            slice->state.call = 0;
        }
    }
    vec_free(&open);
}

static bool helps(const struct duties *duties)
{
    return duties->issued || duties->launches || duties->collects_garbage;
}

/* By thread, the spans of the main thread and its helpers. The caller frees them. */
static nest *spans_by_thread(const struct rank *rank, const struct duties *duties, size_t main)
{
    nest *spans = xcalloc(rank->threads.n, sizeof *spans);
    for (size_t i = 0; i < rank->threads.n; i++)
        if (i == main || helps(&duties[i]))
            vec_reserve(&spans[i], duties[i].spans);

    vec_each (span, &rank->host)
        if (spans[span->thread].v && is_sliced(span))
            nest_add(&spans[span->thread], span->ts, span->dur, (uint32_t)(span - rank->host.v));
    return spans;
}

/* All that is needed before the main thread is sliced. */
struct preparation {
    struct job *job;
    const struct rank *rank;
    struct duties *duties; /* by thread */
    nest *spans;           /* by thread */
    size_t main;
    VEC(struct overlay) overlays;
};

static void slice_helpers(void *preparation)
{
    struct preparation *p = preparation;
    for (size_t i = 0; i < p->rank->threads.n; i++) {
        struct overlay overlay = {0};
        if (i != p->main && helps(&p->duties[i]))
            overlay = overlay_of(p->job, p->rank, &p->spans[i], &p->duties[i]);

        if (overlay.slices.n)
            vec_push(&p->overlays, overlay);
        else
            vec_free(&overlay.slices);
    }
}

static void order_main_thread(void *preparation)
{
    const struct preparation *p = preparation;
    put_in_order(p->rank, &p->spans[p->main]);
}

slice_list host_slices(struct job *job, const struct rank *rank)
{
    enum { FEWEST_FOR_THREAD = 20000 };
    if (!rank->host.n)
        return (slice_list){0};

    struct preparation p = {job, rank, find_duties(rank)};
    p.main = main_thread(rank, p.duties);
    p.spans = spans_by_thread(rank, p.duties, p.main);
    both_at_once(slice_helpers, order_main_thread, &p, rank->host.n >= FEWEST_FOR_THREAD);

    /* Mostly there is one helper, which goes over the main thread's slices as they are made. */
    slice_list slices = slice_thread(job, rank, &p.spans[p.main], p.overlays.v);
    vec_each (overlay, &p.overlays) {
        if (overlay > p.overlays.v)
            lay_over(&slices, overlay);
        vec_free(&overlay->slices);
    }
    settle_backward(&slices, rank);

    vec_free(&p.overlays);
    xfree(p.spans);
    xfree(p.duties);
    return slices;
}
