/* This run against an earlier one. */
#include <math.h>

#include "report/bars.h"
#include "report/kept.h"
#include "report/report.h"

enum { MAX_ROWS = 200 };

struct comparison_records {
    struct kept comparison, differences;
};

static const struct html_column columns[] = {
    {"summary", .is_text = true},
    {"delta", "what it adds to a step. The rows add up to the step's change."},
    {"site", "the Python line.", .is_text = true},
    {"op", .is_text = true},
    {"class", .is_text = true},
    {"kind", .is_text = true},
    {"why", .is_text = true},
    {"ranks", .is_text = true},
    {"before"},
    {"after"},
    {"calls_before"},
    {"calls_after"},
    {"call_before"},
    {"call_after"},
    {0},
};

static void take(void *state, struct record *r)
{
    struct comparison_records *s = state;

    if (record_is(r, "comparison"))
        kept_add(&s->comparison, r, 0, 1);
    else if (record_is(r, "difference"))
        kept_add(&s->differences, r, record_real(r, "delta"), MAX_ROWS);
}

static void put_run(struct buf *out, const char *label, double step, double longest)
{
    bar_begin(out, NO_JUMP);
    buf_text(out, label);
    bar_track(out);
    bar_piece(out, "compute", label, step, longest);
    bar_end(out, step);
}

static void put_notes(struct buf *out, struct record *r)
{
    struct json_value key, note;

    buf_text(out, "<ul class=\"notes\">\n");
    for (struct json_walk walk = json_walk(record_field(r, "notes")); json_step(&walk, &key, &note);)
        markup(out, "<li>%S\n", record_text(r, &note));
    buf_text(out, "</ul>\n");
}

static const char *css_class_of(struct str change)
{
    if (str_is(change, "slower"))
        return "slower";
    return str_is(change, "faster") ? "healthy" : "unsure";
}

static void write_comparison(struct report *report, void *state)
{
    struct comparison_records *s = state;
    struct buf *out = &report->body;
    if (!s->comparison.seen)
        return;

    kept_finish(&s->comparison, 1, AS_THEY_CAME);
    kept_finish(&s->differences, MAX_ROWS, AS_THEY_CAME);
    struct record *r = &s->comparison.rows.v->record;
    double before = record_real(r, "before"), after = record_real(r, "after");

    section_begin(report, "comparison", "Against the earlier run", NULL);
    markup(out, "<div class=\"finding %s\">", css_class_of(field_text(r, "change")));
    markup(out, "<h3>%S</h3></div>\n", field_text(r, "summary"));

    bars_open(out);
    put_run(out, "A step before", before, fmax(before, after));
    put_run(out, "A step now", after, fmax(before, after));
    bars_close(out);

    put_notes(out, r);
    if (!str_is(field_text(r, "comparable"), "false"))
        kept_table_write(&s->differences, columns, report);
    section_end(report, "trace-read PROFILES | trace-summarize | trace-compare --against <(trace-read OLD | "
                        "trace-summarize) | trace-write --type difference");
}

const struct part comparison_part = {
    .state_size = sizeof(struct comparison_records), .take = take, .write = write_comparison};
