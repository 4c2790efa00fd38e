/* The timeline's section. The page's script fills it from the scene's data. */
#include "base/sort.h"
#include "report/report.h"

static void put_held_ranks(struct report *report)
{
    int_vec ranks = {0};
    vec_each (held, &report->scene.ranks)
        vec_push(&ranks, held->rank->rank);
    sort_ints(ranks.v, ranks.n);

    size_t profiled = 0;
    vec_each (rank, &report->facts.ranks)
        profiled += rank->steps.n > 0;

    if (ranks.n < profiled) {
        buf_text(&report->body, "<p class=\"legend\">The page holds the timelines of ranks ");
        buf_ranges(&report->body, ranks.v, ranks.n);
        buf_text(&report->body, ". <code>trace-analyze --report-ranks LIST</code> chooses others.</p>\n");
    }
    vec_free(&ranks);
}

static void write_timeline(struct report *report, void *state)
{
    const struct scene *scene = &report->scene;
    (void)state;
    if (!scene->ranks.n)
        return;

    section_begin(report, "timeline", "Timeline", NULL);
    buf_text(&report->body, "<div id=\"viewer\"><noscript>The timeline needs JavaScript.</noscript></div>\n");
    put_held_ranks(report);

    struct buf pipeline = {0};
    markup(&pipeline, "trace-read PROFILES | trace-stats --list --rank %d", scene->ranks.v[0].rank->rank);
    if (scene->ranks.n > 1)
        markup(&pipeline, ",%d", scene->ranks.v[1].rank->rank);
    if (scene->first_step != NONE)
        markup(&pipeline, " --step %d", scene->first_step);
    buf_text(&pipeline, " | trace-write --to chrome");

    section_end(report, buf_str(&pipeline).p);
    buf_free(&pipeline);
}

const struct part timeline_part = {.write = write_timeline};
