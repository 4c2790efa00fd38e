/* The steps of one rank. */
#include "model/steps.h"

#include <math.h>

#include "base/map_again.h"
#include "base/sort.h"
#include "model/edges.h"

/* A pause between two steps of the host belongs to the job if it is short beside a step. Between numbers that
 * follow each other it always does, unless the steps may come from two files and it is very long. */
#define LONGEST_PAUSE_BETWEEN_ANY_STEPS 0.1
#define LONGEST_PAUSE_BETWEEN_FILES 10.0

/* A last step with less than this share of the kernels of every other may have been cut off. */
#define MIN_WHOLE_STEP 0.9

/* A server's device that idles for less than this, in nanoseconds, is waiting for its scheduler. */
#define MIN_WAIT_FOR_REQUESTS 1000000

/* Where a step lies on the host and on the device. */
struct extent {
    int64_t number;
    struct interval host; /* its start is NONE when no span marks the step */
    struct interval work; /* of its kernels */
    int64_t earlier_end;  /* of all kernels that began before this step's, or NONE */
    int64_t copies_end;   /* or NONE */

    int64_t kernels;
    uint32_t last_kernel; /* its name */
    bool ends_queued;     /* that kernel waited in a queue */

    struct step_batch batch;
    bool after_pause; /* the server had no requests before it */
};

struct stream_start {
    bool has_steps;      /* work of a step has come */
    int64_t backlog_end; /* of the work before that, or NONE */
};

/* What one pass over a rank's work shows. */
struct survey {
    MAP(struct extent) extents; /* by step */
    MAP(struct stream_start) streams;
    int64_t first_issue;
    struct interval work; /* all of it, with the copies */
    int64_t kernels_end;
    int64_t backlog_end; /* of the work with no step that the streams ran before their first with one */
};

SORT_DEFINE(sort_by_start, struct host_span, a->ts < b->ts)
SORT_DEFINE(sort_by_end, struct extent, a->work.end < b->work.end)
SORT_DEFINE(sort_given_steps, struct rank_step, a->ts != b->ts ? a->ts < b->ts : a->number < b->number)

static void find_repeats(struct rank *rank)
{
    VEC(struct host_span) marks = {0};
    vec_each (span, &rank->step_spans)
        if (span->step != NONE)
            vec_push(&marks, *span);
    sort_by_start(marks.v, marks.n);

    MAP(bool) seen = {0};
    int64_t offset = 0, highest = NONE;
    for (size_t i = 0; i < marks.n; i++) {
        const struct host_span *mark = &marks.v[i];
        /* Several threads may mark one step, at the same time. */
        if (i && mark->step == mark[-1].step && mark->ts < mark[-1].ts + mark[-1].dur)
            continue;

        if (map_find(&seen, KEY(mark->step + offset))) {
            offset = highest + 1 - mark->step;
            vec_push(&rank->renumberings, (struct renumbering){mark->ts, offset});
        }
        *map_at(&seen, KEY(mark->step + offset)) = true;
        highest = MAX(highest, mark->step + offset);
    }

    map_free(&seen);
    vec_free(&marks);
}

static void renumber(const struct rank *rank, int64_t *step, int64_t time)
{
    size_t after;
    FIRST_WHERE(after, rank->renumberings.n, rank->renumberings.v[after].from > time);
    if (after && *step != NONE)
        *step += rank->renumberings.v[after - 1].offset;
}

void renumber_repeated_steps(struct rank *rank)
{
    find_repeats(rank);

    vec_each (op, &rank->comm_ops)
        renumber(rank, &op->step, op->issue != NONE ? op->issue : op->ts);
    vec_each (span, &rank->step_spans)
        renumber(rank, &span->step, span->ts);
    vec_each (owner, &rank->operators)
        renumber(rank, &owner->step, owner->start);
}

