/* An inference server's steps by phase and batch size. */
#include "report/kept.h"
#include "report/report.h"

enum { MAX_ROWS = 80 };

static void take(void *state, struct record *r)
{
    if (record_is(r, "serving"))
        kept_add(state, r, record_real(r, "total"), MAX_ROWS);
}

static void write_serving(struct report *report, void *state)
{
    static const struct html_column columns[] = {
        {"phase", .is_text = true},
        {"batch_of", .is_text = true},
        {"min_batch"},
        {"max_batch"},
        {"steps"},
        {"median"},
        {"p99"},
        {"tokens_per_second"},
        {"idle_share"},
        {"graph_share"},
        {"share"},
        {"hold_up"},
        {"mfu"},
        {"mbu"},
        {"modeled_share"},
        {0},
    };
    struct kept *rows = state;
    if (!rows->seen)
        return;

    kept_finish(rows, MAX_ROWS, AS_THEY_CAME);
    section_begin(report, "serving", "Serving",
                  "The steps by phase and batch size. A decode step is the time per output token.");
    kept_table_write(rows, columns, report);
    section_end(report,
                "trace-read PROFILES | trace-summarize | trace-diagnose | trace-write --type serving");
}

const struct part serving_part = {.state_size = sizeof(struct kept), .take = take, .write = write_serving};
