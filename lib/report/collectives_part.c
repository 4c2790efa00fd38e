/* The collectives with the longest waits, each across its ranks. */
#include <math.h>

#include "report/bars.h"
#include "report/html_table.h"
#include "report/report.h"

enum { MAX_ROWS = 200, PICTURE_WIDTH = 160, PICTURE_HEIGHT = 22 };

static const struct html_column columns[] = {
    {"name", .is_text = true},
    {"step"},
    {"members", "how many of its members the page holds.", .is_text = true},
    {"across_ranks", "a bar for each of them, in order; the shortest came last.", .is_text = true},
    {"longest_wait"},
    {"on_rank"},
    {"waits_for", "the rank that it waited for."},
    {"transfer", "the rest of that rank's time in the collective."},
    {0},
};

/* A bar for each member: its transfer at the bottom, and its wait above. */
static void put_picture(struct buf *out, const struct collective *collective)
{
    double longest = 1;
    vec_each (member, &collective->members)
        longest = fmax(longest, (double)member->op->dur);

    struct buf transfers = {0}, waits = {0};
    vec_each (member, &collective->members) {
        int64_t index = member - collective->members.v;
        double wait = PICTURE_HEIGHT * (double)member->wait / longest;
        double transfer = PICTURE_HEIGHT * (double)member->op->dur / longest - wait;

        markup(&transfers, "M%d.5 %fv%f", index, (double)PICTURE_HEIGHT, -transfer);
        markup(&waits, "M%d.5 %fv%f", index, PICTURE_HEIGHT - transfer, -wait);
    }

    enum { MIN_BARS = 8 };
    buf_printf(out,
               "<svg class=\"members\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %zu %d\" "
               "preserveAspectRatio=\"none\">",
               PICTURE_WIDTH, PICTURE_HEIGHT, MAX(collective->members.n, (size_t)MIN_BARS), PICTURE_HEIGHT);
    markup(out, "<path class=\"comm\" d=\"%s\"/><path class=\"wait\" d=\"%s\"/></svg>", buf_str(&transfers).p,
           buf_str(&waits).p);
    buf_free(&transfers);
    buf_free(&waits);
}

static struct jump link_to_member(const struct scene *scene, const struct collective_member *member)
{
    const struct comm_op *op = member->op;
    struct wanted_span wanted = ANY_SPAN;
    wanted.rank = member->held->rank->rank;
    wanted.name = job_text(&scene->job, op->name);
    wanted.dur = op->dur;
    wanted.within = (struct interval){op->ts, op->ts + 1};
    return link_to_span(scene, wanted);
}

static void put_row(struct html_table *table, const struct scene *scene, const struct collective *collective)
{
    const struct collective_member *waiter = collective->longest_waiter;
    const struct comm_op *op = waiter->op;
    int64_t rank = waiter->held->rank->rank;

    html_row(table, link_to_member(scene, waiter));
    html_text(table, job_text(&scene->job, op->name));
    html_integer(table, op->step);

    struct buf *members = html_cell(table);
    markup(members, "%d", (int64_t)collective->members.n);
    if (collective->size != NONE)
        markup(members, " of %d", collective->size);
    put_picture(html_cell(table), collective);

    html_number(table, (double)waiter->wait, UNIT_NS);
    html_integer(table, rank);
    html_integer(table, collective->awaited);
    html_number(table, (double)(op->dur - waiter->wait), UNIT_NS);
}

/* With one member and no recorded wait, waiting cannot be told from transfer. */
static bool shows_waiting(const struct collective *collective)
{
    return collective->members.n > 1 || collective->longest_waiter->wait > 0;
}

static void write_collectives(struct report *report, void *state)
{
    struct buf *out = &report->body;
    struct html_table table = {.columns = columns, .searchable = true};
    int64_t count = 0;
    (void)state;

    vec_each (collective, &report->scene.collectives)
        if (shows_waiting(collective) && count++ < MAX_ROWS)
            put_row(&table, &report->scene, collective);
    if (!count)
        return;

    section_begin(report, "collectives", "Collectives",
                  "Those of the timeline's ranks and steps, the longest wait first. A wait that computing "
                  "hides counts here too.");
    buf_text(out, "<p class=\"legend\">");
    put_swatch(out, "wait", "waiting");
    put_swatch(out, "comm", "transfer");
    if (count > MAX_ROWS)
        markup(out, "The first %d of %d.", (int64_t)MAX_ROWS, count);
    buf_text(out, "</p>\n");

    html_table_write(&table, out);
    section_end(report, "trace-read PROFILES | comm-wait | trace-write");
}

const struct part collectives_part = {.write = write_collectives};
