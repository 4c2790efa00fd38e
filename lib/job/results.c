#include "job/results.h"

#include "base/message.h"
#include "base/thread.h"
#include "job/comparison.h"
#include "job/dumps.h"
#include "job/judge.h"
#include "job/page.h"
#include "job/read_summaries.h"
#include "job/steps.h"
#include "job/tables.h"
#include "read/left_out.h"
#include "record/put.h"
#include "write/export.h"
#include "write/table_files.h"
#include "write/verdict_text.h"

struct results {
    struct outdir *out;
    bool has_profiles; /* else there are only dumps */
    struct record record;
    name_list paths; /* of the summaries */

    struct verdict_run *verdict;
    struct buf judgement; /* its records */
    struct verdict_text text;
    struct buf findings, digest;

    struct table_files tables, hang_tables;
    struct page *page;
    char *page_failure; /* or NULL */
    int table_status;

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

static int take_files(struct results *r, const name_list *paths, take_record *take)
{
    struct stream stream = {.paths = paths->v, .count = paths->n};
    enum stream_result got;

    while ((got = stream_next(&stream, &r->record)) == STREAM_RECORD) {
        if (take(r, &r->record)) {
            stream_locate(&stream);
            break;
        }
    }

    stream_close(&stream);
    return got == STREAM_END ? 0 : -1;
}

/* Takes the records in `text`, and frees it. */
static int take_text(struct results *r, struct buf *text, take_record *take)
{
    int status = 0;
    pad_for_parsing(text);

    for (struct str rest = buf_str(text), line; !status && str_split(&rest, "\n", &line);)
        if (line.n)
            status = record_parse(&r->record, line) ? -1 : take(r, &r->record);

    buf_free(text);
    return status;
}

static int take_sent_row(void *results, struct record *record)
{
    return take_row(results, record);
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

static int read_earlier_run(struct results *r, const struct result_inputs *from)
{
    if (take_files(r, &from->earlier_files, take_earlier))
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
        take_files(r, &r->paths, take_row))
        return -1;
    return table_files_close(&r->hang_tables);
}

static int judge_profiles(struct results *r, const name_list *units)
{
    struct buf unsummarized = {0};
    vec_each (unit, units)
        if (!add_path(&r->paths, r->out, unit_file(*unit, "ndjson")))
            put_unsummarized(&unsummarized, *unit);
    if (!r->paths.n) {
        buf_free(&unsummarized);
        return fail("no rank could be read");
    }
    add_path(&r->paths, r->out, xstrdup("ranks/left-out"));

    struct rows rows;
    rows_start(&rows, take_sent_row, r);
    struct summary_takers takers = {r->verdict, &rows, r->page, &r->text};
    int status = read_summaries(&r->paths, buf_str(&unsummarized), &takers);
    buf_free(&unsummarized);

    if (!status && !verdict_run_judge(r->verdict, true, rows.relay, &r->judgement))
        say("no summary of device work in the profiles");
    if (rows_finish(&rows, status))
        return -1;

    return take_text(r, &r->judgement, take_verdict);
}

/* Straight into its file, unless its text has been made already. */
static int write_digest(struct results *r)
{
    struct outfile file;
    char *folder = xprintf("%s/ranks", r->out->draft);
    int status = make_folder(folder) ? -1 : export_open(&file, r->out->draft, DIGEST_FILE);
    xfree(folder);
    if (status)
        return -1;

    if (r->digest.n)
        buf_add(&file.buf, buf_str(&r->digest));
    else
        verdict_run_write_digest(r->verdict, &file.buf);
    return outfile_close(&file);
}

static void note_table_file(struct results *r, struct str type, const char *extension,
                            struct fingerprint print)
{
    char *name = xprintf("%s.%s", type.p, extension);
    outdir_note_draft(r->out, name, print);
    xfree(name);
}

static void note_tables(struct results *r)
{
    vec_each (table, &r->tables.types) {
        note_table_file(r, table->sheet.type, "ndjson", table->records_written.print);
        note_table_file(r, table->sheet.type, "csv", table->csv_written.print);
    }
}

static void write_tables_and_digest(void *results)
{
    struct results *r = results;
    if (table_files_close(&r->tables) || (r->has_profiles && write_digest(r)))
        r->table_status = -1;
    else
        note_tables(r);
}

/* On another thread, so a failure is kept for later. */
static void write_page(void *results)
{
    struct results *r = results;
    if (page_write(r->page, r->out->draft))
        r->page_failure = xstrdup(failure());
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
        verdict_run_write_digest(r->verdict, &r->digest);
        if (compare(r) || (r->differences.rows && write_comparison(r)))
            return -1;
    }

    /* The digest of many ranks is large. On this thread it gets the memory that the verdict has freed. */
    both_at_once(write_tables_and_digest, write_page, r, true);
    if (r->table_status)
        return -1;
    if (r->page_failure)
        return fail("%s", r->page_failure);
    if (write_text(r->out->draft, "findings.ndjson", &r->findings))
        return -1;
    return write_markdown(r);
}

int results_write(struct outdir *out, const struct result_inputs *from, struct buf *terminal,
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
    if (write_files(&r, from->earlier && r.has_profiles))
        return -1;

    verdict_text_write_terminal(&r.text, terminal);
    return 0;
}
