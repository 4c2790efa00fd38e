/* The `source` record, and handing a file's timeline on, rank by rank. */
#include "base/message.h"
#include "read/format.h"
#include "read/left_out.h"
#include "read/merged.h"
#include "record/put.h"
#include "timeline/replica.h"

#define EPOCH_UNIT INT64_C(1000000000000000)

static void fix_epoch(struct reading *run, const struct profile *p, int64_t earliest)
{
    if (earliest == NONE)
        return;

    if (run->epoch == NONE)
        run->epoch = MAX(earliest, 0) / EPOCH_UNIT * EPOCH_UNIT;
    if (llabs(earliest - run->epoch) > EXACT_IN_DOUBLE)
        warning(1,
                "%s: its times lie over 104 days from the epoch, so jq and awk would round them; read it on "
                "its own",
                p->in.name);
}

/* Leaves the record open. */
static void begin_source(const struct reading *run, const struct profile *p, struct source source,
                         int64_t rank)
{
    struct buf *out = run->out;
    char epoch[NUMBER_SIZE];
    *format_int(epoch, run->epoch) = '\0';

    put_begin(out, "source", rank);
    put_int(out, "format_version", FORMAT_VERSION);
    put_text(out, "path", p->path);
    put_text(out, "format", source.format ? source.format : p->format->name);
    put_text(out, "epoch", source.earliest == NONE ? NULL : epoch);
    put_int(out, "world_size", p->world_size);
    put_bool(out, "truncated", source.truncated);
    put_int_if(out, "device", p->device);

    put_int_if(out, "stage", p->stage);
    put_int_if(out, "stage_count", p->stage_count);
    put_int_if(out, "replica", p->replica);
    if (p->own_rank != NONE)
        put_int(out, "own_rank", p->own_rank + (rank - p->rank));
}

void put_source(struct reading *run, const struct profile *p, struct source source)
{
    double tick_mhz = run->tick_mhz > 0 ? run->tick_mhz : p->tick_mhz;

    fix_epoch(run, p, source.earliest);
    begin_source(run, p, source, p->rank);
    if (p->format->content == HOLDS_MARKS && tick_mhz > 0)
        put_real(run->out, "tick_mhz", tick_mhz);
    put_end(run->out);
}

/* A timeline's names are escaped already. */
static void put_timeline_name(struct buf *out, const char *key, const struct timeline *t, uint32_t name)
{
    if (!name)
        return;

    put_key(out, key);
    buf_char(out, '"');
    buf_add(out, timeline_text(t, name));
    buf_char(out, '"');
}

static void put_own_words(struct buf *out, const struct profile *p, const struct timeline *t)
{
    if (t->step_basis)
        put_text(out, "step_basis", t->step_basis);
    put_int_if(out, "level", p->level != NONE ? p->level : t->level);
    put_timeline_name(out, "hardware", t, t->hardware);
    put_int_if(out, "capacity", t->capacity);
    put_timeline_name(out, "software", t, t->software);
}

static void note_empty(const struct reading *run, const struct profile *p)
{
    struct left_out item = {.path = p->path, .format = p->format->name, .rank = p->rank, .cause = LEFT_EMPTY};

    item.problem = xprintf(
        "%s: it holds no events; record it again, with the profiler active for a whole step", p->path);
    put_left_out(run->out, &item);
    xfree(item.problem);
}

static void advance_first_step(struct reading *run, const struct timeline *t)
{
    vec_each (step, &t->step_spans)
        run->first_step = MAX(run->first_step, timeline_step_number(t, step) + 1);
}

static void hand_over_allocations(const struct reading *run, const struct timeline *t,
                                  const struct emitting *how)
{
    enum { WINDOW = 4096 };
    if (!spool_count(t->memory_spool))
        return;

    struct timeline view = *t;
    view.events.n = view.origins.n = view.work.n = 0;
    view.memory.v = xrealloc(NULL, WINDOW, sizeof *view.memory.v);

    struct spool_reader *reader = spool_open(t->memory_spool);
    while ((view.memory.n = spool_read(reader, view.memory.v, WINDOW, INT64_MAX)))
        run->take_timeline(run->context, &view, how);

    spool_close(reader);
    xfree(view.memory.v);
}

static void hand_over(const struct reading *run, struct timeline *t, struct emitting how)
{
    each_window (t, READ_ONLY) {
        run->take_timeline(run->context, t, &how);
        how.continues = true;
    }
    hand_over_allocations(run, t, &how);
}

static bool has_failed(struct reading *run, const struct timeline *t)
{
    if (!run->failure && timeline_check(t))
        run->failure = xstrdup(failure());
    return run->failure != NULL;
}

void put_timeline(struct reading *run, const struct profile *p, struct timeline *t, struct source source,
                  int64_t base)
{
    if (has_failed(run, t))
        return;

    source.earliest = timeline_earliest(t);
    if (source.earliest != NONE)
        source.earliest += base;
    else if (timeline_count(t))
        source.earliest = base;
    fix_epoch(run, p, source.earliest);

    if (p->replica > 0)
        timeline_make_replica(t, p->replica, p->rank_offset);

    struct merged merged = merged_ranks(t, p);
    vec_each (rank, &merged.ranks) {
        begin_source(run, p, source, *rank);
        put_own_words(run->out, p, t);
        /* The count is the whole file's. */
        if (t->durations_cut && rank == merged.ranks.v)
            put_int(run->out, "cut_durations", (int64_t)t->durations_cut);
        if (t->graph_dur && rank == merged.ranks.v) {
            put_int(run->out, "graph_dur", t->graph_dur);
            put_int(run->out, "joined_dur", t->joined_dur);
        }
        put_end(run->out);

        struct emitting how = {.rank = *rank,
                               .device = p->device,
                               .shift = base - run->epoch,
                               .keep = run->keep,
                               .lanes = merged_lanes(&merged, *rank)};
        if (run->take_timeline)
            hand_over(run, t, how);
        else
            timeline_emit(t, &how, run->out);
    }
    merged_free(&merged);
    if (has_failed(run, t))
        return;

    if (run->notes_left_out && p->format->content == HOLDS_TIMELINE && !timeline_count(t) &&
        !source.truncated)
        note_empty(run, p);
    advance_first_step(run, t);
}
