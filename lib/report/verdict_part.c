/* The verdict: the findings as a plan, their evidence, and the notes. */
#include <math.h>

#include "base/sort.h"
#include "record/units.h"
#include "report/kept.h"
#include "report/report.h"
#include "write/hang_text.h"
#include "write/plan_text.h"

enum { MAX_CARDS = 6, MAX_NOTES = 12, MAX_FINDINGS = 100000 };

struct verdict_records {
    struct kept findings, opportunities, notes, job;
    bool of_dumps;
    bool got_slower; /* against an earlier run */
};

/* Findings of one fix, with the same cause at the same line or operator, share a card. */
struct card {
    struct record *first;
    int64_t fix;
    int_vec other_ranks;
};

typedef MAP(struct card) card_map;

SORT_DEFINE(sort_by_fix, struct card, a->fix != NONE && (b->fix == NONE || a->fix < b->fix))

static void take(void *state, struct record *r)
{
    struct verdict_records *s = state;

    if (record_is(r, "hang_summary"))
        s->of_dumps = true;
    else if (record_is(r, "finding") && !is_hang_finding(r))
        kept_add(&s->findings, r, 0, MAX_FINDINGS);
    else if (record_is(r, "opportunity"))
        kept_add(&s->opportunities, r, 0, MAX_FINDINGS);
    else if (record_is(r, "note"))
        kept_add(&s->notes, r, record_true(record_field(r, "limits_verdict")), MAX_NOTES);
    else if (record_is(r, "job"))
        kept_add(&s->job, r, 0, 1);
    else if (record_is(r, "comparison"))
        s->got_slower = str_is(field_text(r, "change"), "slower");
}

/* In the order of their fixes. */
static card_map cards_of(const struct kept *findings)
{
    card_map cards = {0};

    vec_each (row, &findings->rows) {
        struct record *r = &row->record;
        int64_t rank = record_int(r, F_rank), fix = record_int_named(r, "fix");
        int64_t cause = (int64_t)hash_bytes(record_field(r, "cause")->text);
        int64_t site = (int64_t)hash_bytes(record_field(r, "site")->text);
        int64_t op = (int64_t)hash_bytes(record_field(r, "op")->text);
        int64_t alone = rank == NONE ? (int64_t)row->arrival : NONE;

        struct card *card = map_at(&cards, KEY(fix, cause, site, op, alone));
        if (card->first)
            vec_push(&card->other_ranks, rank);
        else
            *card = (struct card){.first = r, .fix = fix};
    }

    sort_by_fix(cards.v, cards.n);
    return cards;
}

static void put_evidence(struct buf *out, struct record *r)
{
    struct json_value key, value;
    double number;

    buf_text(out, "<dt>Evidence<dd>");
    for (struct json_walk walk = json_walk(record_field(r, "evidence")); json_step(&walk, &key, &value);) {
        if (!parse_double(value.text, &number))
            continue;

        buf_text(out, "<span class=\"fact\">");
        for (struct str rest = record_text(r, &key), word; str_split(&rest, "_", &word);)
            markup(out, "%S ", word);
        markup(out, "<b>%s</b></span> ", human_value(number, unit_of(field_text(r, "type"), key.text)).text);
    }
}

static void put_cost(struct buf *out, struct record *r)
{
    double lost = record_real(r, "lost"), gain = record_real(r, "gain");

    bool is_estimate = record_is(r, "opportunity");
    if (is_estimate && isnan(lost)) {
        markup(out, "<dt>Worth<dd>The profile allows no estimate (<code>%S</code>).", field_text(r, "cause"));
        return;
    }

    buf_text(out, is_estimate ? "<dt>Worth<dd>By itself, about <b>" : "<dt>Cost<dd><b>");
    if (!isnan(lost))
        markup(out, "%t, or ", lost);
    markup(out, "%s of a step</b> (<code>%S</code>).", human_value(record_real(r, "share"), UNIT_SHARE).text,
           field_text(r, "cause"));

    const char *about = is_estimate ? "about " : "";
    if (!isnan(gain))
        markup(out, " Fix %d gains %s%t%s.", record_int_named(r, "fix"),
               record_true(record_field(r, "gain_is_bound")) ? "at most " : about, gain,
               record_int_named(r, "fix") > 1 ? ", after those before it" : "");
}

static void put_lines(struct buf *out, struct record *r)
{
    static const struct {
        const char *field, *heading;
        bool is_code;
    } lines[] = {{"site", "Where", true},     {"op", "Operator", true}, {"caller", "From", true},
                 {"differs", "Extra", false}, {"advice", "Do", false},  {"dig", "Dig", true}};

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct str text = field_text(r, lines[i].field);
        if (!text.n)
            continue;

        /* Never cut, since a command must run as it stands. */
        markup(out, lines[i].is_code ? "<dt>%s<dd><code>" : "<dt>%s<dd>", lines[i].heading);
        markup_text(out, text);
        if (lines[i].is_code)
            buf_text(out, "</code>");
    }
}

static void put_timeline_button(struct report *report, struct record *r)
{
    struct jump jump = link_to_record(&report->scene, r);
    if (!is_link(jump))
        return;

    buf_text(&report->body, "<button");
    put_jump(&report->body, jump);
    buf_text(&report->body, ">Show in the timeline</button>");
}

