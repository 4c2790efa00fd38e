/* Any records with times as a Chrome trace, for Perfetto and MindStudio Insight. Each event carries its whole
 * record as `args`: a viewer shows that on a click, and chrome_export.c reads it back. */
#include <inttypes.h>

#include "base/message.h"
#include "load/from_records.h"
#include "model/match.h"
#include "record/sorter.h"
#include "write/chrome_tracks.h"
#include "write/export.h"
#include "write/timeline_records.h"

/* In bytes. Past it, the records wait in a temporary file. */
enum { SORT_BUDGET = 16 << 20 };

/* The order in which records are written. The host comes before the device, so that each arrow's start is
 * known. The last part is drawn from the others, and carries no records. */
enum part { PART_SOURCES, PART_HOST, PART_DEVICE, PART_DERIVED };

/* Its bytes are a key for the sorter. */
struct file_order {
    uint64_t part, rank, start, shortness;
};

struct rank_clock {
    int64_t rank;
    int64_t earliest; /* NONE for a rank with only sources */
    int64_t shift;    /* what brings its times to the common clock */
    bool has_overlap; /* the input has its overlap lanes */
};

struct chrome {
    struct job job;
    struct sorter *held;
    MAP(struct rank_clock) ranks;
    int64_t origin; /* the earliest time on the common clock, or NONE */

    struct buf *out;
    struct tracks tracks;
    MAP(struct track) calls; /* by rank and start: where a launch arrow begins */
    int64_t arrows;
    struct record record; /* the one being written, and its text */
    struct buf line;
};

static bool is_timed(const struct record *r)
{
    return record_is(r, "span") || record_is(r, "counter") || record_is(r, "comm_task") ||
           record_is(r, "event") || record_is(r, "path");
}

/* The bytes of the result compare as the numbers do. */
static uint64_t ordered(int64_t value)
{
    return __builtin_bswap64((uint64_t)value ^ UINT64_C(1) << 63);
}

/* Of a host's spans that start together, the longer is the caller and comes first. Other records then keep
 * their order, which means something for sub-tasks and for the rows of a log. */
static int hold(struct chrome *c, struct record *r, enum part part)
{
    struct file_order order = {.part = ordered(part)};
    if (part != PART_SOURCES) {
        int64_t ts, dur;
        record_times(r, &ts, &dur);
        order.rank = ordered(record_rank(r));
        order.start = ordered(ts);
        if (part == PART_HOST && record_is(r, "span"))
            order.shortness = ordered(-dur);
    }
    return sorter_add(c->held, (struct str){(const char *)&order, sizeof order}, r->line);
}

static struct rank_clock *clock_of(struct chrome *c, int64_t rank)
{
    struct rank_clock *clock = map_find(&c->ranks, KEY(rank));
    if (!clock) {
        clock = map_at(&c->ranks, KEY(rank));
        *clock = (struct rank_clock){.rank = rank, .earliest = NONE};
    }
    return clock;
}

static int64_t earlier(int64_t known, int64_t time)
{
    return known == NONE ? time : MIN(known, time);
}

static int take(struct export *e, struct record *r)
{
    bool timed = is_timed(r);
    if (!timed && !record_is(r, "source"))
        return 0;

    struct chrome *c = export_state(e, sizeof *c);
    if (!c->held) {
        c->held = sorter_new(SORT_BUDGET, NULL);
        c->job.wants = WANT_COMPUTE | WANT_COMM | WANT_COMM_OPS;
    }

    int64_t rank = record_rank(r), ts = NONE, dur;
    if (timed)
        record_times(r, &ts, &dur);
    if (record_check(r) || job_add_record(&c->job, r))
        return -1;

    struct rank_clock *clock = clock_of(c, rank);
    if (!timed)
        return hold(c, r, PART_SOURCES);

    clock->earliest = earlier(clock->earliest, ts);
    if (is_overlap_lane(r))
        clock->has_overlap = true;

    bool on_device = record_is(r, "span") && kind_on_device(record_kind(r)) && !is_overlap_lane(r);
    return hold(c, r, on_device ? PART_DEVICE : PART_HOST);
}

