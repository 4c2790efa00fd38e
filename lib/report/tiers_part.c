/* Tiers as box plots: of a job's ranks, or of any variants. */
#include "base/number.h"
#include "report/box_plot.h"
#include "report/lines.h"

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

/* The verdict calls its variants "rank 5". */
static int64_t rank_of_box(const struct boxes *boxes, const struct box *box)
{
    struct str name = name_text(&boxes->names, box->name);
    return str_starts(name, "rank ") ? parse_leading(str_after(name, strlen("rank "))) : NONE;
}

/* One for each box; the caller frees them. */
static enum box_mark *mark_ranks(const struct facts *facts, const struct boxes *boxes)
{
    line_list lines = {0};
    vec_each (box, &boxes->all) {
        enum priority priority = priority_of_rank(facts, rank_of_box(boxes, box));
        if (priority)
            vec_push(&lines, (struct line){box - boxes->all.v, box->median, priority});
    }

    enum box_mark *marks = xcalloc(boxes->all.n, sizeof *marks);
    for (size_t i = 0, shown = keep_hottest(&lines, 0); i < shown; i++) {
        int64_t index = lines.v[i].key;
        marks[index] = is_named(facts, rank_of_box(boxes, &boxes->all.v[index])) ? BOX_NAMED : BOX_SHOWN;
    }

    vec_free(&lines);
    return marks;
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
    enum box_mark *marks = of_ranks ? mark_ranks(&report->facts, boxes) : NULL;
    box_plot(&report->body, boxes, of_ranks ? RANKS_AT_EACH_END : VARIANTS_AT_EACH_END, marks, false);
    xfree(marks);
    buf_text(&report->body, "</div>\n");

    section_end(
        report,
        of_ranks
            ? "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write --type tier"
            : "trace-read FILE | rank-partial | trace-write");
}

const struct part tiers_part = {.state_size = sizeof(struct boxes), .take = take, .write = write_tiers};
