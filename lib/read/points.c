/* A recording of profiling points. Tasks, waits, frames, events and a pool's calls become spans; counters and
 * a pool's bytes in use become counters; and what a pool never got back becomes a `leak` record. */
#include <inttypes.h>
#include <math.h>
#include <tracepipe/points_recorder.h>

#include "base/message.h"
#include "base/sort.h"
#include "points/layout.h"
#include "read/format.h"
#include "record/put.h"

struct name {
    uint32_t text, span, detail; /* `span` is the text, with what a pool's call does */
};

struct recorder {
    struct tp_chunk latest;
    MAP(struct name) names;
    bool exited;
};

struct thread {
    id_vec open; /* events */
};

/* What must wait for all threads, to be taken in time order. */
struct shared_event {
    int64_t ts;
    uint64_t first, second, ticks;
    uint32_t pid, operation;
    struct name name;
};

struct pool {
    int64_t blocks, bytes;
};

struct recording {
    struct timeline t;
    MAP(struct recorder) recorders;
    MAP(struct thread) threads;
    VEC(struct shared_event) shared;
    MAP(struct pool) pools; /* by pid and name */
    size_t unbalanced, damaged;
    bool cut;
};

/* The next whole chunk, with its bytes. What is damaged is passed over. */
static bool next_chunk(struct recording *r, struct str *rest, struct tp_chunk *chunk, struct str *bytes)
{
    uint32_t again;
    for (const char *next; rest->n; *rest = str_between(next, rest->p + rest->n), r->damaged++) {
        if (rest->n >= sizeof *chunk + sizeof again && str_starts(*rest, TP_CHUNK_MAGIC)) {
            memcpy(chunk, rest->p, sizeof *chunk);
            *bytes = (struct str){rest->p + sizeof *chunk, chunk->size};
            if (chunk->size <= rest->n - sizeof *chunk - sizeof again &&
                (memcpy(&again, bytes->p + bytes->n, sizeof again), again == chunk->size)) {
                *rest = str_after(*rest, sizeof *chunk + bytes->n + sizeof again);
                return true;
            }
        }
        if (!(next = str_find(str_after(*rest, 1), TP_CHUNK_MAGIC)))
            return r->cut = true, false;
    }
    return false;
}

static void add_names(struct recording *r, struct recorder *recorder, struct str bytes)
{
    static const char *const categories[] = {"task",  "wait", "frame",   "event", "counter",
                                             "alloc", "free", "realloc", "thread"};
    struct tp_name_header header;
    while (bytes.n >= sizeof header &&
           (memcpy(&header, bytes.p, sizeof header), header.length <= bytes.n - sizeof header)) {
        struct str text = {bytes.p + sizeof header, header.length};
        const char *category = categories[header.kind < COUNT_OF(categories) ? header.kind : 0];
        char *call = xprintf("%.*s %s", STR_ARG(text), category);
        struct detail detail = no_detail;
        detail.category = timeline_name(&r->t, str_of(category));
        bool of_pool = header.kind >= TP_KIND_ALLOC_ && header.kind <= TP_KIND_REALLOC_;
        struct name name = {timeline_name(&r->t, text), timeline_name(&r->t, of_pool ? str_of(call) : text),
                            timeline_detail(&r->t, &detail)};
        *map_at(&recorder->names, KEY(header.id)) = name;
        free(call);
        bytes = str_after(bytes, LEAST(bytes.n, sizeof header + ((header.length + 3U) & ~3U)));
    }
}

/* The recorder's first and last readings of both clocks give the rate. */
static int64_t time_of(const struct tp_chunk *clocks, uint64_t ticks)
{
    double rate = clocks->ticks > clocks->start_ticks ? (double)(clocks->ns - clocks->start_ns) /
                                                            (double)(clocks->ticks - clocks->start_ticks)
                                                      : 1;
    return (int64_t)(clocks->start_wall_ns +
                     (uint64_t)round_to_int((double)(int64_t)(ticks - clocks->start_ticks) * rate));
}

static struct event *add_span(struct recording *r, const struct name *name, uint32_t lane, int64_t ts,
                              enum form form)
{
    vec_push(&r->t.events, (struct event){.ts = ts,
                                          .name = name->span,
                                          .lane = lane,
                                          .detail = name->detail,
                                          .form = (uint8_t)form,
                                          .kind = KIND_ANNOTATION});
    return vec_last(&r->t.events);
}

/* An end closes the innermost task of its name; those inside that one were never ended. */
static void end_task(struct recording *r, struct thread *thread, uint32_t name, int64_t ts)
{
    size_t depth = thread->open.n;
    while (depth && name && r->t.events.v[thread->open.v[depth - 1]].name != name &&
           thread->open.n - depth < 256)
        depth--;
    struct event *span = depth ? &r->t.events.v[thread->open.v[depth - 1]] : NULL;
    if (!span || (name && span->name != name)) {
        r->unbalanced++;
        return;
    }
    r->unbalanced += thread->open.n - depth;
    thread->open.n = depth - 1;
    span->form = FORM_SPAN;
    span->dur = MOST(ts - span->ts, 0);
}