void renumber_window(struct rank *rank)
{
    if (!rank->renumberings.n)
        return;

    vec_each (work, &rank->work)
        if (issue_time(work) >= rank->window.start)
            renumber(rank, &work->step, work->issue != NONE ? work->issue : work->ts);
    vec_each (span, &rank->host)
        renumber(rank, &span->step, span->ts);
}

/* Copies make up the steps only where there is nothing else. */
static bool makes_steps(const struct rank *rank, const struct span *work)
{
    return is_kernel(work) || !(rank->has.kernels || rank->on_host);
}

static void extend_device(struct rank *rank, const struct span *work)
{
    size_t known = rank->devices.n;
    struct interval *extent = map_at_again(&rank->devices, KEY(work->device));
    if (rank->devices.n > known)
        *extent = (struct interval){work->ts, work->ts};
    extent->end = MAX(extent->end, span_end(work));
}

static void add_to_stream(struct survey *s, const struct span *work)
{
    size_t known = s->streams.n;
    struct stream_start *stream = map_at_again(&s->streams, KEY(work->device, work->tid));
    if (s->streams.n > known)
        *stream = (struct stream_start){.backlog_end = NONE};
    if (stream->has_steps)
        return;

    stream->has_steps = work->step != NONE;
    if (stream->has_steps)
        s->backlog_end = MAX(s->backlog_end, stream->backlog_end);
    else
        stream->backlog_end = span_end(work);
}

static void add_to_extent(struct survey *s, const struct rank *rank, const struct span *work)
{
    size_t known = s->extents.n;
    struct extent *extent = map_at_again(&s->extents, KEY(work->step));
    if (s->extents.n > known)
        *extent = (struct extent){.number = work->step, .host = {NONE, NONE}, .copies_end = NONE};

    if (!makes_steps(rank, work)) {
        if (!is_fetch(work))
            extent->copies_end = MAX(extent->copies_end, span_end(work));
        return;
    }

    if (!extent->kernels++) {
        extent->work = (struct interval){work->ts, work->ts};
        extent->earlier_end = s->kernels_end;
    }
    extent->work.end = MAX(extent->work.end, span_end(work));
    extent->last_kernel = lasting_name(work);
    extent->ends_queued = work->launch != NONE && work->ts - work->launch >= MIN_UNSEEN_WORK;
    s->kernels_end = MAX(s->kernels_end, span_end(work));
}

static struct survey survey_work(struct job *job, struct rank *rank)
{
    struct survey s = {
        .first_issue = INT64_MAX, .work = {INT64_MAX, NONE}, .kernels_end = NONE, .backlog_end = NONE};

    for (struct window_pass pass = {job, rank}; window_next(&pass);) {
        started_each (work, rank) {
            s.first_issue = MIN(s.first_issue, issue_time(work));
            s.work = (struct interval){MIN(s.work.start, work->ts), MAX(s.work.end, span_end(work))};
            add_to_stream(&s, work);
            add_to_extent(&s, rank, work);

            if (is_kernel(work) && (job->wants & WANT_SLICES))
                extend_device(rank, work);
        }
    }

    vec_each (span, &rank->step_spans) {
        struct extent *extent = map_find(&s.extents, KEY(span->step));
        if (!extent || (extent->host.start != NONE && span->ts >= extent->host.start))
            continue;

        extent->host = (struct interval){span->ts, span->ts + span->dur};
        const struct step_batch *batch = map_find(&rank->batches, KEY(span->ts));
        if (batch)
            extent->batch = *batch;
    }
    return s;
}

static bool follows(const struct rank *rank, const struct extent *before, const struct extent *after)
{
    if (after->after_pause)
        return false;

    bool next_number = before->number + 1 == after->number;
    if (next_number && rank->origin.files < 2)
        return true;

    /* A server's annotation covers only the launches of its step. */
    bool marked = before->host.start != NONE && after->host.start != NONE && !before->batch.requests;
    struct interval first = marked ? before->host : before->work;
    struct interval second = marked ? after->host : after->work;
    double longest_pause = next_number ? LONGEST_PAUSE_BETWEEN_FILES : LONGEST_PAUSE_BETWEEN_ANY_STEPS;
    return (double)(second.start - first.end) <= longest_pause * (double)(first.end - first.start);
}

