#include "job/results.h"

#include "base/message.h"
#include "base/thread.h"
#include "job/comparison.h"
#include "job/dumps.h"
#include "job/judge.h"
#include "job/page.h"
#include "job/steps.h"
#include "job/tables.h"
#include "read/left_out.h"
#include "record/put.h"
#include "write/export.h"
#include "write/table_files.h"
#include "write/verdict_text.h"

struct results {
    const struct outdir *out;
    bool has_profiles; /* else there are only dumps */
    struct record record;
    name_list paths; /* of the summaries */
    struct stream summaries;

    struct verdict_run *verdict;
    struct buf judgement; /* its records */
    struct verdict_text text;
    struct buf findings, digest;

    struct table_files tables, hang_tables;
    struct record relayed; /* on the thread that takes the verdict's long tables */
    struct page *page;
    int page_status;

    struct comparison_run comparison;
    struct sheet differences; /* has no rows without an earlier run */
    struct export graph;      /* of what only one of the two runs does */
    struct buf drawing;       /* what that writes */
};

typedef int take_record(struct results *r, struct record *record);

static int take_row(struct results *r, struct record *record)
{
    return table_files_add(&r->tables, record) ? -1 : page_add(r->page, record);
}

static int take_summary(struct results *r, struct record *record)
{
    if (record_is(record, "rank_step"))
        page_set_summary(r->page, record_rank(record), r->summaries.in.name);

    if (record_is(record, "utilization"))
        verdict_text_add(&r->text, record);

    if (verdict_run_take_record(r->verdict, record))
        return -1;
    return is_only_for_verdict(record) ? 0 : take_row(r, record);
}

static int take_verdict(struct results *r, struct record *record)
{
    if (record_is(record, "finding") || record_is(record, "opportunity") || record_is(record, "note"))
        put_line(&r->findings, record->line);

    verdict_text_add(&r->text, record);
    return take_row(r, record);
}

static int take_earlier(struct results *r, struct record *record)
{
    return comparison_run_take_record(&r->comparison, RUN_BEFORE, record);
}

static int take_digest(struct results *r, struct record *record)
{
    return comparison_run_take_record(&r->comparison, RUN_AFTER, record);
}

static int take_difference(struct results *r, struct record *record)
{
    verdict_text_add(&r->text, record);
    return sheet_add(&r->differences, record) ? -1 : page_add(r->page, record);
}

