/* The critical path of a mean step, and the plan of fixes as a waterfall. */
#include <math.h>

#include "base/sort.h"
#include "report/bars.h"
#include "report/kept.h"
#include "report/report.h"

enum { MAX_ROWS = 40, MAX_FIXES = 12 };

static const struct grouping {
    const char *by, *title;
} groupings[] = {
    {"kernel", "By kernel"}, {"operator", "By operator"}, {"line", "By Python line"}, {"class", "By class"}};

/* The findings that share a fix, and so its gain. */
struct fix {
    int64_t number;
    double gain;
    bool is_bound;
    char *cause; /* of the first */
    int_vec ranks;
};

struct path {
    struct kept parts[COUNT_OF(groupings)];
    MAP(struct fix) fixes;
};

SORT_DEFINE(sort_fixes, struct fix, a->number < b->number)

static void add_finding(struct path *s, struct record *r)
{
    int64_t number = record_int_named(r, "fix"), rank = record_int(r, F_rank);
    if (number == NONE || isnan(record_real(r, "gain")))
        return;

    struct fix *fix = map_at(&s->fixes, KEY(number));
    if (!fix->cause)
        *fix = (struct fix){.number = number,
                            .gain = fmax(record_real(r, "gain"), 0),
                            .is_bound = record_true(record_field(r, "gain_is_bound")),
                            .cause = str_copy(field_text(r, "cause"))};
    if (rank != NONE && !(fix->ranks.n && *vec_last(&fix->ranks) == rank))
        vec_push(&fix->ranks, rank);
}

static void take(void *state, struct record *r)
{
    struct path *s = state;
    if (record_is(r, "finding") || record_is(r, "opportunity"))
        add_finding(s, r);
    if (!record_is(r, "path_part"))
        return;

    for (size_t i = 0; i < COUNT_OF(groupings); i++)
        if (str_is(field_text(r, "by"), groupings[i].by))
            kept_add(&s->parts[i], r, record_real(r, "dur"), MAX_ROWS);
}

static void put_whole_step(struct buf *out, const char *label, double time, double wall)
{
    bar_begin(out, NO_JUMP);
    markup(out, "<b>%s</b>", label);
    bar_track(out);
    bar_piece(out, "compute", label, time, wall);
    bar_end(out, time);
}

/* `left` is what the step takes after this fix. */
static void put_fix(struct buf *out, const struct fix *fix, double left, double wall)
{
    struct jump jump = NO_JUMP;
    if (fix->ranks.n)
        jump.rank = fix->ranks.v[0];

    bar_begin(out, jump);
    markup(out, "Fix %d: %S", fix->number, str_of(fix->cause));
    if (fix->ranks.n == 1)
        markup(out, ", rank %d", fix->ranks.v[0]);
    else if (fix->ranks.n)
        markup(out, ", %d ranks", (int64_t)fix->ranks.n);
    if (fix->is_bound)
        buf_text(out, " (at most)");

    bar_track(out);
    bar_piece(out, "blank", "left", left, wall);
    bar_piece(out, "gain", "gain", fix->gain, wall);
    bar_end(out, fix->gain);
}

static void put_waterfall(struct report *report, struct path *s)
{
    struct buf *out = &report->body;
    double wall = report->facts.wall, left = wall;
    struct fix rest = {.cause = xstrdup("and all later ones")};
    bool is_bound = false;
    sort_fixes(s->fixes.v, s->fixes.n);

    buf_text(out, "<h3>What each fix gains, after those before it</h3>\n<div class=\"waterfall\">");
    bars_open(out);
    put_whole_step(out, "A step now", wall, wall);
    vec_each (fix, &s->fixes) {
        left = fmax(left - fix->gain, 0);
        is_bound |= fix->is_bound;

        size_t index = (size_t)(fix - s->fixes.v);
        if (index < MAX_FIXES)
            put_fix(out, fix, left, wall);
        else
            rest.gain += fix->gain;
        if (index == MAX_FIXES)
            rest.number = fix->number;
    }
    if (s->fixes.n > MAX_FIXES)
        put_fix(out, &rest, left, wall);

    if (!isnan(report->facts.after_fixes))
        left = report->facts.after_fixes;
    put_whole_step(out, is_bound ? "After all fixes, at best" : "After all fixes", left, wall);
    bars_close(out);
    buf_text(out, "</div>\n");
    xfree(rest.cause);
}

static void write_path(struct report *report, void *state)
{
    static const struct html_column columns[] = {{"name", .is_text = true},
                                                 {"kind", .is_text = true},
                                                 {"phase", .is_text = true},
                                                 {"dur"},
                                                 {"share"},
                                                 {0}};
    struct path *s = state;
    bool has_plan = s->fixes.n && report->facts.has_verdict && report->facts.wall > 0;
    if (!has_plan && !s->parts[0].seen)
        return;

    section_begin(report, "path", "Critical path",
                  "The chain of work, across ranks, that sets the length of a step. Only what is on it can "
                  "make the step "
                  "shorter. The tables give its largest parts in a mean step.");
    if (has_plan)
        put_waterfall(report, s);

    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        if (!s->parts[i].seen)
            continue;

        kept_finish(&s->parts[i], MAX_ROWS, HEAVIEST_FIRST);
        markup(&report->body, "<details%s><summary>%s</summary>\n", i ? "" : " open", groupings[i].title);
        kept_table_write(&s->parts[i], columns, report);
        buf_text(&report->body, "</details>\n");
    }
    section_end(report,
                "trace-read PROFILES | trace-summarize | trace-diagnose | trace-write --type path_part");
}

const struct part path_part = {.state_size = sizeof(struct path), .take = take, .write = write_path};