/* A device that still runs earlier work has not begun the step, whatever its host does. */
static int64_t fresh_start(const struct extent *extent)
{
    if (extent->host.start == NONE)
        return extent->work.start;
    return MIN(MAX(extent->host.start, extent->earlier_end), extent->work.start);
}

/* Leaves the extents that are steps, in order. Work with no step is one only where there is no other. */
static void order_extents(const struct rank *rank, struct survey *s)
{
    size_t numbered = 0, kept = 0;
    vec_each (extent, &s->extents)
        numbered += extent->kernels && extent->number != NONE;

    vec_each (extent, &s->extents) {
        if (rank->on_host && extent->host.start != NONE)
            extent->work = extent->host;
        if (extent->kernels && (extent->number != NONE || !numbered))
            s->extents.v[kept++] = *extent;
    }
    s->extents.n = kept;
    sort_by_end(s->extents.v, s->extents.n);
}

/* A server had nothing to do if its device idled for longer than a step before a prefill, and the next decode
 * has no more requests than have been prefilled since. */
static void find_pauses(struct survey *s)
{
    int64_t older_requests = 0; /* those of the next decode that no later step has prefilled */

    for (size_t i = s->extents.n; i-- > 1;) {
        struct extent *extent = &s->extents.v[i];
        if (extent->batch.phase != PHASE_PREFILL) {
            older_requests = extent->batch.requests;
            continue;
        }

        older_requests -= extent->batch.requests;
        struct interval before = extent[-1].work;
        int64_t pause = fresh_start(extent) - before.end;
        extent->after_pause =
            older_requests <= 0 && pause > MAX(before.end - before.start, MIN_WAIT_FOR_REQUESTS);
        if (extent->after_pause)
            older_requests = 0;
    }
}

/* Copies after the last kernel end a step, unless they go on beside the kernels of the next. */
static int64_t end_with_copies(const struct survey *s, const struct extent *extent)
{
    bool in_background = extent != vec_last(&s->extents) && extent->copies_end > extent[1].work.start;
    return in_background ? extent->work.end : MAX(extent->work.end, extent->copies_end);
}

static void add_steps(struct rank *rank, const struct survey *s)
{
    const struct extent *before = NULL;

    vec_each (extent, &s->extents) {
        struct rank_step step = {.number = extent->number,
                                 .ts = fresh_start(extent),
                                 .job_step = NO_JOB_STEP,
                                 .phase = extent->batch.phase,
                                 .requests = extent->batch.requests,
                                 .tokens = extent->batch.tokens,
                                 .mhz = NAN};
        int64_t previous_end = before ? step_end(vec_last(&rank->steps)) : NONE;
        step.continues = before && (follows(rank, before, extent) || step.ts < previous_end);
        if (step.continues)
            step.ts = previous_end;

        step.wall = end_with_copies(s, extent) - step.ts;
        if (step.wall > 0) {
            vec_push(&rank->steps, step);
            before = extent;
        }
    }
}

static void set_time(struct rank_step *step, int64_t start, int64_t end)
{
    step->ts = start;
    step->wall = end - start;
}

/* With no steps, the whole profile is one, from its first work to its last. */
static void cover_profile(struct rank *rank, const struct survey *s)
{
    struct rank_step *step = rank->steps.v;
    struct interval tail = {s->work.end, MAX(rank->host_work.end, rank->last_long_sync.end)};
    int64_t end = MAX(s->work.end, rank->host_work.end);

    if (has_unseen_work_at_end(rank, tail)) {
        step->outside += tail.end - tail.start;
        end = tail.start;
    }
    set_time(step, MIN(s->first_issue, rank->host_work.start), end);
}

/* The first step begins when the device has done the work from before it, whether the file has that or not.
 */