static int take_graph(struct results *r, struct record *record)
{
    return dot_exporter.take(&r->graph, record) ? -1 : page_add(r->page, record);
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

/* Takes the records in `text`, each as `record`, and frees it. */
static int take_lines(struct results *r, struct buf *text, struct record *record, take_record *take)
{
    int status = 0;
    pad_for_parsing(text);

    for (struct str rest = buf_str(text), line; !status && str_split(&rest, "\n", &line);)
        if (line.n)
            status = record_parse(record, line) ? -1 : take(r, record);

    buf_free(text);
    return status;
}

static int take_text(struct results *r, struct buf *text, take_record *take)
{
    return take_lines(r, text, &r->record, take);
}

/* On the other thread. */
static int take_rows(void *results, struct buf *text)
{
    struct results *r = results;
    return take_lines(r, text, &r->relayed, take_row);
}

/* Returns whether there is such a file. Takes over `name`. */
static bool add_path(name_list *paths, const struct outdir *out, char *name)
{
    bool there = outdir_has(out, name);
    if (there)
        vec_push(paths, outdir_path(out, name));
    xfree(name);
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

static int read_earlier_run(struct results *r, const struct result_inputs *from)
{
    struct stream stream = {0};
    int status = take_files(r, &stream, &from->earlier_files, take_earlier);
    stream_close(&stream);
    if (status)
        return -1;

    if (comparison_run_close(&r->comparison, RUN_BEFORE, from->earlier))
        return fail("%s (--against also takes the earlier profiles)", failure());
    return 0;
}

static int compare(struct results *r)
{
    struct buf digest = {0}, records = {0}, graph = {0};
    buf_add(&digest, buf_str(&r->digest));
    if (take_text(r, &digest, take_digest) || comparison_run_close(&r->comparison, RUN_AFTER, "this run"))
        return -1;

    comparison_run_write(&r->comparison, &records, &graph);
    comparison_run_free(&r->comparison);

    int status = take_text(r, &records, take_difference) ? -1 : take_text(r, &graph, take_graph);
    buf_free(&graph);
    return status;
}

static int take_dump_verdict(struct results *r, struct record *record)
{
    return table_files_add(&r->hang_tables, record) ? -1 : take_verdict(r, record);
}

/* Profiles show a straggler better, so beside them the dumps only tell whether the job hangs. */
static int judge_dumps(struct results *r, int_vec *failed)
{
    struct buf records = {0};
    table_files_init(&r->hang_tables, r->out->draft, hang_tables, hang_table_count);
    if (dumps_judge(r->out, !r->has_profiles, &records, failed) || take_text(r, &records, take_dump_verdict))
        return -1;

    if (!r->has_profiles && add_path(&r->paths, r->out, xstrdup("ranks/left-out")) &&
        take_files(r, &r->summaries, &r->paths, take_row))
        return -1;
    return table_files_close(&r->hang_tables);
}

static int judge_profiles(struct results *r, const name_list *units)
{
    if (read_summaries(r, units))
        return -1;

    struct relay *rows = relay_start(take_rows, r);
    if (!verdict_run_judge(r->verdict, true, rows, &r->judgement))
        say("no summary of device work in the profiles");
    if (relay_finish(rows))
        return -1;

    return take_text(r, &r->judgement, take_verdict);
}

static void make_digest(void *results)
{
    struct results *r = results;
    if (r->has_profiles)
        verdict_run_write_digest(r->verdict, &r->digest);
}

static void write_page(void *results)
{
    struct results *r = results;
    r->page_status = page_write(r->page, r->out->draft);
}

static int write_text(const char *folder, const char *name, struct buf *text)
{
    struct outfile file;
    if (export_open(&file, folder, name))
        return -1;

    buf_add(&file.buf, buf_str(text));
    return outfile_close(&file);
}

static int write_differences(struct results *r, const char *name, const struct exporter *exporter)
{
    struct outfile file;
    if (export_open(&file, r->out->draft, name) || exporter->write_sheet(&r->differences, &file.buf))
        return -1;
    return outfile_close(&file);
}

static int write_comparison(struct results *r)
{
    if (write_differences(r, DIFFERENCES_FILE, &ndjson_exporter) ||
        write_differences(r, DIFFERENCES_TABLE, &csv_exporter))
        return -1;

    if (dot_exporter.finish(&r->graph) > 0)
        return write_text(r->out->draft, "differences.dot", &r->drawing);
    return 0;
}

static int write_digest(struct results *r)
{
    char *folder = xprintf("%s/ranks", r->out->draft);
    int status = make_folder(folder) ? -1 : write_text(r->out->draft, DIGEST_FILE, &r->digest);
    xfree(folder);
    return status;
}

static int write_markdown(struct results *r)
{
    struct buf markdown = {0};
    verdict_text_write_markdown(&r->text, &markdown);

    int status = write_text(r->out->draft, VERDICT_FILE, &markdown);
    buf_free(&markdown);
    return status;
}

static int write_files(struct results *r, bool compares)
{
    if (compares) {
        make_digest(r);
        if (compare(r) || (r->differences.rows && write_comparison(r)))
            return -1;
        write_page(r);
    } else {
        both_at_once(write_page, make_digest, r, true);
    }

    if (r->page_status || write_text(r->out->draft, "findings.ndjson", &r->findings) || write_markdown(r))
        return -1;
    return r->has_profiles ? write_digest(r) : 0;
}

int results_write(const struct outdir *out, const struct result_inputs *from, struct buf *terminal,
                  int_vec *failed_dumps)
{
    /* The verdict, the exporters and the report keep their memory as long as the process lives. */
    static struct results r;
    r = (struct results){.out = out,
                         .verdict = verdict_run_new(),
                         .page = page_new(&from->page),
                         .graph = {.out = &r.drawing}};

    bool has_dumps = outdir_has(out, DUMPS_FILE);
    r.has_profiles = from->units.n || !has_dumps;
    if (r.has_profiles)
        table_files_init(&r.tables, out->draft, out_tables, out_table_count);
    else
        table_files_init(&r.tables, out->draft, dump_tables, dump_table_count);

    /* This table holds two types of record, so it begins with the column that tells them apart. */
    sheet_init(&r.differences, STR("difference"), "type");
    r.differences.chosen = false;

    /* Summaries are UTF-8, whatever --encoding said of the profiles. */
    input_encoding = NULL;

    if (from->earlier && read_earlier_run(&r, from))
        return -1;
    if (make_folder(out->draft) || (has_dumps && judge_dumps(&r, failed_dumps)) ||
        (r.has_profiles && judge_profiles(&r, &from->units)))
        return -1;
    if (table_files_close(&r.tables) || write_files(&r, from->earlier && r.has_profiles))
        return -1;

    verdict_text_write_terminal(&r.text, terminal);
    return 0;
}
