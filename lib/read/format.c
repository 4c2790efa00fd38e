#include "read/format.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/message.h"
#include "read/database.h"

/* The first that fits wins. */
static const struct format *const formats[] = {
    &flight_format,       &marks_raw_format,      &points_format,        &ascend_db_format,
    &hccl_db_format,      &marks_db_format,       &nsight_format,        &rocpd_format,
    &rocprof_json_format, &ascend_results_format, &chrome_export_format, &records_format,
    &benchmarks_format,   &chrome_format,         &rocprof_csv_format,   &rocprof_further_format,
    &kernel_csv_format,   &marks_csv_format,      &event_log_format,     &rows_format,
};

/* What a format may look at to know its files. */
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
    return (struct profile){
        .path = xstrdup(path),
        .rank = NONE,
        .device = NONE,
        .world_size = NONE,
        .replica = NONE,
        .own_rank = NONE,
        .level = NONE,
        .stage = NONE,
        .stage_count = NONE,
    };
}

int profile_open(struct profile *p)
{
    if (p->in.window)
        return 0;
    if (input_open(&p->in, p->path) || input_want(&p->in, HEAD_SIZE))
        return -1;

    if (str_starts(input_window(&p->in), "SQLite format 3"))
        return database_open(&p->in, p->path, &p->db);
    return 0;
}

int profile_detect(struct profile *p, bool named)
{
    p->is_named = named;
    if (profile_open(p))
        return -1;

    for (size_t i = 0; i < COUNT_OF(formats) && !p->format; i++) {
        p->richness = formats[i]->detect(p, named);
        if (p->richness)
            p->format = formats[i];
    }

    if (p->db)
        database_find_logs(p->path, &p->side_files);
    return 0;
}

void profile_add_side_file(struct profile *p, const char *path)
{
    if (!path)
        return;

    vec_each (known, &p->side_files)
        if (strcmp(*known, path) == 0)
            return;
    vec_push(&p->side_files, xstrdup(path));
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
    if (run->keep == KEEP_MARKS && p->format->content < HOLDS_MARKS)
        return 0;

    message_file = p->path;
    int status = profile_open(p);
    if (!status)
        status = p->format->read(run, p);
    message_file = NULL;

    if (run->failure)
        status = fail("%s: %s", p->path, run->failure);
    xfree(run->failure);
    run->failure = NULL;

    profile_close(p);
    return status;
}

void profile_free(struct profile *p)
{
    profile_close(p);
    path_list_free(&p->side_files);
    path_list_free(&p->slices);
    path_list_free(&p->captures);
    xfree(p->path);
    xfree(p->metadata);
    xfree(p->members);
    *p = (struct profile){0};
}

unsigned keep_bits(struct str word)
{
    static const struct {
        const char *type;
        unsigned bits;
    } types[] = {{"span", KEEP_SPANS},
                 {"comm_task", KEEP_TASKS},
                 {"counter", KEEP_COUNTERS},
                 {"mark", KEEP_MARKS},
                 {"event", KEEP_EVENTS},
                 {"row", KEEP_ROWS},
                 {"allocation", KEEP_ALLOCATIONS}};

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(word, types[i].type))
            return types[i].bits;

    int kind = str_choose(word, kind_names, KIND_COUNT);
    return kind >= 0 ? 1U << kind : 0;
}

int report_cut(const struct reading *run, const struct profile *p, uint64_t offset)
{
    const char *what = "the file is cut short";
    if (input_was_cut(&p->in))
        what = "the gzip stream is cut short or damaged";

    fail("%s: %s at byte %" PRIu64 "%s; all that is whole before it was read", p->in.name, what, offset,
         p->in.decoder ? " of its unpacked content" : "");
    return report_loss(run);
}

int report_table_end(const struct reading *run, const struct profile *p, int status)
{
    if (p->in.eof && input_was_cut(&p->in))
        return report_cut(run, p, p->in.end_offset);
    return status;
}

int report_loss(const struct reading *run)
{
    if (!run->salvage)
        return fail("%s (--salvage accepts that)", failure());

    warning(1, "%s", failure());
    return 0;
}
