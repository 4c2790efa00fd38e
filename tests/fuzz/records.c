/* The record parser, and all that takes records: the summary, the verdict, the report and the exports. */
#include "fuzz.h"
#include "job/judge.h"
#include "job/summarize.h"
#include "report/report.h"
#include "write/export.h"

/* The report and the exports keep their state until the process ends, so this runs in short-lived processes.
 */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return 1;
}

static void diagnose(struct verdict_run *verdict, struct buf *summary)
{
    struct input in;
    struct record r = {0};
    struct str line;
    struct buf out = {0};

    input_from_bytes(&in, buf_str(summary), "summary");
    while (input_line(&in, &line) > 0)
        if (record_parse(&r, line) || verdict_run_take_record(verdict, &r))
            assert(*failure());

    verdict_run_judge(verdict, true, NULL, &out);
    verdict_run_write_digest(verdict, &out);
    verdict_run_free(verdict);
    assert_records(&out);
    input_close(&in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct exporter *const exporters[] = {&table_exporter,  &csv_exporter,    &summary_exporter,
                                                       &chrome_exporter, &folded_exporter, &dot_exporter,
                                                       &svg_exporter};
    const struct exporter *exporter = exporters[size % COUNT_OF(exporters)];
    struct stream stream = {0};
    struct record r = {0};
    struct summary_run *summary_run = summary_run_new();
    struct verdict_run *of_input = verdict_run_new();
    struct report report = {.title = ""};
    struct buf summary = {0}, other = {0};
    struct export run = {.out = &other, .stream = &stream};
    bool exports = true;

    input_from_bytes(&stream.in, (struct str){(const char *)data, size}, "input");
    for (enum stream_result result;
         (result = stream_next(&stream, &r)) != STREAM_END && result != STREAM_FAILED;)
        if (result == STREAM_RECORD &&
            (summary_run_take_record(summary_run, &r) || verdict_run_take_record(of_input, &r) ||
             report_add(&report, &r) || exporter->take(&run, &r)))
            exports = false;

    summary_run_finish(summary_run, (struct summary_form){.tables = true, .timeline = &other}, &summary);
    assert_records(&summary);
    diagnose(verdict_run_new(), &summary);
    diagnose(of_input, &(struct buf){0});

    if (report_write(&report, &other))
        abort();
    if (exports && exporter->finish(&run) < 0)
        assert(*failure());
    buf_free(&other);
    stream_close(&stream);
    return 0;
}