static void trim_first_step(struct rank *rank, const struct survey *s)
{
    struct rank_step *step = rank->steps.v;
    int64_t end = step_end(step);
    if (s->backlog_end > step->ts && s->backlog_end < end)
        set_time(step, s->backlog_end, end);

    int64_t from = step->number == NONE ? MIN(step->ts, rank->host_extent.start) : step->ts;
    int64_t until = unseen_work_at_start(first_window(rank), from);
    if (until < end) {
        step->outside += until - from;
        set_time(step, MAX(step->ts, until), end);
    }
}

/* The profile ended before the last step did: that step has fewer kernels than any other, and stops at a
 * kernel that ends none. One step alone is too little to compare with, unless the device still had a queue.
 */
static bool is_cut_off(const struct survey *s)
{
    const struct extent *last = vec_last(&s->extents);
    if (last->work.end < s->kernels_end || s->extents.n < (last->ends_queued ? 2U : 3U))
        return false;

    /* A server's phases run different kernels. */
    bool has_peer = false;
    for (const struct extent *other = s->extents.v; other < last; other++) {
        if (other->batch.phase != last->batch.phase)
            continue;
        if (other->last_kernel == last->last_kernel ||
            (double)last->kernels >= MIN_WHOLE_STEP * (double)other->kernels)
            return false;
        has_peer = true;
    }
    return has_peer;
}

static void steps_from_work(struct rank *rank, struct survey *s)
{
    order_extents(rank, s);
    find_pauses(s);
    add_steps(rank, s);
    if (!rank->steps.n || rank->on_host)
        return;

    if (rank->steps.v[0].number == NONE)
        cover_profile(rank, s);
    trim_first_step(rank, s);

    /* The account sets aside the steps that a cut file has lost, by comparing the ranks. */
    if (rank->steps.n > 1 && !rank->origin.truncated && is_cut_off(s)) {
        int64_t length = rank->steps.v[--rank->steps.n].wall;
        vec_last(&rank->steps)->outside += length;
    }
}

/* Steps that come with no start, as those of marks do, follow each other from time 0. */
static void order_given_steps(struct rank *rank)
{
    sort_given_steps(rank->steps.v, rank->steps.n);

    for (size_t i = 0; i < rank->steps.n; i++) {
        struct rank_step *step = &rank->steps.v[i];
        if (step->ts == NONE)
            step->ts = i ? step_end(step - 1) : 0;
        step->continues = i && step->ts == step_end(step - 1);
    }
}

void measure_steps(struct job *job, struct rank *rank)
{
    struct survey survey = survey_work(job, rank);
    if (rank->steps_given)
        order_given_steps(rank);
    else
        steps_from_work(rank, &survey);

    map_free(&survey.extents);
    map_free(&survey.streams);
}

size_t step_search(const struct rank *rank, int64_t time)
{
    size_t index;
    FIRST_WHERE(index, rank->steps.n, step_end(&rank->steps.v[index]) > time);
    return index;
}

struct rank_step *step_holding(const struct rank *rank, int64_t time)
{
    /* Questions mostly come in order. */
    static _Thread_local size_t index;
    struct rank_step *steps = rank->steps.v;
    if (index > rank->steps.n || (index < rank->steps.n && step_end(&steps[index]) <= time) ||
        (index && step_end(&steps[index - 1]) > time))
        index = step_search(rank, time);

    if (index == rank->steps.n || steps[index].ts > time)
        return NULL;
    return &steps[index];
}

step_index index_steps(const struct rank *rank)
{
    step_index index = {0};
    for (uint32_t i = 0; i < rank->steps.n; i++)
        *map_at(&index, KEY(rank->steps.v[i].number)) = i;
    return index;
}

struct rank_step *step_of_work(const struct rank *rank, const step_index *steps, int64_t number, int64_t ts)
{
    const uint32_t *index = number == NONE ? NULL : map_find_again(steps, KEY(number));
    return index ? &rank->steps.v[*index] : step_holding(rank, ts);
}
