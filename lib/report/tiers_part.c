/* Tiers as box plots: of a job's ranks, or of any variants. */
#include "report/box_plot.h"
#include "report/report.h"

static int take(struct report *report, void *state, struct record *r)
{
    (void)report;
    return record_is(r, "tier") ? boxes_add(state, r) : 0;
}

static void write_tiers(struct report *report, void *state)
{
    const struct boxes *boxes = state;
    bool of_ranks = report->focus > 0;
    if (!boxes->all.n)
        return;
    section_begin(report, "tiers", "Tiers",
                  of_ranks ? "Each rank's own time in a step. Ranks in one tier cannot be told apart."
                           : "Tier 0 is the best. Variants in one tier cannot be told apart.");
    box_plot(&report->body, boxes, of_ranks ? 9 : 50, false);
    section_end(
        report,
        of_ranks
            ? "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write --type tier"
            : "trace-read FILE | rank-partial | trace-write");
}

const struct part tiers_part = {sizeof(struct boxes), take, write_tiers};