/* A name that the program gave wins over the system's. `values` says which it is, and may name another
 * thread. */
static void name_thread(struct recording *r, const struct tp_chunk *chunk, uint32_t name,
                        const uint64_t *values)
{
    uint32_t lane = timeline_numbered_lane(&r->t, chunk->pid, values[2] ? (uint32_t)values[2] : chunk->tid);
    if (values[1] || !r->t.lanes.v[lane].name)
        r->t.lanes.v[lane].name = name;
}

static void add_events(struct recording *r, const struct tp_chunk *chunk, struct str bytes)
{
    static const struct name unnamed;
    const struct recorder *recorder = map_at(&r->recorders, KEY((int64_t)chunk->recorder));
    struct thread *thread = map_at(&r->threads, KEY((int64_t)chunk->recorder, chunk->tid));
    uint32_t lane = timeline_numbered_lane(&r->t, chunk->pid, chunk->tid), word;
    uint64_t values[3] = {0};
    for (size_t size; bytes.n >= sizeof word && (memcpy(&word, bytes.p, sizeof word),
                                                 size = word >> 31 ? TP_LONG_WORDS * 4 : 4) <= bytes.n;
         bytes = str_after(bytes, size)) {
        uint32_t operation = size > 4 ? word >> TP_NAME_BITS & 0x7f : word >> 30,
                 id = size > 4 ? word & ((1U << TP_NAME_BITS) - 1)
                               : word >> TP_DELTA_BITS & ((1U << TP_SHORT_NAME_BITS) - 1);
        if (size > 4)
            memcpy(values, bytes.p + sizeof word, sizeof values);
        else
            values[0] += word & ((1U << TP_DELTA_BITS) - 1);
        const struct name *known = map_find(&recorder->names, KEY(id)), *name = known ? known : &unnamed;
        int64_t ts = time_of(&recorder->latest, values[0]);
        if (operation == TP_BEGIN) {
            vec_push(&thread->open, (uint32_t)r->t.events.n);
            add_span(r, name, lane, ts, FORM_DROPPED);
        } else if (operation == TP_END) {
            end_task(r, thread, name->span, ts);
        } else if (operation == TP_INSTANT) {
            add_span(r, name, lane, ts, FORM_SPAN);
        } else if (operation == TP_THREAD) {
            name_thread(r, chunk, name->text, values);
        } else {
            vec_push(&r->shared, (struct shared_event){ts, values[1], values[2], values[0], chunk->pid,
                                                       operation, *name});
        }
    }
}

static void add_sample(struct recording *r, const struct shared_event *e, uint32_t name, double real,
                       int64_t whole)
{
    char digits[NUMBER_SIZE];
    struct event counter = {.ts = e->ts, .name = name, .lane = timeline_numbered_lane(&r->t, e->pid, NONE)};
    timeline_set_value(
        &r->t, &counter,
        str_between(digits, isfinite(real) ? format_double(digits, real) : format_int(digits, whole)));
    vec_push(&r->t.events, counter);
}

typedef MAP(int64_t) open_map;

/* A frame is kept under its name, and under its id alone for an end that has no name. It has a lane of its
 * own. */
static void pair_frame(struct recording *r, open_map *open, const struct shared_event *e)
{
    int64_t *begun = map_at(open, KEY(e->pid, e->name.text, (int64_t)e->first));
    if (e->operation == TP_FRAME_BEGIN) {
        char *pid = xprintf("%" PRIu32, e->pid);
        uint32_t lane = timeline_lane(&r->t, str_of(pid), timeline_text(&r->t, e->name.text));
        r->t.lanes.v[lane].name = e->name.text;
        add_span(r, &e->name, lane, e->ts, FORM_DROPPED);
        *begun = (int64_t)r->t.events.n;
        *map_at(open, KEY(e->pid, 0, (int64_t)e->first)) = (int64_t)r->t.events.n;
        r->unbalanced++;
        free(pid);
    } else if (*begun && r->t.events.v[*begun - 1].form == FORM_DROPPED) {
        r->t.events.v[*begun - 1].form = FORM_SPAN;
        r->t.events.v[*begun - 1].dur = e->ts - r->t.events.v[*begun - 1].ts;
        r->unbalanced--;
    } else {
        r->unbalanced++;
    }
}

/* A block is kept as its size + 1. One that was taken before the recording, or in a pause, is not known. */
static void track_block(struct recording *r, open_map *blocks, const struct shared_event *e)
{
    int64_t *held = map_at(blocks, KEY(e->pid, e->name.text, (int64_t)e->first)),
            now = e->operation == TP_TAKE ? (int64_t)(e->second & INT64_MAX / 2) + 1 : 0;
    struct pool *pool = map_at(&r->pools, KEY(e->pid, e->name.text));
    char *name = xprintf("%s bytes", timeline_text(&r->t, e->name.text).p);
    pool->blocks += (now > 0) - (*held > 0);
    pool->bytes += MOST(now - 1, 0) - MOST(*held - 1, 0);
    *held = now;
    add_sample(r, e, name_add(&r->t.names, str_of(name)), NAN, pool->bytes);
    free(name);
}

