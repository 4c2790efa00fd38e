#include "outdir/results.h"

#include "base/message.h"
#include "outdir/page.h"
#include "outdir/steps.h"
#include "read/left_out.h"
#include "record/put.h"
#include "write/export.h"
#include "write/job_records.h"

struct results {
    const struct outdir *out;
    struct record record;
    name_list paths; /* of the summaries */
    struct stream summaries;

    struct verdict_run *verdict; /* until it is finished */
    struct export tables, terminal;
    struct page *page;
    struct buf findings;
};

typedef int take_record(struct results *r, struct record *record);

static int take_row(struct results *r, struct record *record)
{
    return export_collect(&r->tables, record) ? -1 : page_add(r->page, record);
}

static int take_summary(struct results *r, struct record *record)
{
    if (record_is(record, "rank_step"))
        page_set_summary(r->page, record_rank(record), r->summaries.in.name);

    if (verdict_run_take_record(r->verdict, record))
        return -1;
    return is_only_for_verdict(record) ? 0 : take_row(r, record);
}

static int take_verdict(struct results *r, struct record *record)
{
    if (record_is(record, "finding") || record_is(record, "note"))
        put_line(&r->findings, record->line);

    return summary_exporter.take(&r->terminal, record) ? -1 : take_row(r, record);
}

static int take_files(struct results *r, struct stream *stream, const name_list *paths, take_record *take)
{
    enum stream_result got;
    stream->paths = paths->v;
    stream->count = paths->n;

    while ((got = stream_next(stream, &r->record)) == STREAM_RECORD)
        if (take(r, &r->record))
            return stream_locate(stream);
    return got == STREAM_END ? 0 : -1;
}

/* Takes the records in `text`, and frees it. */
static int take_text(struct results *r, struct buf *text, take_record *take)
{
    int status = 0;
    memset(buf_reserve(text, INPUT_PADDING), 0, INPUT_PADDING);

    for (struct str rest = buf_str(text), line; !status && str_split(&rest, "\n", &line);)
        if (line.n)
            status = record_parse(&r->record, line) ? -1 : take(r, &r->record);

    buf_free(text);
    return status;
}

/* Returns whether there is such a file. Takes over `name`. */
static bool add_path(name_list *paths, const struct outdir *out, char *name)
{
    bool there = outdir_has(out, name);
    if (there)
        vec_push(paths, outdir_path(out, name));
    free(name);
    return there;
}

static void put_unsummarized(struct buf *records, const char *unit)
{
    struct left_out item = {.rank = parse_int(str_of(unit)), .cause = LEFT_WORKER_DIED};
    item.problem =
        xprintf("rank %s was not summarized: its task was cancelled, failed or has not run; run the "
                "same command again",
                unit);
    put_left_out(records, &item);
    left_out_free(&item);
}

static int read_summaries(struct results *r, const name_list *units)
{
    struct buf unsummarized = {0};

    vec_each (unit, units)
        if (!add_path(&r->paths, r->out, unit_file(*unit, "ndjson")))
            put_unsummarized(&unsummarized, *unit);

    int status = r->paths.n ? 0 : fail("no rank could be read");
    add_path(&r->paths, r->out, xstrdup("ranks/left-out"));
    if (!status)
        status = take_files(r, &r->summaries, &r->paths, take_summary);
    if (!status)
        status = take_text(r, &unsummarized, take_summary);

    buf_free(&unsummarized);
    return status;
}

static int judge(struct results *r)
{
    struct buf tables = {0}, verdict = {0};
    if (!verdict_run_finish(r->verdict, true, &tables, &verdict))
        say("no summary of device work in the profiles");

    int status = take_text(r, &tables, take_row) ? -1 : take_text(r, &verdict, take_verdict);
    buf_free(&verdict);
    return status;
}

static int write_files(struct results *r)
{
    const char *draft = r->out->draft;
    struct outfile file;

    if (export_split(&r->tables, &ndjson_exporter, draft) < 0 ||
        export_split(&r->tables, &csv_exporter, draft) < 0)
        return -1;

    if (export_open(&file, draft, "findings.ndjson"))
        return -1;
    buf_add(&file.buf, buf_str(&r->findings));
    if (outfile_close(&file))
        return -1;

    return page_write(r->page, draft);
}

int results_write(const struct outdir *out, const name_list *units, struct buf *terminal)
{
    /* The exporters and the report keep their memory as long as the process lives. */
    static struct results r;
    r = (struct results){.out = out,
                         .verdict = verdict_run_new(),
                         .tables = {.stream = &r.summaries},
                         .terminal = {.out = terminal, .stream = &r.summaries},
                         .page = page_new(&(struct page_options){0})};

    /* Summaries are UTF-8, whatever --encoding said of the profiles. */
    input_encoding = NULL;

    if (read_summaries(&r, units) || judge(&r) || write_files(&r))
        return -1;
    return summary_exporter.finish(&r.terminal) < 0 ? -1 : 0;
}
