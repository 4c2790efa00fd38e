/* A recording of profiling points. Tasks, waits, frames, events and a pool's calls become spans; counters and
 * a pool's bytes in use become counters; and what a pool never got back becomes a `leak` record. */
#include <inttypes.h>
#include <tracepipe/points_recorder.h>

#include "base/message.h"
#include "read/format.h"
#include "read/points/recording.h"
#include "record/put.h"

/* An end looks so far down the stack for its begin, so that stray ends cannot take quadratic time. */
enum { DEEPEST_SEARCH = 256 };

struct recorder {
    struct tp_chunk latest;
    MAP(struct point_name) names; /* by id */
    bool exited;
};

struct loader {
    struct recording *r;
    MAP(struct recorder) recorders;
    MAP(id_vec) stacks; /* the indexes of open tasks: by recorder, tid and stack */
};

/* What reading found missing. */
struct losses {
    size_t unfinished; /* processes that did not end cleanly */
    size_t damaged;
    bool cut;
};

static struct point_name make_name(struct timeline *t, const struct recorded_name *recorded)
{
    static const char *const categories[] = {
        [TP_KIND_TASK_] = "task",   [TP_KIND_WAIT_] = "wait",       [TP_KIND_FRAME_] = "frame",
        [TP_KIND_EVENT_] = "event", [TP_KIND_COUNTER_] = "counter", [TP_KIND_ALLOC_] = "alloc",
        [TP_KIND_FREE_] = "free",   [TP_KIND_REALLOC_] = "realloc", [TP_KIND_THREAD_] = "thread"};
    uint32_t kind = recorded->kind < COUNT_OF(categories) ? recorded->kind : TP_KIND_TASK_;
    bool of_pool = kind >= TP_KIND_ALLOC_ && kind <= TP_KIND_REALLOC_;
    struct point_name name = {0};

    struct str text = recorded->text;
    const char *separator = memchr(text.p, TP_DOMAIN_SEPARATOR, text.n);
    if (separator && (of_pool || kind == TP_KIND_COUNTER_)) {
        name.domain = timeline_name(t, str_between(separator + 1, text.p + text.n));
        text = str_between(text.p, separator);
    }

    name.text = name.span = timeline_name(t, text);
    if (of_pool) {
        char *call = xprintf("%.*s %s", STR_ARG(text), categories[kind]);
        name.span = timeline_name(t, str_of(call));
        xfree(call);
    }

    struct detail detail = no_detail;
    detail.category = timeline_name(t, str_of(categories[kind]));
    name.detail = timeline_detail(t, &detail);
    return name;
}

static void learn_recorder(struct loader *l, const struct chunk *chunk)
{
    struct recorder *recorder = map_at(&l->recorders, KEY((int64_t)chunk->head.recorder));
    recorder->latest = chunk->head;
    if (chunk->head.type == TP_CHUNK_EXIT)
        recorder->exited = true;
    if (chunk->head.type != TP_CHUNK_NAMES)
        return;

    struct recorded_name name;
    for (struct str body = chunk->body; chunk_next_name(&body, &name);)
        *map_at(&recorder->names, KEY(name.id)) = make_name(&l->r->timeline, &name);
}

/* The recorder's first and last readings of both clocks give the rate. */
static int64_t time_of(const struct tp_chunk *clocks, const struct recorded_event *event)
{
    double ns_per_tick = 1;
    if (clocks->ticks > clocks->start_ticks)
        ns_per_tick = (double)(clocks->ns - clocks->start_ns) / (double)(clocks->ticks - clocks->start_ticks);

    int64_t ticks = (int64_t)(event->values.ticks - clocks->start_ticks);
    int64_t ts = (int64_t)clocks->start_wall_ns + round_to_int((double)ticks * ns_per_tick);
    return event->operation < TP_TAKE ? ts + event->values.shift : ts;
}

/* An end closes the innermost task of its name, or of any name if it has none. The tasks inside that one were
 * never ended. */
static void end_task(struct recording *r, id_vec *open, uint32_t name, int64_t ts)
{
    for (size_t inside = 0; inside < open->n && inside <= DEEPEST_SEARCH; inside++) {
        struct event *span = &r->timeline.events.v[open->v[open->n - 1 - inside]];
        if (name && span->name != name)
            continue;

        recording_end_span(span, ts);
        r->unbalanced += inside;
        open->n -= inside + 1;
        return;
    }
    r->unbalanced++;
}

/* A name that the program chose wins over the system's. */
static void name_thread(struct timeline *t, const struct tp_chunk *head, uint32_t name,
                        const struct tp_values *values)
{
    uint32_t lane = timeline_numbered_lane(t, head->pid, values->tid ? (uint32_t)values->tid : head->tid);
    if (values->chosen || !t->lanes.v[lane].name)
        t->lanes.v[lane].name = name;
}

/* The stack that a chunk used last, which is nearly always the next one too. */
struct recent_stack {
    uint64_t number;
    id_vec *open;
};

static id_vec *open_tasks(struct loader *l, const struct tp_chunk *head, uint64_t stack,
                          struct recent_stack *recent)
{
    if (!recent->open || recent->number != stack)
        *recent = (struct recent_stack){
            stack, map_at(&l->stacks, KEY((int64_t)head->recorder, head->tid, (int64_t)stack))};
    return recent->open;
}

/* The names that a chunk used lately, by the low bits of their ids. This spares most events a hash. */
enum { RECENT_NAMES = 64 };
struct recent_name {
    uint32_t id;
    const struct point_name *name;
};

