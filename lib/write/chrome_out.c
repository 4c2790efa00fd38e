/* Any records with times as a Chrome trace, for Perfetto and MindStudio Insight. Each event carries its whole
 * record as `args`: a viewer shows that on a click, and chrome_export.c reads it back. */
#include <inttypes.h>

#include "model/from_records.h"
#include "model/match.h"
#include "write/timeline_records.h"
#include "base/message.h"
#include "write/export.h"

/* A rank's processes, from top to bottom. */
enum band {
    BAND_PYTHON,
    BAND_HOST,
    BAND_RUNTIME,
    BAND_DEVICE,
    BAND_COUNTERS,
    BAND_COMMUNICATION,
    BAND_OVERLAP,
    BAND_COUNT
};
static const char *const band_names[BAND_COUNT] = {
    "Python", "Host", "Runtime", "Device", "Frequency and counters", "Communication", "Overlap"};

struct track {
    int64_t pid, tid;
};

struct rank_clock {
    int64_t earliest, shift;
    size_t place; /* from 1 */
    bool has_overlap;
};

struct chrome {
    struct job job;
    struct sheet held;
    MAP(struct rank_clock) ranks;
    MAP(bool) processes;
    MAP(struct track) tracks;
    MAP(struct track) calls; /* by rank and start: where a launch arrow begins */
    struct buf key, label;
    struct buf *out;
    int64_t origin, arrows;
};

static bool is_timed(const struct record *r)
{
    return record_is(r, "span") || record_is(r, "counter") || record_is(r, "comm_task") ||
           record_is(r, "event");
}

static int take(struct export *e, struct record *r)
{
    if (!e->state) {
        struct chrome *fresh = e->state = xcalloc(1, sizeof *fresh);
        fresh->job.wants = WANT_COMPUTE | WANT_COMM | WANT_COMM_OPS;
        sheet_init(&fresh->held, STR("any"), "type");
    }
    struct chrome *c = e->state;
    int64_t ts = INT64_MAX, dur, rank = record_rank(r);
    if (!is_timed(r) && !record_is(r, "source"))
        return 0;
    if (is_timed(r))
        record_times(r, &ts, &dur);
    if (record_check(r) || job_add_record(&c->job, r))
        return -1;
    struct rank_clock *clock = map_at(&c->ranks, KEY(rank));
    clock->earliest = clock->place ? LEAST(clock->earliest, ts) : ts;
    clock->place = 1;
    clock->has_overlap |= str_is(record_get(r, F_pid)->text, "Overlap");
    return sheet_add(&c->held, r);
}

/* Returns the epoch that the shifts lead to. The earliest event then is at `origin`. */
static int64_t set_clocks(struct chrome *c, const struct stream *stream)
{
    int64_t base = NONE, *shifts = xcalloc(c->job.ranks.n, sizeof *shifts);
    size_t unknown = 0, timed = 0;
    vec_each (clock, &c->ranks) {
        int64_t epoch = stream_epoch(stream, map_ints(&c->ranks, clock)[0]);
        base = base == NONE ? epoch : base;
        clock->shift = epoch == NONE ? 0 : epoch - base;
        unknown += epoch == NONE && clock->earliest != INT64_MAX;
        timed += clock->earliest != INT64_MAX;
    }
    for (size_t i = 0; i < c->job.ranks.n; i++)
        shifts[i] = map_at(&c->ranks, KEY(c->job.ranks.v[i].rank))->shift;
    struct matching matching = match_job(&c->job);
    size_t roots = 0;
    for (size_t i = 0; i < c->job.ranks.n; i++) {
        shifts[i] = matching.ranks[i].shift;
        roots += matching.ranks[i].clock == i;
    }
    matching_free(&matching);
    c->origin = INT64_MAX;
    for (size_t i = 0; i < c->job.ranks.n; i++) {
        struct rank_clock *clock = map_at(&c->ranks, KEY(c->job.ranks.v[i].rank));
        clock->shift = shifts[i];
        roots -= clock->earliest == INT64_MAX;
    }
    vec_each (clock, &c->ranks) {
        clock->place = (size_t)(clock - c->ranks.v) + 1;
        c->origin =
            clock->earliest == INT64_MAX ? c->origin : LEAST(c->origin, clock->earliest + clock->shift);
    }
    warning(unknown,
            "a rank has no epoch, so its times stand as they are; keep the source records in the stream");
    if (timed > 1 && roots > 1)
        say("some ranks share no all-reduce or all-gather with the others, and keep their own clocks");
    free(shifts);
    return base == NONE ? 0 : base;
}

