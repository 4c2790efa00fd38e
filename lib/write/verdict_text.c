#include "write/verdict_text.h"

/* A screen has 40 lines, of which trace-analyze needs two to name the report. */
enum { SCREEN_LINES = 38, MAX_NOTES = 6 };

struct detail {
    size_t path_rows;           /* of each grouping */
    size_t whole_opportunities; /* the others get one sentence of summary and one of advice */
    size_t serving_rows;
};

/* From the most to the least. The terminal gets the first that fits, else the last. */
static const struct detail details[] = {
    {3, SIZE_MAX, 12}, {2, SIZE_MAX, 8}, {1, SIZE_MAX, 6}, {1, 2, 4}, {1, 1, 2}};

static void add_note(struct verdict_text *text, struct record *r)
{
    bool limits_verdict = record_true(record_field(r, "limits_verdict"));
    text->is_limited |= limits_verdict;
    vec_push(&text->notes,
             (struct verdict_note){str_copy(record_text(r, record_field(r, "summary"))), limits_verdict});
}

static void add_job(struct verdict_text *text, struct record *r)
{
    struct str headline = record_text(r, record_field(r, "headline"));
    xfree(text->headline);
    text->headline = headline.n ? str_copy(headline) : NULL;
    text->has_job = true;
    text->ranks = record_int_named(r, "ranks");
}

void verdict_text_add(struct verdict_text *text, struct record *r)
{
    if (record_is(r, "note"))
        add_note(text, r);
    else if (record_is(r, "job"))
        add_job(text, r);

    comparison_text_add(&text->comparison, r);
    serving_text_add(&text->serving, r);
    hang_text_add(&text->hang, r);
    if (!is_hang_finding(r))
        plan_text_add(&text->plan, r);
    step_text_add(&text->step, r);
}

static bool has_dump_verdict(const struct verdict_text *text)
{
    return text->hang.headline || text->hang.culprits.n;
}

static bool has_verdict(const struct verdict_text *text)
{
    return text->has_job || has_dump_verdict(text) || text->plan.entries.n || text->notes.n;
}

bool verdict_text_is_there(const struct verdict_text *text)
{
    return has_verdict(text) || text->comparison.headline.n;
}

/* What stands in place of the findings when there are none. */
static const char *headline_of(const struct verdict_text *text)
{
    /* An all-clear would contradict the comparison above it. */
    if (text->comparison.is_slower && text->ranks && !text->is_limited)
        return "No finding: no rank, link or line stands out within this run.";
    if (text->headline)
        return text->headline;
    if (text->is_limited)
        return "No finding in what could be judged, but that is no all-clear: see the notes.";
    if (text->ranks)
        return "No finding: as far as these profiles show, nothing holds the job back.";
    return text->has_job ? "No verdict: these profiles hold no device work." : "No finding.";
}

static void describe_notes(const struct verdict_text *text, document *d)
{
    size_t shown = 0;
    if (!text->notes.n)
        return;

    document_break(d);
    document_add(d, BLOCK_TEXT, "", STR("Notes:"));
    vec_each (note, &text->notes) {
        if (note->limits_verdict || shown < MAX_NOTES) {
            document_add(d, BLOCK_NOTE, "", str_of(note->summary));
            shown++;
        }
    }
    if (shown < text->notes.n)
        document_printf(d, BLOCK_NOTE, "", "And %zu more, in the note records.", text->notes.n - shown);
}

static document describe(struct verdict_text *text, struct detail detail)
{
    document d = {0};
    comparison_text_describe(&text->comparison, &d);
    if (!has_verdict(text))
        return d;

    if (d.n) {
        document_break(&d);
        document_add(&d, BLOCK_TEXT, "", STR("This run by itself:"));
        document_break(&d);
    }
    hang_text_describe(&text->hang, &d);
    if (has_dump_verdict(text) && text->has_job) {
        document_break(&d);
        document_add(&d, BLOCK_TEXT, "", STR("From the profiles:"));
        document_break(&d);
    }

    serving_text_describe(&text->serving, detail.serving_rows, &d);
    if (!text->plan.has_findings && (text->has_job || !has_dump_verdict(text)))
        document_add(&d, BLOCK_TEXT, "", str_of(headline_of(text)));

    plan_text_describe(&text->plan, detail.whole_opportunities, &d);
    step_text_describe(&text->step, detail.path_rows, &d);
    describe_notes(text, &d);
    plan_text_describe_next_command(&text->plan, &d);
    return d;
}

static size_t count_lines(struct str text)
{
    size_t lines = 0;
    for (size_t i = 0; i < text.n; i++)
        lines += text.p[i] == '\n';
    return lines;
}

void verdict_text_write_terminal(struct verdict_text *text, struct buf *out)
{
    struct buf screen = {0};

    for (size_t i = 0; i < COUNT_OF(details); i++) {
        document d = describe(text, details[i]);
        screen.n = 0;
        document_write_terminal(&d, &screen);
        document_free(&d);
        if (count_lines(buf_str(&screen)) <= SCREEN_LINES)
            break;
    }

    buf_add(out, buf_str(&screen));
    buf_free(&screen);
}

void verdict_text_write_markdown(struct verdict_text *text, struct buf *out)
{
    document d = describe(text, details[0]);
    document_write_markdown(&d, out);
    document_free(&d);
}
