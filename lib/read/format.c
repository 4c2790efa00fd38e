#include "read/format.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/message.h"
#include "read/database.h"
#include "record/put.h"

/* The first that fits wins. */
static const struct format *const formats[] = {
    &marks_raw_format,     &points_format,    &ascend_db_format,  &hccl_db_format, &marks_db_format,
    &chrome_export_format, &records_format,   &benchmarks_format, &chrome_format,  &kernel_csv_format,
    &marks_csv_format,     &event_log_format, &rows_format,
};

#define EPOCH_UNIT INT64_C(1000000000000000)
enum { HEAD_SIZE = 32 << 10 };

const struct format *format_named(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (str_is(name, formats[i]->name))
            return formats[i];
    return NULL;
}

struct profile profile_new(const char *path)
{
    return (struct profile){.path = xstrdup(path), .rank = NONE, .device = NONE, .world_size = NONE};
}

int profile_open(struct profile *p)
{
    if (p->in.window)
        return 0;
    if (input_open(&p->in, p->path) || input_want(&p->in, HEAD_SIZE))
        return -1;
    return str_starts(input_window(&p->in), "SQLite format 3") ? database_open(&p->in, p->path, &p->db) : 0;
}

int profile_detect(struct profile *p, bool named)
{
    if (profile_open(p))
        return -1;
    for (size_t i = 0; i < COUNT_OF(formats) && !p->format; i++)
        if ((p->richness = formats[i]->detect(p, named)))
            p->format = formats[i];
    return 0;
}

static void profile_close(struct profile *p)
{
    sqlite3_close(p->db);
    p->db = NULL;
    input_close(&p->in);
}

void profile_rest(struct profile *p)
{
    struct stat info;
    if (strcmp(p->path, "-") != 0 && stat(p->path, &info) == 0 && S_ISREG(info.st_mode))
        profile_close(p);
}

int profile_read(struct reading *run, struct profile *p)
{
    /* A file that can hold nothing of what is kept is not worth opening. */
    bool useless = run->keep == KEEP_MARKS && p->format->content < HOLDS_MARKS;
    message_file = p->path;
    int status = useless           ? 0
                 : p->problem      ? fail("%s", p->problem)
                 : profile_open(p) ? -1
                                   : p->format->read(run, p);
    message_file = NULL;
    profile_close(p);
    return status;
}

void path_list_free(path_list *paths)
{
    vec_each (path, paths)
        free(*path);
    vec_free(paths);
}

void profile_free(struct profile *p)
{
    path_list_free(&p->side_files);
    path_list_free(&p->slices);
    profile_close(p);
    free(p->path);
    free(p->metadata);
    free(p->problem);
}

unsigned keep_bits(struct str word)
{
    static const char *const types[] = {"comm_task", "counter", "mark", "event", "row"};
    int kind = str_choose(word, kind_names, KIND_COUNT), type = str_choose(word, types, COUNT_OF(types));
    if (kind >= 0 || type >= 0)
        return kind >= 0 ? 1U << kind : (unsigned)KEEP_TASKS << type;
    return str_is(word, "span") ? KEEP_SPANS : 0;
}

void put_source(struct reading *run, const struct profile *p, struct source source)
{
    struct buf *out = run->out;
    char epoch[NUMBER_SIZE];
    if (run->epoch == NONE && source.earliest != NONE)
        run->epoch = source.earliest < 0 ? 0 : source.earliest / EPOCH_UNIT * EPOCH_UNIT;
    if (source.earliest != NONE && llabs(source.earliest - run->epoch) > EXACT_IN_DOUBLE)
        warning(1,
                "%s: its times lie over 104 days from the epoch, so jq and awk would round them; read it on "
                "its own",
                p->in.name);
    *format_int(epoch, run->epoch) = 0;
    put_begin(out, "source", p->rank);
    put_int(out, "format_version", FORMAT_VERSION);
    put_text(out, "path", p->path);
    put_text(out, "format", source.format ? source.format : p->format->name);
    put_text(out, "epoch", source.earliest == NONE ? NULL : epoch);
    put_int(out, "world_size", p->world_size);
    put_bool(out, "truncated", source.truncated);
    put_int_if(out, "device", p->device);
    if (p->format->content == HOLDS_MARKS && (run->tick_mhz > 0 || p->tick_mhz > 0))
        put_real(out, "tick_mhz", run->tick_mhz > 0 ? run->tick_mhz : p->tick_mhz);
    put_end(out);
}

void put_timeline(struct reading *run, const struct profile *p, const struct timeline *t,
                  struct source source, int64_t base)
{
    source.earliest = timeline_earliest(t);
    source.earliest = source.earliest != NONE ? source.earliest + base : t->events.n ? base : NONE;
    put_source(run, p, source);

    struct emitting how = {
        .rank = p->rank, .device = p->device, .shift = base - run->epoch, .keep = run->keep};
    if (run->take_timeline)
        run->take_timeline(run->context, t, &how);
    else
        timeline_emit(t, &how, run->out);
}

int report_cut(const struct reading *run, const struct profile *p, uint64_t offset)
{
    fail("%s: %s at byte %" PRIu64 "%s; all that is whole before it was read", p->in.name,
         input_was_cut(&p->in) ? "the gzip stream is cut short or damaged" : "the file is cut short", offset,
         p->in.decoder ? " of its unpacked content" : "");
    return report_loss(run);
}

int report_table_end(const struct reading *run, const struct profile *p, int status)
{
    return p->in.eof && input_was_cut(&p->in) ? report_cut(run, p, p->in.end_offset) : status;
}

int report_loss(const struct reading *run)
{
    if (!run->salvage)
        return fail("%s (--salvage accepts that)", failure());
    warning(1, "%s", failure());
    return 0;
}