static void put_metadata(struct chrome *c, const char *what, struct track track)
{
    buf_printf(c->out,
               ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"args\":", what,
               track.pid, track.tid);
}

static void put_track_name(struct chrome *c, const char *what, struct track track, struct str name)
{
    put_metadata(c, what, track);
    buf_text(c->out, "{\"name\":");
    json_quote(c->out, name);
    buf_text(c->out, "}}");
}

static enum band band_of(const struct record *r)
{
    static const enum band bands[KIND_COUNT] = {BAND_DEVICE, BAND_COMMUNICATION, BAND_DEVICE,  BAND_DEVICE,
                                                BAND_HOST,   BAND_RUNTIME,       BAND_RUNTIME, BAND_PYTHON,
                                                BAND_PYTHON, BAND_HOST,          BAND_HOST};
    if (!record_is(r, "span"))
        return record_is(r, "counter")     ? BAND_COUNTERS
               : record_is(r, "comm_task") ? BAND_COMMUNICATION
                                           : BAND_HOST;
    return str_is(record_get(r, F_pid)->text, "Overlap") ? BAND_OVERLAP : bands[record_kind(r)];
}

/* A viewer wants the spans of one thread to nest. Steps, queues and waits on a device would not, and get
 * their own. */
static struct str label_of(struct chrome *c, struct record *r)
{
    enum kind kind = record_is(r, "span") ? record_kind(r) : KIND_OTHER;
    c->label.n = 0;
    if (record_is(r, "comm_task")) {
        buf_printf(&c->label, "plane %.*s of group ", STR_ARG(record_get(r, F_plane)->text));
        buf_add(&c->label, record_text(r, record_get(r, F_group_name)));
    } else if (kind == KIND_STEP) {
        buf_text(&c->label, "steps");
    } else {
        const struct json_value *lane = record_get(r, record_get(r, F_lane)->type   ? F_lane
                                                      : record_get(r, F_case)->type ? F_case
                                                                                    : F_tid);
        buf_add(&c->label, lane->type ? record_text(r, lane) : str_of(kind_names[kind]));
        buf_text(&c->label, kind == KIND_QUEUE ? " (queue)" : kind == KIND_CONTROL ? " (control)" : "");
    }
    return buf_str(&c->label);
}

static struct track track_of(struct chrome *c, struct record *r, const struct rank_clock *clock)
{
    enum band band = band_of(r);
    struct track track = {(int64_t)(clock->place * BAND_COUNT + band), 0};
    bool *named = map_at(&c->processes, KEY(track.pid));
    if (!*named) {
        char *name = xprintf("rank %" PRId64 ": %s", record_rank(r), band_names[band]);
        put_track_name(c, "process_name", track, str_of(name));
        put_metadata(c, "process_sort_index", track);
        buf_printf(c->out, "{\"sort_index\":%" PRId64 "}}", track.pid);
        free(name);
    }
    *named = true;
    if (band == BAND_COUNTERS)
        return track;
    c->key.n = 0;
    buf_add(&c->key, KEY(track.pid, (int64_t)hash_bytes(record_get(r, F_pid)->text),
                         (int64_t)hash_bytes(record_get(r, F_tid)->text),
                         (int64_t)hash_bytes(record_get(r, F_device)->text)));
    buf_add(&c->key, label_of(c, r));
    struct track *known = map_at(&c->tracks, buf_str(&c->key));
    if (!known->tid) {
        *known = (struct track){
            track.pid, (int64_t)((c->ranks.n + 1) * BAND_COUNT + c->tracks.n)}; /* no tid equals a pid */
        put_track_name(c, "thread_name", *known, buf_str(&c->label));
    }
    return *known;
}

static void begin_event(struct chrome *c, char phase, struct track track, int64_t ts)
{
    buf_text(c->out, ",\n{\"ph\":\"");
    buf_char(c->out, phase);
    buf_char(c->out, '"');
    put_int(c->out, "pid", track.pid);
    put_int(c->out, "tid", track.tid);
    put_scaled(c->out, "ts", ts - c->origin, 3);
}

