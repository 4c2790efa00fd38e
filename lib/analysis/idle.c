#include "analysis/idle.h"

#include "base/nest.h"
#include "base/sort.h"
#include "record/frame.h"

const char *const doing_names[DOING_COUNT] = {"data", "gc", "compile", "copy", "sync", "python"};

/* What a name says, worked out once for each name and kind. */
struct meaning {
    bool known, blocking, has_line, users;
    uint8_t doing;
};

typedef VEC(struct interval) interval_list;

bool is_upload(const struct job *job, const struct work *copy)
{
    return copy->kind == KIND_COPY && (str_find(job_text(job, copy->name), "HtoD") ||
                                       str_find(job_text(job, copy->op), "host_to_device"));
}

bool is_blocking_call(struct str name)
{
    return str_find(name, "Synchronize") || (str_find(name, "Memcpy") && !str_find(name, "Async"));
}

/* "Compiled" regions and compile-and-execute calls are the running of code, and wrappers hold a whole step.
 */
static bool is_compilation(struct str name, enum kind kind)
{
    if (kind == KIND_PYTHON)
        return str_ends(name, "compile_inner") || str_ends(name, "compile_fx");
    return (str_find_nocase(name, "compile") && !str_find_nocase(name, "compiled") &&
            !str_find(name, "AndExecute")) ||
           str_find(name, "ModuleLoad");
}

static struct meaning meaning_of(struct str name, enum kind kind)
{
    struct meaning m = {true, kind == KIND_RUNTIME && is_blocking_call(name),
                        kind == KIND_PYTHON && frame_has_line(name),
                        kind == KIND_PYTHON && frame_is_users(name), DOING_PYTHON};
    if (str_find(name, "DataLoader") || str_find(name, "/dataloader.py(") || str_find(name, "GetNext"))
        m.doing = DOING_DATA;
    else if (str_is(name, "GC") || str_is(name, "gc") || str_is(name, "Python GC") ||
             str_is(name, "<built-in function collect>"))
        m.doing = DOING_GC;
    else if (is_compilation(name, kind))
        m.doing = DOING_COMPILE;
    else if (kind == KIND_RUNTIME && (m.blocking || str_find(name, "Memcpy")))
        m.doing = str_find(name, "Memcpy") ? DOING_COPY : DOING_SYNC;
    return m;
}

/* A thread feeds the device if it holds a step, or a call that starts when some work was issued or launched.
 * Where none does, as in a profile with no links, all count. */
static bool *feeding_threads(const struct rank *rank)
{
    bool *feeds = xcalloc(rank->threads.n, sizeof *feeds), any = false;
    nest moments = {0};
    vec_each (work, &rank->work) {
        if (is_busy(work) && work->launch != NONE)
            nest_add(&moments, work->launch, 1, 0);
        if (is_busy(work) && work->issue != work->launch)
            nest_add(&moments, work->issue, 1, 0);
    }
    nest_build(&moments);
    vec_each (span, &rank->host) {
        bool call = span->kind == KIND_RUNTIME || span->kind == KIND_QUEUE;
        if (!feeds[span->thread] && (span->kind == KIND_STEP || (call && nest_holder(&moments, span->ts))))
            feeds[span->thread] = true;
        any |= call && feeds[span->thread];
    }
    vec_free(&moments);
    return any ? feeds : memset(feeds, true, rank->threads.n);
}

SORT_DEFINE(sort_intervals, struct interval, a->start < b->start)

static cover cover_of(interval_list *parts)
{
    cover c = {0};
    sort_intervals(parts->v, parts->n);
    vec_each (part, parts)
        cover_add(&c, part->start, part->end);
    vec_free(parts);
    return c;
}

struct frame_cutter {
    const nest *frames;
    uint32_t *users_frames; /* by place */
    frame_times own;
};

static void add_own_time(void *context, const struct nested *frame, int64_t start, int64_t end)
{
    struct frame_cutter *c = context;
    vec_push(&c->own, (struct frame_time){{start, end}, frame->item, c->users_frames[frame - c->frames->v]});
}

static frame_times own_times(nest *frames, const struct meaning *meanings)
{
    struct frame_cutter c = {frames, xcalloc(frames->n, sizeof *c.users_frames)};
    nest_build(frames);
    vec_each (frame, frames)
        c.users_frames[frame - frames->v] = meanings[frame->item * KIND_COUNT + KIND_PYTHON].users
                                                ? frame->item
                                            : frame->outer ? c.users_frames[frame->outer - 1]
                                                           : 0;
    nest_own_times(frames, add_own_time, &c);
    free(c.users_frames);
    vec_free(frames);
    return c.own;
}