/* Shifts each rank to the epoch of the lowest rank that has one, as the matcher does. Returns that, or 0. */
static int64_t shift_by_epochs(struct chrome *c, const struct stream *stream)
{
    int64_t base = NONE;
    vec_each (rank, &c->job.ranks)
        if (base == NONE)
            base = stream_epoch(stream, rank->rank);

    vec_each (clock, &c->ranks) {
        int64_t epoch = stream_epoch(stream, clock->rank);
        if (epoch != NONE)
            clock->shift = epoch - base;
        else if (clock->earliest != NONE)
            warning(
                1,
                "a rank has no epoch, so its times stand as they are; keep the source records in the stream");
    }
    return base == NONE ? 0 : base;
}

/* Sets the clocks of the ranks that the job holds by those of their peers. */
static void shift_by_collectives(struct chrome *c)
{
    struct matching matching = match_job(&c->job);
    struct intern separate_clocks = {0};

    vec_each (rank, &c->job.ranks) {
        const struct matched_rank *matched = &matching.ranks[rank_index(&c->job, rank)];
        struct rank_clock *clock = clock_of(c, rank->rank);
        clock->shift = matched->shift;
        if (clock->earliest != NONE)
            intern_add(&separate_clocks, KEY((int64_t)matched->clock));
    }

    if (separate_clocks.items.n > 1)
        say("some ranks share no all-reduce or all-gather with the others, and keep their own clocks");
    intern_free(&separate_clocks);
    matching_free(&matching);
}

static int hold_overlap(struct chrome *c, const struct rank *rank)
{
    struct buf lanes = {0};
    overlap_list rows = overlaps_of(rank, true, true);
    overlap_lanes_write(rank, &rows, &lanes);
    overlaps_free(&rows);

    struct input in;
    struct str line;
    int status = 0;
    input_from_bytes(&in, buf_str(&lanes), "");
    while (!status && input_line(&in, &line) > 0 && !record_parse(&c->record, line))
        status = hold(c, &c->record, PART_DERIVED);

    input_close(&in);
    buf_free(&lanes);
    return status;
}

/* `ts` is on the common clock. */
static void begin_event(struct chrome *c, char phase, struct track track, int64_t ts)
{
    buf_text(c->out, ",\n{\"ph\":\"");
    buf_char(c->out, phase);
    buf_char(c->out, '"');
    put_int(c->out, "pid", track.pid);
    put_int(c->out, "tid", track.tid);
    put_scaled(c->out, "ts", ts - c->origin, 3);
}

/* Draws an arrow to device work from the call that starts at the time in `field`. False if there is none. */
static bool put_arrow(struct chrome *c, struct record *r, enum field field, struct track to, int64_t shift)
{
    int64_t start = record_int(r, field);
    const struct track *from = map_find(&c->calls, KEY(record_rank(r), start));
    if (!from)
        return false;

    begin_event(c, 's', *from, start + shift);
    buf_printf(c->out, ",\"cat\":\"launch\",\"name\":\"launch\",\"id\":%" PRId64 "}", c->arrows);
    begin_event(c, 'f', to, record_int(r, F_ts) + shift);
    buf_printf(c->out, ",\"cat\":\"launch\",\"name\":\"launch\",\"id\":%" PRId64 ",\"bp\":\"e\"}", c->arrows);
    c->arrows++;
    return true;
}

static void link_span(struct chrome *c, struct record *r, struct track track, int64_t shift)
{
    enum kind kind = record_kind(r);
    if (kind == KIND_RUNTIME || kind == KIND_QUEUE)
        *map_at(&c->calls, KEY(record_rank(r), record_int(r, F_ts))) = track;

    bool launched = kind == KIND_COMPUTE || kind == KIND_COMM || kind == KIND_COPY;
    if (launched && !put_arrow(c, r, F_launch, track, shift))
        put_arrow(c, r, F_issue, track, shift);
}

