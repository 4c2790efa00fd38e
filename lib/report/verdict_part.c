/* The verdict and its evidence. */
#include <math.h>

#include "base/sort.h"
#include "record/units.h"
#include "report/report.h"

enum { MOST_CARDS = 6, MOST_NOTES = 12 };

/* Ranks with the same cause at the same line share a card. */
struct card {
    struct buf text;
    int_vec likewise;
};

struct verdict_state {
    MAP(struct card) cards;
    struct buf notes, job;
    int64_t note_count;
    bool judged;
};

static const char *text_of(struct record *r, const char *field)
{
    struct str text = record_text(r, record_field(r, field));
    if (text.p != r->scratch.p) {
        r->scratch.n = 0;
        buf_add(&r->scratch, text);
    }
    return buf_str(&r->scratch).p;
}

static void put_evidence(struct buf *out, struct record *r)
{
    struct json_value key, value;
    double number;
    for (struct json_walk walk = json_walk(record_field(r, "evidence")); json_step(&walk, &key, &value);) {
        if (!parse_double(value.text, &number))
            continue;
        buf_text(out, "<span class=\"fact\">");
        for (struct str rest = record_text(r, &key), word; str_split(&rest, "_", &word); buf_char(out, ' '))
            markup_text(out, word);
        markup(out, "<b>%s</b></span> ", human_value(number, unit_of(STR("finding"), key.text)).text);
    }
}

static void add_finding(struct report *report, struct verdict_state *s, struct record *r)
{
    static const char *const lines[][2] = {{"site", "<dt>Where<dd><code>%s</code>"},
                                           {"caller", "<dt>From<dd><code>%s</code>"},
                                           {"differs", "<dt>Extra<dd>%s"},
                                           {"advice", "<dt>Do<dd>%s"},
                                           {"dig", "<dt>Dig<dd><code>%s</code>"}};
    int64_t rank = record_int(r, F_rank);
    double lost = record_real(r, "lost"), share = record_real(r, "share");
    struct card *card = map_at(&s->cards, KEY((int64_t)hash_bytes(record_field(r, "cause")->text),
                                              (int64_t)hash_bytes(record_field(r, "site")->text),
                                              rank == NONE ? (int64_t)s->cards.n + 1 : 0));
    if (rank != NONE)
        vec_push(&report->named, rank);
    if (card->text.n) {
        vec_push(&card->likewise, rank);
        return;
    }
    markup(&card->text, "<div class=\"finding\"><h3>%s</h3>", text_of(r, "summary"));
    markup(&card->text, "<dl><dt>Cost<dd><b>%s%s%s of a step</b> (<code>%s</code>)",
           isnan(lost) ? "" : human_time(lost).text, isnan(lost) ? "" : ", or ",
           human_value(share, UNIT_SHARE).text, text_of(r, "cause"));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (*text_of(r, lines[i][0]))
            markup(&card->text, lines[i][1], text_of(r, lines[i][0]));
    buf_text(&card->text, "<dt>Evidence<dd>");
    put_evidence(&card->text, r);
}

static void add_job(struct report *report, struct verdict_state *s, struct record *r)
{
    int64_t focus = record_int_named(r, "focus_rank"), peer = record_int_named(r, "peer_rank"),
            ranks = record_int_named(r, "ranks"), steps = record_int_named(r, "steps");
    double wall = record_real(r, "wall");
    report->focus = focus < 0 ? 0 : focus + 1;
    report->peer = peer < 0 ? 0 : peer + 1;
    s->judged = ranks > 0;
    markup(&s->job, "<p class=\"hint\">%d rank%s and %d step%s were judged.", MOST(ranks, 0),
           ranks == 1 ? "" : "s", MOST(steps, 0), steps == 1 ? "" : "s");
    markup(&s->job, wall > 0 ? " A step takes %s.</p>\n" : "</p>\n", human_time(wall).text);
}

static int take(struct report *report, void *state, struct record *r)
{
    struct verdict_state *s = state;
    if (record_is(r, "finding"))
        add_finding(report, s, r);
    else if (record_is(r, "note") && ++s->note_count <= MOST_NOTES)
        markup(&s->notes, "<li>%s\n", text_of(r, "summary"));
    else if (record_is(r, "job"))
        add_job(report, s, r);
    return record_check(r);
}

static void write_verdict(struct report *report, void *state)
{
    struct verdict_state *s = state;
    struct buf *out = &report->body;
    if (!s->cards.n && !s->note_count && !s->job.n)
        return;
    section_begin(report, "verdict", "Verdict", NULL);
    buf_add(out, buf_str(&s->job));
    if (!s->cards.n)
        markup(out, "<div class=\"finding sound\"><h3>%s</h3></div>\n",
               s->judged ? "As far as these profiles show, nothing holds the job back."
                         : "No verdict: these profiles hold no device work.");
    for (struct card *card = s->cards.v; card && card < s->cards.v + LEAST(s->cards.n, (size_t)MOST_CARDS);
         card++) {
        buf_add(out, buf_str(&card->text));
        buf_text(out, card->likewise.n ? "<dt>Also<dd>In the same way: rank " : "");
        sort_ints(card->likewise.v, card->likewise.n);
        buf_ranges(out, card->likewise.v, card->likewise.n);
        buf_text(out, "</dl></div>\n");
    }
    if (s->cards.n > MOST_CARDS)
        markup(out, "<p>And %d more, in the finding records.</p>\n", (int64_t)s->cards.n - MOST_CARDS);
    if (s->note_count > MOST_NOTES)
        markup(&s->notes, "<li>And %d more, in the note records.\n", s->note_count - MOST_NOTES);
    if (s->note_count)
        buf_printf(out, "<ul class=\"notes\">\n%s</ul>\n", buf_str(&s->notes).p);
    section_end(report, "trace-read PROFILES | trace-summarize | trace-diagnose");
}

const struct part verdict_part = {sizeof(struct verdict_state), take, write_verdict};