SORT_DEFINE(sort_shared, struct shared_event, a->ts != b->ts ? a->ts < b->ts : a->ticks < b->ticks)

static void take_shared(struct recording *r)
{
    open_map frames = {0}, blocks = {0};
    sort_shared(r->shared.v, r->shared.n);
    vec_each (e, &r->shared) {
        double real;
        memcpy(&real, &e->first, sizeof real);
        if (e->operation == TP_FRAME_BEGIN || e->operation == TP_FRAME_END)
            pair_frame(r, &frames, e);
        else if (e->operation == TP_TAKE || e->operation == TP_GIVE)
            track_block(r, &blocks, e);
        else if (e->operation == TP_VALUE || (e->operation == TP_REAL_VALUE && isfinite(real)))
            add_sample(r, e, e->name.text, e->operation == TP_VALUE ? NAN : real, (int64_t)e->first);
    }
    map_free(&frames);
    map_free(&blocks);
    vec_free(&r->shared);
}

/* Names and clocks first, since the last chunk has the best rate. Returns how many processes did not end
 * cleanly. */
static size_t load(struct recording *r, struct str chunks)
{
    struct tp_chunk chunk;
    struct str bytes;
    size_t unfinished = 0;
    for (struct str rest = chunks; next_chunk(r, &rest, &chunk, &bytes);) {
        struct recorder *recorder = map_at(&r->recorders, KEY((int64_t)chunk.recorder));
        recorder->latest = chunk;
        recorder->exited |= chunk.type == TP_CHUNK_EXIT;
        if (chunk.type == TP_CHUNK_NAMES)
            add_names(r, recorder, bytes);
    }
    r->damaged = 0;
    for (struct str rest = chunks; next_chunk(r, &rest, &chunk, &bytes);)
        if (chunk.type == TP_CHUNK_EVENTS)
            add_events(r, &chunk, bytes);
    take_shared(r);
    vec_each (thread, &r->threads) {
        r->unbalanced += thread->open.n;
        vec_free(&thread->open);
    }
    vec_each (recorder, &r->recorders) {
        unfinished += !recorder->exited;
        map_free(&recorder->names);
    }
    map_free(&r->threads);
    map_free(&r->recorders);
    return unfinished;
}

static void put_leaks(struct reading *run, const struct profile *p, const struct recording *r)
{
    vec_each (pool, &r->pools) {
        if (!pool->blocks || !(run->keep & KEEP_OTHERS))
            continue;
        put_begin(run->out, "leak", p->rank);
        put_int(run->out, "pid", map_ints(&r->pools, pool)[0]);
        buf_printf(run->out, ",\"pool\":\"%s\"",
                   timeline_text(&r->t, (uint32_t)map_ints(&r->pools, pool)[1]).p);
        put_int(run->out, "count", pool->blocks);
        put_int(run->out, "size", pool->bytes);
        put_end(run->out);
    }
}

static int read_recording(struct reading *run, struct profile *p)
{
    struct tp_file_header header;
    struct recording r = {0};
    if (input_want(&p->in, SIZE_MAX))
        return -1;
    memcpy(&header, p->in.at, sizeof header);
    if (header.version > TP_FILE_VERSION)
        return fail("%s: a recording of format version %" PRIu32
                    ", and this release reads up to %d; upgrade tracepipe",
                    p->in.name, header.version, TP_FILE_VERSION);
    timeline_init(&r.t);
    size_t unfinished = load(&r, str_after(input_window(&p->in), sizeof header));
    warning(header.dropped > 0, "%s: the recorder had to drop %" PRIu64 " events, as on a full disk",
            p->in.name, header.dropped);
    warning(header.dropped ? 0 : unfinished,
            "%s: a process was killed or left by _exit or exec, so its last events may be missing",
            p->in.name);
    warning(r.unbalanced, "%s: dropped a begin or an end that has no partner", p->in.name);
    warning(r.damaged, "%s: skipped a damaged part", p->in.name);
    timeline_drop_untimed(&r.t, p->in.name);
    put_timeline(run, p, &r.t, (struct source){.truncated = r.cut || unfinished || header.dropped}, 0);
    put_leaks(run, p, &r);
    timeline_free(&r.t);
    map_free(&r.pools);
    return r.cut || input_was_cut(&p->in) ? report_cut(run, p, p->in.end_offset) : 0;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return input_window(&p->in).n >= sizeof(struct tp_file_header) &&
                   str_starts(input_window(&p->in), TP_FILE_MAGIC)
               ? RICH_TRACE
               : 0;
}

const struct format points_format = {"points", HOLDS_TIMELINE, detect, NULL, read_recording};