/* A counter's `args` are its series, so its record stands beside them. */
static void put_counter(struct chrome *c, struct record *r, struct track track, int64_t ts)
{
    begin_event(c, 'C', track, ts);
    put_str(c->out, "name", record_text(r, record_get(r, F_name)));
    buf_text(c->out, ",\"args\":{\"value\":");
    json_compact(c->out, record_get(r, F_value));
    buf_char(c->out, '}');
    put_json(c->out, "record", r->line);
    buf_char(c->out, '}');
}

/* An idle stretch of the critical path has no name, and goes by its kind. */
static struct str slice_name(struct record *r)
{
    bool named = record_get(r, F_name)->type != JSON_NULL;
    return record_text(r, record_get(r, named ? F_name : F_kind));
}

static void put_timed(struct chrome *c, struct record *r, enum part part)
{
    const struct rank_clock *clock = clock_of(c, record_rank(r));
    struct track track = track_for(&c->tracks, r, (size_t)(clock - c->ranks.v));
    int64_t ts, dur;
    record_times(r, &ts, &dur);

    if (record_is(r, "counter")) {
        put_counter(c, r, track, ts + clock->shift);
        return;
    }

    bool is_span = record_is(r, "span");
    begin_event(c, 'X', track, ts + clock->shift);
    put_str(c->out, "name", slice_name(r));
    put_scaled(c->out, "dur", dur, 3);
    put_str(c->out, "cat", is_span ? str_of(kind_names[record_kind(r)]) : record_get(r, F_type)->text);
    if (part != PART_DERIVED)
        put_json(c->out, "args", r->line);
    buf_char(c->out, '}');

    if (is_span)
        link_span(c, r, track, clock->shift);
}

static int put_held(void *context, struct str key, struct str line)
{
    struct chrome *c = context;
    enum part part = (enum part)key.p[sizeof(uint64_t) - 1]; /* the last byte of the first member */

    if (part == PART_SOURCES) {
        begin_metadata(c->out, "tracepipe_source", (struct track){0});
        buf_add(c->out, line);
        buf_char(c->out, '}');
        return 0;
    }

    /* The parser reads past the end of its line. */
    c->line.n = 0;
    buf_add(&c->line, line);
    pad_for_parsing(&c->line);
    if (record_parse(&c->record, buf_str(&c->line)))
        return -1;

    put_timed(c, &c->record, part);
    return 0;
}

static int finish(struct export *e)
{
    struct chrome *c = e->state;
    if (!c)
        return 0;

    job_finish(&c->job);
    int64_t epoch = shift_by_epochs(c, e->stream);
    shift_by_collectives(c);

    c->origin = NONE;
    vec_each (clock, &c->ranks)
        if (clock->earliest != NONE)
            c->origin = earlier(c->origin, clock->earliest + clock->shift);
    if (c->origin == NONE)
        return 0;

    vec_each (rank, &c->job.ranks)
        if (!clock_of(c, rank->rank)->has_overlap && hold_overlap(c, rank))
            return -1;

    c->out = e->out;
    c->tracks = (struct tracks){.out = e->out, .rank_count = c->ranks.n};
    buf_printf(c->out,
               "{\"tracepipe_export\":1,\"displayTimeUnit\":\"ns\",\"baseTimeNanoseconds\":%" PRId64
               ",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"tracepipe\",\"pid\":0,\"tid\":0,\"args\":{}}",
               epoch + c->origin);
    if (sorter_finish(c->held, put_held, c))
        return -1;
    buf_text(c->out, "\n]}\n");
    return 1;
}

const struct exporter chrome_exporter = {
    .name = "chrome", .take = take, .finish = finish, .needs = "spans, sub-tasks, counters or events"};
