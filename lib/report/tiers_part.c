/* Tiers as box plots: of a job's ranks, or of any variants. */
#include "report/box_plot.h"
#include "report/report.h"

/* This many of the best are drawn, and as many of the worst. */
enum { RANKS_AT_EACH_END = 9, VARIANTS_AT_EACH_END = 50 };

#define HOW_TIERS_FORM \
    "Where two boxes overlap, the two cannot be told apart. A tier can be a chain of such overlaps, so its " \
    "ends may still differ."

static void take(void *state, struct record *r)
{
    /* A faulty record stays marked as such, and the caller checks it. */
    if (record_is(r, "tier") && boxes_add(state, r))
        r->faulty = true;
}

static void write_tiers(struct report *report, void *state)
{
    const struct boxes *boxes = state;
    bool of_ranks = report->facts.has_verdict;
    if (!boxes->all.n)
        return;

    section_begin(report, "tiers", "Tiers",
                  of_ranks ? "Each rank's own time in a step. " HOW_TIERS_FORM
                           : "Tier 0 is the best. " HOW_TIERS_FORM);
    buf_text(&report->body, "<div class=\"chart\">");
    box_plot(&report->body, boxes, of_ranks ? RANKS_AT_EACH_END : VARIANTS_AT_EACH_END, false);
    buf_text(&report->body, "</div>\n");

    section_end(
        report,
        of_ranks
            ? "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write --type tier"
            : "trace-read FILE | rank-partial | trace-write");
}

const struct part tiers_part = {.state_size = sizeof(struct boxes), .take = take, .write = write_tiers};