static void put_card(struct report *report, struct card *card, bool begins_fix)
{
    struct buf *out = &report->body;

    markup(out, "<div class=\"finding%s\"", record_is(card->first, "opportunity") ? " unsure" : "");
    if (begins_fix && card->fix != NONE)
        markup(out, " id=\"fix-%d\"", card->fix);
    buf_char(out, '>');
    put_timeline_button(report, card->first);
    buf_text(out, "<h3>");
    if (card->fix != NONE)
        markup(out, "<span class=\"fix\">Fix %d</span> ", card->fix);
    markup(out, "%S</h3><dl>", field_text(card->first, "summary"));

    put_cost(out, card->first);
    put_lines(out, card->first);
    put_evidence(out, card->first);

    if (card->other_ranks.n) {
        sort_ints(card->other_ranks.v, card->other_ranks.n);
        markup(out, "<dt>Also<dd>In the same way: rank%s ", card->other_ranks.n > 1 ? "s" : "");
        buf_ranges(out, card->other_ranks.v, card->other_ranks.n);
    }
    buf_text(out, "</dl></div>\n");
}

/* An opportunity that the terminal leaves out too. */
static bool is_minor(const struct report *report, struct record *r)
{
    return record_is(r, "opportunity") && !record_true(record_field(r, "limits_verdict")) &&
           !is_large_opportunity(record_real(r, "share"), record_real(r, "gain"), report->facts.wall);
}

static void put_minor_cards(struct report *report, const card_map *cards, size_t count)
{
    markup(&report->body, "<details><summary>%d opportunit%s with a small or unknown gain</summary>\n",
           (int64_t)count, count == 1 ? "y" : "ies");
    vec_each (card, cards)
        if (is_minor(report, card->first))
            put_card(report, card, true);
    buf_text(&report->body, "</details>\n");
}

/* Minor opportunities come last, folded away. */
static void put_cards(struct report *report, const struct kept *findings)
{
    card_map cards = cards_of(findings);
    size_t shown = 0, minor = 0;
    vec_each (card, &cards) {
        if (is_minor(report, card->first))
            minor++;
        else if (shown++ < MAX_CARDS)
            put_card(report, card, card == cards.v || card[-1].fix != card->fix);
    }
    if (shown > MAX_CARDS)
        markup(&report->body, "<p>And %d more, in the %S records.</p>\n", (int64_t)shown - MAX_CARDS,
               field_text(cards.v->first, "type"));
    if (minor)
        put_minor_cards(report, &cards, minor);

    vec_each (card, &cards)
        vec_free(&card->other_ranks);
    map_free(&cards);
}

static void put_scope(struct report *report, struct record *job)
{
    struct buf *out = &report->body;
    int64_t ranks = MAX(record_int_named(job, "ranks"), 0), steps = MAX(record_int_named(job, "steps"), 0);
    const char *hardware = report->facts.hardware;

    markup(out, "<p class=\"hint\">%d rank%s and %d step%s were judged", ranks, ranks == 1 ? "" : "s", steps,
           steps == 1 ? "" : "s");
    if (hardware)
        markup(out, ", on %S", str_of(hardware));
    if (report->facts.wall > 0)
        markup(out, ". A step takes %t", report->facts.wall);
    buf_text(out, ".</p>\n");
}

/* The verdict's own sentence for a job with no finding. It looks like an all-clear only if nothing limits it.
 */
static void put_headline(struct buf *out, const struct verdict_records *s, struct record *job)
{
    bool is_clear = record_int_named(job, "ranks") > 0 && !s->got_slower && field_text(job, "headline").n;
    vec_each (note, &s->notes.rows)
        is_clear &= !record_true(record_field(&note->record, "limits_verdict"));
    vec_each (opportunity, &s->opportunities.rows)
        is_clear &= !record_true(record_field(&opportunity->record, "limits_verdict"));

    struct str headline = field_text(job, "headline");
    markup(out, "<div class=\"finding %s\"><h3>%s%S</h3></div>\n", is_clear ? "healthy" : "unsure",
           s->got_slower ? "Within this run alone: " : "",
           headline.n ? headline : STR("There is no finding."));
}

static void put_notes(struct buf *out, const struct kept *notes)
{
    buf_text(out, "<ul class=\"notes\">\n");
    vec_each (note, &notes->rows) {
        struct record *r = &note->record;
        buf_text(out,
                 record_true(record_field(r, "limits_verdict")) ? "<li><b>Limits the verdict:</b> " : "<li>");
        markup(out, "%S\n", field_text(r, "summary"));
    }

    if (notes->seen > notes->rows.n)
        markup(out, "<li>And %d more, in the note records.\n", (int64_t)(notes->seen - notes->rows.n));
    buf_text(out, "</ul>\n");
}

static void write_verdict(struct report *report, void *state)
{
    struct verdict_records *s = state;
    if (!s->findings.seen && !s->opportunities.seen && !s->notes.seen && !s->job.seen)
        return;

    kept_finish(&s->findings, MAX_FINDINGS, AS_THEY_CAME);
    kept_finish(&s->opportunities, MAX_FINDINGS, AS_THEY_CAME);
    kept_finish(&s->notes, MAX_NOTES, HEAVIEST_FIRST);
    kept_finish(&s->job, 1, AS_THEY_CAME);

    bool only_dumps = s->of_dumps && !s->job.seen;
    section_begin(report, "verdict", only_dumps && !s->findings.seen ? "Notes" : "Verdict", NULL);
    if (s->job.seen)
        put_scope(report, &s->job.rows.v->record);
    if (s->findings.seen)
        put_cards(report, &s->findings);
    else if (s->job.seen)
        put_headline(&report->body, s, &s->job.rows.v->record);
    put_cards(report, &s->opportunities);
    if (s->notes.seen)
        put_notes(&report->body, &s->notes);
    section_end(report,
                only_dumps
                    ? DUMP_VERDICT_PIPELINE
                    : "trace-read PROFILES | trace-summarize | trace-diagnose | trace-write --to summary");
}

const struct part verdict_part = {
    .state_size = sizeof(struct verdict_records), .take = take, .write = write_verdict};