static void put_arrow(struct chrome *c, struct record *r, struct track to, int64_t ts, int64_t shift)
{
    int64_t start = record_int(r, F_launch);
    const struct track *from = start == NONE ? NULL : map_find(&c->calls, KEY(record_rank(r), start));
    if (!from && (start = record_int(r, F_issue)) != NONE)
        from = map_find(&c->calls, KEY(record_rank(r), start));
    for (int end = 0; from && end < 2; end++) {
        begin_event(c, end ? 'f' : 's', end ? to : *from, (end ? ts : start) + shift);
        buf_printf(c->out, ",\"cat\":\"launch\",\"name\":\"launch\",\"id\":%" PRId64 "%s}", c->arrows,
                   end ? ",\"bp\":\"e\"" : "");
    }
    c->arrows++;
}

/* A counter's `args` are its series, so its record stands beside them. */
static void put_event(struct chrome *c, struct record *r, bool derived)
{
    const struct rank_clock *clock = map_at(&c->ranks, KEY(record_rank(r)));
    struct track track = track_of(c, r, clock);
    bool counter = record_is(r, "counter");
    enum kind kind = record_is(r, "span") ? record_kind(r) : KIND_OTHER;
    int64_t ts, dur;
    record_times(r, &ts, &dur);
    begin_event(c, counter ? 'C' : 'X', track, ts + clock->shift);
    put_str(c->out, "name", record_text(r, record_get(r, F_name)));
    if (counter) {
        buf_text(c->out, ",\"args\":{\"value\":");
        json_compact(c->out, record_get(r, F_value));
        buf_char(c->out, '}');
    } else {
        put_scaled(c->out, "dur", dur, 3);
        put_str(c->out, "cat", record_is(r, "span") ? str_of(kind_names[kind]) : record_get(r, F_type)->text);
    }
    if (!derived)
        put_json(c->out, counter ? "record" : "args", r->line);
    buf_char(c->out, '}');
    if (kind == KIND_RUNTIME || kind == KIND_QUEUE)
        *map_at(&c->calls, KEY(record_rank(r), ts)) = track;
    else if (kind < KIND_CONTROL)
        put_arrow(c, r, track, ts, clock->shift);
}

/* Sources first, and the host before the device, so that each arrow's start is known. */
static int put_held(struct chrome *c)
{
    struct sheet_pass pass = {0};
    for (int round = 0; round < 3 && !pass.status; round++) {
        for (sheet_open(&pass, &c->held); sheet_next(&pass);) {
            struct record *r = &pass.record;
            int own_round = record_is(r, "source")                                   ? 0
                            : record_is(r, "span") && kind_on_device(record_kind(r)) ? 2
                                                                                     : 1;
            if (own_round == round && round)
                put_event(c, r, false);
            if (own_round == round && !round) {
                put_metadata(c, "tracepipe_source", (struct track){0});
                buf_add(c->out, r->line);
                buf_char(c->out, '}');
            }
        }
    }
    return pass.status;
}

static void put_overlap(struct chrome *c, const struct rank *rank)
{
    struct buf lanes = {0};
    struct input in;
    struct record r = {0};
    struct str line;
    overlap_list rows = overlaps_of(rank, true);
    if (!map_at(&c->ranks, KEY(rank->rank))->has_overlap)
        overlap_lanes_write(rank, &rows, &lanes);
    overlaps_free(&rows);
    input_from_bytes(&in, buf_str(&lanes), "");
    while (input_line(&in, &line) > 0 && !record_parse(&r, line))
        put_event(c, &r, true);
    record_free(&r);
    input_close(&in);
    buf_free(&lanes);
}

static int finish(struct export *e)
{
    struct chrome *c = e->state;
    if (!c)
        return 0;
    c->out = e->out;
    job_finish(&c->job);
    int64_t epoch = set_clocks(c, e->stream);
    if (c->origin == INT64_MAX)
        return 0;
    buf_printf(c->out,
               "{\"tracepipe_export\":1,\"displayTimeUnit\":\"ns\",\"baseTimeNanoseconds\":%" PRId64
               ",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"tracepipe\",\"pid\":0,\"tid\":0,\"args\":{}}",
               epoch + c->origin);
    if (put_held(c))
        return -1;
    vec_each (rank, &c->job.ranks)
        put_overlap(c, rank);
    buf_text(c->out, "\n]}\n");
    return 1;
}

const struct exporter chrome_exporter = {"chrome", take, finish, NULL,
                                         "spans, sub-tasks, counters or events"};
