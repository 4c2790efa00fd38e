#include "report/waterfall.h"

#include <math.h>

#include "base/sort.h"
#include "report/bars.h"
#include "write/hang_text.h"

/* Rows for the findings' fixes, and again for the opportunities; then the causes that a row names. */
enum { MAX_ROWS = 12, MAX_CAUSES = 3 };

/* How far a time can be trusted, from most to least. A sum is as certain as its least certain part. */
enum certainty { REPLAYED, ESTIMATE, BOUND };

static const struct {
    const char *style, *meaning;
    const char *of_gain, *of_step;
} certainties[] = {
    [REPLAYED] = {"gain", "gain", "", ""},
    [ESTIMATE] = {"gain estimate", "estimate", "about ", "about "},
    [BOUND] = {"gain bound", "upper bound: a real fix gains less", "up to ", "at best "},
};

/* The records that share a fix, and so its gain. */
struct fix {
    int64_t number;
    bool is_opportunity;
    enum certainty certainty;
    double gain, alone; /* after the earlier fixes, and without them */
    struct intern causes;
    MAP(int64_t) ranks; /* each by itself */
    struct kept first;
};

SORT_DEFINE(sort_fixes, struct fix,
            a->is_opportunity != b->is_opportunity ? b->is_opportunity : a->number < b->number)

/* Where the drawing has come to. */
struct descent {
    struct report *report;
    double wall, left;
    enum certainty certainty; /* of `left` */
};

static void start_fix(struct fix *fix, struct record *r)
{
    fix->number = record_int_named(r, "fix");
    fix->is_opportunity = record_is(r, "opportunity");
    fix->gain = fmax(record_real(r, "gain"), 0);
    fix->alone = record_real(r, "lost");
    fix->certainty = fix->is_opportunity ? ESTIMATE : REPLAYED;
    kept_add(&fix->first, r, 0, 1);
}

static void add_entry(struct waterfall *plan, struct record *r)
{
    int64_t number = record_int_named(r, "fix"), rank = record_int(r, F_rank);
    if (number == NONE || isnan(record_real(r, "gain"))) {
        intern_add(&plan->unplanned, field_text(r, "cause"));
        return;
    }

    struct fix *fix = map_at(&plan->fixes, KEY(number));
    if (!fix->first.seen)
        start_fix(fix, r);

    if (record_true(record_field(r, "gain_is_bound")))
        fix->certainty = BOUND;
    intern_add(&fix->causes, field_text(r, "cause"));
    if (rank != NONE)
        *map_at(&fix->ranks, KEY(rank)) = rank;
}

void waterfall_add(struct waterfall *plan, struct record *r)
{
    if (record_is(r, "opportunity") || (record_is(r, "finding") && !is_hang_finding(r))) {
        add_entry(plan, r);
    } else if (record_is(r, "job")) {
        plan->wall = record_real(r, "wall");
        plan->after_fixes = record_real(r, "after_fixes");
        plan->after_tuning = record_real(r, "after_tuning");
    }
}

bool waterfall_is_there(const struct waterfall *plan)
{
    return plan->fixes.n && plan->wall > 0;
}

static void put_causes(struct buf *out, const struct intern *causes, size_t max)
{
    for (uint32_t i = 0; i < MIN(causes->items.n, max); i++)
        markup(out, "%s<code>%S</code>", i ? ", " : "", intern_text(causes, i));
    if (causes->items.n > max)
        markup(out, " and %d more", (int64_t)(causes->items.n - max));
}

/* `recorded` is the job's own figure, which goes before the sum of the gains; or NAN. */
static void put_step(struct descent *at, const char *label, double recorded)
{
    struct buf *out = &at->report->body;
    if (!isnan(recorded))
        at->left = recorded;

    bar_begin(out, NO_JUMP);
    markup(out, "<b>%s</b>", label);
    bar_track(out);
    bar_piece(out, "whole", label, at->left, at->wall);
    bar_figure(out);
    markup(out, "<b>%s%t</b>", certainties[at->certainty].of_step, at->left);
    bar_close(out);
}