static void separate(struct host *host, interval_list *doing)
{
    for (size_t i = 0; i < DOING_PYTHON; i++) {
        host->doing[i] = cover_of(&doing[i]);
        for (size_t earlier = 0; earlier < i; earlier++) {
            cover rest = cover_minus(&host->doing[i], &host->doing[earlier]);
            vec_free(&host->doing[i]);
            host->doing[i] = rest;
        }
    }
}

struct host host_of(const struct job *job, const struct rank *rank)
{
    struct host host = {0};
    struct meaning *meanings = xcalloc((job->names.items.n + 1) * KIND_COUNT, sizeof *meanings);
    interval_list doing[DOING_COUNT] = {0}, blocked = {0};
    nest *frames = xcalloc(rank->threads.n, sizeof *frames);
    bool *feeds = feeding_threads(rank);
    vec_each (span, &rank->host) {
        struct meaning *m = &meanings[span->name * KIND_COUNT + span->kind];
        struct interval time = {span->ts, span->ts + span->dur};
        *m = m->known ? *m : meaning_of(job_text(job, span->name), span->kind);
        if (!feeds[span->thread] && m->doing != DOING_GC) /* a collection stops every thread */
            continue;
        if (m->doing != DOING_PYTHON)
            vec_push(&doing[m->doing], time);
        if (m->doing == DOING_COPY || m->doing == DOING_SYNC)
            vec_push(&blocked, time);
        if (m->blocking)
            vec_push(&host.blocking_calls, span->ts);
        if (m->has_line)
            nest_add(&frames[span->thread], span->ts, span->dur, span->name);
    }
    vec_each (work, &rank->work)
        if (work->kind == KIND_COPY || work->fetch)
            vec_push(&doing[work->fetch ? DOING_DATA : DOING_COPY],
                     (struct interval){work->ts, work->ts + work->dur});
    separate(&host, doing);
    host.blocked = cover_of(&blocked);
    sort_ints(host.blocking_calls.v, host.blocking_calls.n);
    for (size_t i = 0; i < rank->threads.n; i++)
        if (frames[i].n)
            vec_push(&host.threads, own_times(&frames[i], meanings));
    free(frames);
    free(feeds);
    free(meanings);
    return host;
}

void host_free(struct host *host)
{
    for (size_t i = 0; i < DOING_PYTHON; i++)
        vec_free(&host->doing[i]);
    vec_each (thread, &host->threads)
        vec_free(thread);
    vec_free(&host->threads);
    vec_free(&host->blocked);
    vec_free(&host->blocking_calls);
}

bool gap_next(struct gap_pass *pass, struct gap *gap)
{
    while (pass->place < pass->rank->work.n) {
        const struct work *work = &pass->rank->work.v[pass->place++];
        if (!is_busy(work) || (work->fetch && pass->device == ALL_DEVICES) ||
            (pass->device != ALL_DEVICES && work->device != pass->device))
            continue;
        *gap = (struct gap){{pass->busy_until, work->ts}, work};
        pass->busy_until = MOST(pass->busy_until, work->ts + work->dur);
        if (gap->time.start != NONE && gap->time.start < gap->time.end)
            return true;
    }
    return false;
}

void host_split(const struct host *host, struct interval time, int64_t by[DOING_COUNT])
{
    by[DOING_PYTHON] = time.end - time.start;
    for (size_t i = 0; i < DOING_PYTHON; i++)
        by[DOING_PYTHON] -= by[i] = cover_within(&host->doing[i], time);
}

void host_frames(const struct host *host, struct interval time,
                 void (*visit)(void *, const struct frame_time *, int64_t), void *context)
{
    vec_each (thread, &host->threads) {
        size_t first;
        FIRST_WHERE(first, thread->n, thread->v[first].time.end > time.start);
        for (size_t i = first; i < thread->n && thread->v[i].time.start < time.end; i++)
            visit(context, &thread->v[i], interval_overlap(thread->v[i].time, time));
    }
}

bool host_was_blocked(const struct host *host, int64_t time)
{
    size_t place = cover_search(&host->blocked, time);
    return place < host->blocked.n && host->blocked.v[place].start <= time;
}
