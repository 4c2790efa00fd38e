/* A hang: its culprits, and who waits for whom. */
#include "report/html_table.h"
#include "report/report.h"
#include "write/hang_text.h"

enum { MAX_CARDS = 16, MAX_ROWS = 2000 };

static void take(void *state, struct record *r)
{
    hang_text_add(state, r);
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

static void put_waiters(struct buf *out, struct hang_text *text)
{
    static const struct html_column columns[] = {
        {"ranks", NULL, true},
        {"wait_for", "The lowest rank that holds the call up.", false},
        {"call", "Their oldest unfinished call.", true},
        {"line", NULL, true},
        {0},
    };
    struct html_table table = {.columns = columns, .searchable = true};

    hang_text_sort(text);
    for (size_t i = 0; i < MIN(text->waiters.n, (size_t)MAX_ROWS); i++) {
        const struct hang_waiters *waiters = &text->waiters.v[i];
        html_row(&table, NO_JUMP);
        buf_ranges(html_cell(&table), waiters->ranks.v, waiters->ranks.n);
        html_integer(&table, waiters->waits_for);
        html_text(&table, name_text(&text->names, waiters->call));
        html_text(&table, name_text(&text->names, waiters->site));
    }

    buf_text(out, "<h3>Who waits for whom</h3>\n");
    html_table_write(&table, out);
    if (text->waiters.n > MAX_ROWS)
        markup(out, "<p>And %d more, in the hang_wait records.</p>\n", (int64_t)text->waiters.n - MAX_ROWS);
}

static void write_hang(struct report *report, void *state)
{
    struct hang_text *text = state;
    struct buf *out = &report->body;
    if (!text->headline && !text->culprits.n)
        return;

    section_begin(report, "hang", "Does it hang?", NULL);
    markup(out, "<p><b>%S</b></p>\n", name_text(&text->names, text->headline));
    for (size_t i = 0; i < MIN(text->culprits.n, (size_t)MAX_CARDS); i++)
        put_culprit(out, &text->culprits.v[i], &text->names);
    if (text->culprits.n > MAX_CARDS)
        markup(out, "<p>And %d more, in the finding records.</p>\n", (int64_t)text->culprits.n - MAX_CARDS);

    if (text->waiters.n)
        put_waiters(out, text);
    section_end(report, DUMP_VERDICT_PIPELINE);
}

const struct part hang_part = {.state_size = sizeof(struct hang_text), .take = take, .write = write_hang};