/* Goes on after the label, and leaves the figure open. */
static void put_gain(struct descent *at, double gain, enum certainty certainty)
{
    struct buf *out = &at->report->body;
    at->left = fmax(at->left - gain, 0);
    at->certainty = MAX(at->certainty, certainty);

    bar_track(out);
    bar_piece(out, "remains", "the step after it", at->left, at->wall);
    bar_piece(out, certainties[certainty].style, "gain", gain, at->wall);
    bar_figure(out);
    if (gain > 0)
        markup(out, "%s%t, or %s", certainties[certainty].of_gain, gain, whole_percent(gain / at->wall).text);
    else
        buf_text(out, "nothing");
}

static void put_fix(struct descent *at, struct fix *fix)
{
    struct buf *out = &at->report->body;
    kept_finish(&fix->first, 1, AS_THEY_CAME);

    bar_begin(out, link_to_record(&at->report->scene, &fix->first.rows.v->record));
    markup(out, "Fix %d: ", fix->number);
    put_causes(out, &fix->causes, MAX_CAUSES);
    if (fix->ranks.n == 1)
        markup(out, ", rank %d", fix->ranks.v[0]);
    else if (fix->ranks.n)
        markup(out, ", %d ranks", (int64_t)fix->ranks.n);

    put_gain(at, fix->gain, fix->certainty);
    if (fix->is_opportunity && !isnan(fix->alone) &&
        strcmp(human_time(fix->alone).text, human_time(fix->gain).text) != 0)
        markup(out, " <small>(alone %t)</small>", fix->alone);
    bar_close(out);
}

static void put_fixes_as_one(struct descent *at, const struct fix *fixes, size_t count)
{
    struct buf *out = &at->report->body;
    double gain = 0;
    enum certainty certainty = REPLAYED;
    for (size_t i = 0; i < count; i++) {
        gain += fixes[i].gain;
        certainty = MAX(certainty, fixes[i].certainty);
    }

    bar_begin(out, NO_JUMP);
    markup(out, "Fixes %d to %d", fixes[0].number, fixes[count - 1].number);
    put_gain(at, gain, certainty);
    bar_close(out);
}

static void put_fixes(struct descent *at, struct fix *fixes, size_t count)
{
    size_t singly = count > MAX_ROWS ? MAX_ROWS - 1 : count;
    for (size_t i = 0; i < singly; i++)
        put_fix(at, &fixes[i]);
    if (singly < count)
        put_fixes_as_one(at, fixes + singly, count - singly);
}

static void put_legend(struct buf *out, const struct waterfall *plan)
{
    bool is_used[COUNT_OF(certainties)] = {0};
    vec_each (fix, &plan->fixes)
        is_used[fix->certainty] = true;

    buf_text(out, "<p class=\"legend\">");
    for (size_t i = 0; i < COUNT_OF(certainties); i++)
        if (is_used[i])
            put_swatch(out, certainties[i].style, certainties[i].meaning);
    buf_text(out, "</p>\n");
}

void waterfall_write(struct waterfall *plan, struct report *report)
{
    struct buf *out = &report->body;
    struct descent at = {.report = report, .wall = plan->wall};

    sort_fixes(plan->fixes.v, plan->fixes.n);
    size_t faults = 0;
    vec_each (fix, &plan->fixes)
        faults += !fix->is_opportunity;
    size_t opportunities = plan->fixes.n - faults;

    buf_text(out, "<h3>What each fix gains, after those before it</h3>\n<div class=\"waterfall\">");
    bars_open(out);
    put_step(&at, "A step today", plan->wall);
    put_fixes(&at, plan->fixes.v, faults);
    if (faults && opportunities)
        put_step(&at, "After the findings' fixes", plan->after_fixes);
    put_fixes(&at, plan->fixes.v + faults, opportunities);
    put_step(&at, "After all fixes", opportunities ? plan->after_tuning : plan->after_fixes);
    bars_close(out);
    buf_text(out, "</div>\n");

    put_legend(out, plan);
    if (plan->unplanned.items.n) {
        buf_text(out, "<p class=\"hint\">Not in the plan, since no gain is known: ");
        put_causes(out, &plan->unplanned, MAX_ROWS);
        buf_text(out, ".</p>\n");
    }
}
