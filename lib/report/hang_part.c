/* A hang: its culprits, and who waits for whom. */
#include "analysis/selection.h"
#include "hang/hang.h"
#include "report/html_table.h"
#include "report/report.h"
#include "report/wait_picture.h"

enum { OPEN_CARDS = 2, MAX_CARDS = 64, MAX_ROWS = 2000 };

struct hang_records {
    struct hang_text text;
    int64_t world_size;
    int_vec missing; /* the ranks with no dump */
};

/* A list that cannot be read names no rank. */
static void add_missing(int_vec *missing, struct str list)
{
    range_list ranges = {0};
    char *text = str_copy(list);
    if (list.n && parse_ranges(&ranges, text))
        ranges.n = 0;

    vec_each (range, &ranges)
        for (int64_t rank = range->start;
             rank <= MIN(range->end, (int64_t)HANG_MAX_RANKS) && missing->n < HANG_MAX_RANKS; rank++)
            vec_push(missing, rank);
    vec_free(&ranges);
    xfree(text);
}

static void take(void *state, struct record *r)
{
    struct hang_records *s = state;
    hang_text_add(&s->text, r);

    if (record_is(r, "hang_summary")) {
        s->world_size = record_int_named(r, "world_size");
        add_missing(&s->missing, field_text(r, "missing_ranks"));
    }
}

static void put_line_of_code(struct buf *out, const char *heading, struct str site)
{
    if (site.n)
        markup(out, "<dt>%s<dd><code>%S</code>", heading, site);
}

static void put_culprit(struct buf *out, const struct hang_culprit *culprit, const struct intern *names)
{
    markup(out, "<div class=\"finding\"><h3>%S</h3><dl>", name_text(names, culprit->summary));
    put_line_of_code(out, "How", name_text(names, culprit->how));
    put_line_of_code(out, "Where", name_text(names, culprit->site));
    put_line_of_code(out, "Peers", name_text(names, culprit->waiting_site));
    markup(out, "<dt>Do<dd>%S</dl></div>\n", name_text(names, culprit->advice));
}

static void put_waiters(struct buf *out, const struct hang_text *text)
{
    static const struct html_column columns[] = {
        {"ranks", NULL, true},
        {"wait_for", "The lowest rank that holds the call up.", false},
        {"call", "Their oldest unfinished call.", true},
        {"line", NULL, true},
        {0},
    };
    struct html_table table = {.columns = columns, .searchable = true};

    for (size_t i = 0; i < MIN(text->waiters.n, (size_t)MAX_ROWS); i++) {
        const struct hang_waiters *waiters = &text->waiters.v[i];
        html_row(&table, NO_JUMP);
        buf_ranges(html_cell(&table), waiters->ranks.v, waiters->ranks.n);
        html_integer(&table, waiters->waits_for);
        html_text(&table, name_text(&text->names, waiters->call));
        html_text(&table, name_text(&text->names, waiters->site));
    }

    buf_text(out, "<details><summary>Every call that ranks wait in</summary>\n");
    html_table_write(&table, out);
    if (text->waiters.n > MAX_ROWS)
        markup(out, "<p>And %d more, in the hang_wait records.</p>\n", (int64_t)text->waiters.n - MAX_ROWS);
    buf_text(out, "</details>\n");
}

static void put_culprits(struct buf *out, const struct hang_text *text)
{
    size_t shown = MIN(text->culprits.n, (size_t)MAX_CARDS);
    for (size_t i = 0; i < shown; i++) {
        if (i == OPEN_CARDS)
            markup(out, "<details><summary>%d more</summary>\n", (int64_t)text->culprits.n - OPEN_CARDS);
        put_culprit(out, &text->culprits.v[i], &text->names);
    }

    if (text->culprits.n > shown)
        markup(out, "<p>And %d more, in the finding records.</p>\n", (int64_t)(text->culprits.n - shown));
    if (shown > OPEN_CARDS)
        buf_text(out, "</details>\n");
}

static void write_hang(struct report *report, void *state)
{
    struct hang_records *s = state;
    struct hang_text *text = &s->text;
    struct buf *out = &report->body;
    if (!text->headline && !text->culprits.n)
        return;

    section_begin(report, "hang", "Does it hang?", NULL);
    markup(out, "<p><b>%S</b></p>\n", name_text(&text->names, text->headline));
    put_culprits(out, text);

    if (text->waiters.n) {
        hang_text_sort(text);
        buf_text(out, "<h3>Who waits for whom</h3>\n");
        wait_picture_write(text, &s->missing, s->world_size, out);
        put_waiters(out, text);
    }
    section_end(report, DUMP_VERDICT_PIPELINE);
}

const struct part hang_part = {.state_size = sizeof(struct hang_records), .take = take, .write = write_hang};
