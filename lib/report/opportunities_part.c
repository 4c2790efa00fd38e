/* What there is to gain: the plan as a waterfall, the computing by class and by phase, and the MFU. */
#include <math.h>

#include "report/bars.h"
#include "report/kernel_classes.h"
#include "report/waterfall.h"
#include "write/step_text.h"

enum { MAX_ROWS = 16 };

struct opportunities {
    struct waterfall plan;
    struct kept classes, phases;
    struct utilization_sums utilization;
    bool is_serving; /* then the section on serving has the MFU, for each phase */
};

static void take(void *state, struct record *r)
{
    struct opportunities *s = state;
    waterfall_add(&s->plan, r);

    if (record_is(r, "utilization"))
        utilization_add(&s->utilization, r);
    else if (record_is(r, "serving"))
        s->is_serving = true;
    else if (record_is(r, "kernel_time") && str_is(field_text(r, "by"), "class"))
        kept_add(&s->classes, r, record_real(r, "dur"), MAX_ROWS);
    else if (record_is(r, "kernel_time") && str_is(field_text(r, "by"), "phase"))
        kept_add(&s->phases, r, record_real(r, "dur"), MAX_ROWS);
}

/* A class has the colour of its kernels in the timeline. */
static void put_share(struct buf *out, struct record *r)
{
    struct str name = field_text(r, "name");
    double share = record_real(r, "share");
    enum work_class work_class = class_in(r, "name");

    bar_begin(out, NO_JUMP);
    markup(out, "%S", name.n ? name : STR("unknown"));
    bar_track(out);
    if (work_class != CLASS_NONE)
        markup(out, "<i style=\"--colour:var(--class-%s);", class_names[work_class]);
    else
        markup(out, "<i class=\"%s\" style=\"", name.n ? "whole" : "remains");
    markup(out, "width:%f%%\"></i>", 100 * fmin(fmax(share, 0), 1));

    bar_figure(out);
    markup(out, "%t, or %s", record_real(r, "dur"), whole_percent(share).text);
    bar_close(out);
}

static void put_shares(struct buf *out, struct kept *shares, const char *by)
{
    if (!shares->seen)
        return;

    kept_finish(shares, MAX_ROWS, AS_THEY_CAME);
    markup(out, "<div class=\"by-%s\"><h3>Computing by %s</h3>\n", by, by);
    bars_open(out);
    vec_each (row, &shares->rows)
        put_share(out, &row->record);
    bars_close(out);
    buf_text(out, "</div>\n");
}

static void put_breakdown(struct buf *out, struct opportunities *s)
{
    buf_text(out, "<div class=\"panels shares\">\n");
    put_shares(out, &s->classes, "class");
    put_shares(out, &s->phases, "phase");
    buf_text(
        out,
        "</div>\n<p class=\"hint\">Shares of the time of all computing kernels, in a mean step of a mean "
        "rank. Kernels that overlap each count in full.</p>\n");
}

static void put_mfu(struct buf *out, const struct utilization_sums *sums)
{
    document words = {0};
    utilization_describe(sums, &words);
    if (!words.n)
        return;

    double mfu = utilization_mfu(sums);
    buf_text(out, "<h3>Model FLOPs utilization</h3>\n<p id=\"mfu\">");
    if (!isnan(mfu))
        markup(out, "<span class=\"track gauge\"><i class=\"whole\" style=\"width:%f%%\"></i></span>",
               100 * fmin(mfu, 1));
    markup(out, "%S</p>\n", str_of(words.v->text));
    document_free(&words);
}

static void write_opportunities(struct report *report, void *state)
{
    struct opportunities *s = state;
    bool has_plan = waterfall_is_there(&s->plan), has_breakdown = s->classes.seen || s->phases.seen;
    if (!has_plan && !has_breakdown)
        return;

    section_begin(report, "opportunities", "Opportunities", NULL);
    if (has_plan)
        waterfall_write(&s->plan, report);
    if (has_breakdown)
        put_breakdown(&report->body, s);
    if (!s->is_serving)
        put_mfu(&report->body, &s->utilization);
    section_end(report, "trace-read PROFILES | trace-summarize --tables | trace-diagnose --tables | "
                        "trace-write --to summary");
}

const struct part opportunities_part = {
    .state_size = sizeof(struct opportunities), .take = take, .write = write_opportunities};