static const struct point_name *name_of(const struct recorder *recorder, uint32_t id,
                                        struct recent_name *recent)
{
    static const struct point_name unnamed;
    struct recent_name *slot = &recent[id % RECENT_NAMES];

    if (!slot->name || slot->id != id) {
        const struct point_name *known = map_find(&recorder->names, KEY(id));
        *slot = (struct recent_name){id, known ? known : &unnamed};
    }
    return slot->name;
}

static void add_events(struct loader *l, const struct chunk *chunk)
{
    struct recording *r = l->r;
    const struct tp_chunk *head = &chunk->head;
    const struct recorder *recorder = map_at(&l->recorders, KEY((int64_t)head->recorder));
    uint32_t lane = timeline_numbered_lane(&r->timeline, head->pid, head->tid);
    struct recent_stack recent = {0};
    struct recent_name recent_names[RECENT_NAMES] = {0};
    struct recorded_event event = {0};

    for (struct str body = chunk->body; chunk_next_event(&body, &event);) {
        const struct point_name *name = name_of(recorder, event.name, recent_names);
        int64_t ts = time_of(&recorder->latest, &event);

        if (event.operation == TP_BEGIN) {
            id_vec *open = open_tasks(l, head, event.values.stack, &recent);
            uint32_t index = (uint32_t)recording_add_span(r, name, lane, ts, FORM_DROPPED);
            vec_push(open, index);
        } else if (event.operation == TP_END) {
            end_task(r, open_tasks(l, head, event.values.stack, &recent), name->span, ts);
        } else if (event.operation == TP_INSTANT) {
            recording_add_span(r, name, lane, ts, FORM_SPAN);
        } else if (event.operation == TP_THREAD) {
            name_thread(&r->timeline, head, name->text, &event.values);
        } else {
            vec_push(&r->shared, (struct shared_event){ts, event.values, head->pid, event.operation, *name});
        }
    }
}

static struct losses load(struct recording *r, struct str chunks)
{
    struct loader l = {.r = r};
    struct chunk chunk;

    /* Names and clocks come first, since a recorder's last chunk has its best rate. */
    struct chunk_reader reader = {.rest = chunks};
    while (chunk_next(&reader, &chunk))
        learn_recorder(&l, &chunk);

    reader = (struct chunk_reader){.rest = chunks};
    while (chunk_next(&reader, &chunk))
        if (chunk.head.type == TP_CHUNK_EVENTS)
            add_events(&l, &chunk);
    recording_take_shared(r);

    vec_each (open, &l.stacks) {
        r->unbalanced += open->n;
        vec_free(open);
    }
    map_free(&l.stacks);

    struct losses losses = {.damaged = reader.damaged, .cut = reader.cut};
    vec_each (recorder, &l.recorders) {
        losses.unfinished += !recorder->exited;
        map_free(&recorder->names);
    }
    map_free(&l.recorders);
    return losses;
}

static void warn_of_losses(const char *path, const struct recording *r, struct losses losses,
                           uint64_t dropped)
{
    /* On a full disk, the mark of a clean end is lost too. */
    if (dropped)
        warning(1, "%s: the recorder had to drop %" PRIu64 " events, as on a full disk", path, dropped);
    else
        warning(losses.unfinished,
                "%s: a process was killed or left by _exit or exec, so its last events may be missing", path);

    warning(r->unbalanced, "%s: dropped a begin or an end that has no partner", path);
    warning(losses.damaged, "%s: skipped a damaged part", path);
}

static void put_leaks(struct buf *out, int64_t rank, const struct recording *r)
{
    vec_each (pool, &r->pools) {
        if (!pool->blocks)
            continue;

        put_begin(out, "leak", rank);
        put_int(out, "pid", pool->pid);
        buf_printf(out, ",\"pool\":\"%s\"", timeline_text(&r->timeline, pool->name).p);
        put_int(out, "count", pool->blocks);
        put_int(out, "size", pool->bytes);
        put_end(out);
    }
}

static int read_recording(struct reading *run, struct profile *p)
{
    if (input_want(&p->in, SIZE_MAX))
        return -1;

    struct tp_file_header header;
    memcpy(&header, p->in.at, sizeof header);
    if (header.version > TP_FILE_VERSION)
        return fail("%s: a recording of format version %" PRIu32
                    ", and this release reads up to %d; upgrade tracepipe",
                    p->in.name, header.version, TP_FILE_VERSION);

    struct recording r = {0};
    timeline_init(&r.timeline);
    struct losses losses = load(&r, str_after(input_window(&p->in), sizeof header));
    warn_of_losses(p->in.name, &r, losses, header.dropped);
    timeline_drop_untimed(&r.timeline, p->in.name);

    put_timeline(run, p, &r.timeline,
                 (struct source){.truncated = losses.cut || losses.unfinished || header.dropped}, 0);
    if (run->keep & KEEP_OTHERS)
        put_leaks(run->out, p->rank, &r);
    timeline_free(&r.timeline);
    map_free(&r.pools);

    if (losses.cut || input_was_cut(&p->in))
        return report_cut(run, p, p->in.end_offset);
    return 0;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    struct str start = input_window(&p->in);
    return start.n >= sizeof(struct tp_file_header) && str_starts(start, TP_FILE_MAGIC) ? RICH_TRACE : 0;
}

const struct format points_format = {
    .name = "points", .content = HOLDS_TIMELINE, .detect = detect, .read = read_recording};
