/* Where the time of each rank and step goes, as bars and as a heat map. */
#include <math.h>

#include "report/grid.h"

enum { COMPUTING, EXPOSED, FREE, SHARES, MOST_BARS = 16, LEFT = 130, BAR_WIDTH = 740, BAR = 18 };

struct times {
    double of[SHARES], count;
};

typedef MAP(struct times) time_map;

/* By rank and step: from summaries, and failing those from trace-overlap. */
struct steps_state {
    time_map sources[2];
};

static int take(struct report *report, void *state, struct record *r)
{
    static const char *const fields[2][SHARES] = {{"computing", "exposed", "idle"},
                                                  {"computing", "communication_not_overlapped", "free"}};
    struct steps_state *s = state;
    bool overlap = record_is(r, "overlap");
    (void)report;
    if (!overlap && (!record_is(r, "rank_step") || record_field(r, "computing")->type == JSON_NULL))
        return 0;
    struct times *times = map_at(&s->sources[overlap], KEY(record_rank(r), record_int(r, F_step)));
    for (size_t i = 0; i < SHARES; i++)
        times->of[i] += fmax(record_real(r, fields[overlap][i]), 0);
    times->count++;
    return record_check(r);
}

static void add_times(struct times *sum, const struct times *more)
{
    for (size_t i = 0; i < SHARES; i++)
        sum->of[i] += more->of[i];
    sum->count += more->count;
}

static double length_of(const struct times *t)
{
    return (t->of[COMPUTING] + t->of[EXPOSED] + t->of[FREE]) / t->count;
}

/* Communication is hatched and free time is a thin strip, so the three differ in more than colour. */
static void put_piece(struct buf *out, size_t share, double x, double y, double width, const char *tip)
{
    static const char *const classes[SHARES] = {"compute", "comm", "idle"};
    markup(out, "<rect class=\"%s\" x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\"><title>%s</title></rect>",
           classes[share], x, y + (share == FREE ? 5 : 2), width, share == FREE ? 8.0 : 14.0, tip);
    if (share == EXPOSED)
        markup(out,
               "<path d=\"M%f %fh%f\" stroke=\"#000\" stroke-opacity=\"0.3\" stroke-width=\"14\" "
               "stroke-dasharray=\"1 4\" pointer-events=\"none\"/>",
               x, y + 9, width);
}

static const char *const share_names[SHARES] = {"computing", "communication, not overlapped", "free"};

static void put_bar(struct buf *out, const struct times *t, double y, double longest)
{
    double x = LEFT;
    for (size_t i = 0; i < SHARES; i++) {
        char *tip = xprintf("%s: %s", share_names[i], human_time(t->of[i] / t->count).text);
        double width = BAR_WIDTH * t->of[i] / t->count / longest;
        put_piece(out, i, x, y, width, tip);
        x += width;
        free(tip);
    }
    markup(out, "<text x=\"%f\" y=\"%f\">%s</text>\n", x + 6, y + 13, human_time(length_of(t)).text);
}

/* A bar for each rank (`by` 0) or step (1): the mean over the other. */
static void put_bars(struct report *report, const time_map *all, size_t by)
{
    struct buf *out = &report->body;
    time_map sums = {0};
    VEC(struct line) lines = {0};
    struct times rest = {0};
    double longest = 1;
    vec_each (times, all)
        add_times(map_at(&sums, KEY(map_ints(all, times)[by])), times);
    vec_each (sum, &sums) {
        vec_push(&lines, (struct line){map_ints(&sums, sum)[0],
                                       length_of(sum) - (by ? 0 : sum->of[EXPOSED] / sum->count)});
        longest = fmax(longest, length_of(sum));
    }
    size_t shown = keep_hottest(report, lines.v, lines.n, MOST_BARS, !by);
    markup(out, "<h3>%s</h3>",
           by ? "Each step, as the mean of the ranks" : "Each rank, as the mean of its steps");
    svg_open(out, LEFT + BAR_WIDTH + 70, (double)((shown + (shown < lines.n) + 1) * BAR) + 8,
             "Computing, communication and free time");
    for (size_t i = 0; i < SHARES; i++) {
        static const double places[SHARES] = {LEFT, LEFT + 120, LEFT + 370};
        put_piece(out, i, places[i], 0, 22, share_names[i]);
        svg_label(out, places[i] + 28, 13, "start", str_of(share_names[i]), 40);
    }
    for (size_t i = 0; i < lines.n; i++) {
        const struct times *sum = map_at(&sums, KEY(lines.v[i].key));
        if (i >= shown) {
            add_times(&rest, sum);
            continue;
        }
        put_line_label(report, LEFT - 8, (double)((i + 1) * BAR) + 19, "end", by ? "step" : "rank",
                       lines.v[i].key, !by);
        put_bar(out, sum, (double)((i + 1) * BAR) + 6, longest);
    }
    if (shown < lines.n) {
        markup(out,
               "<text x=\"%f\" y=\"%f\" text-anchor=\"end\" font-style=\"italic\">%d others, mean</text>",
               LEFT - 8.0, (double)((shown + 1) * BAR) + 19, (int64_t)(lines.n - shown));
        put_bar(out, &rest, (double)((shown + 1) * BAR) + 6, longest);
    }
    buf_text(out, "</svg>\n");
    vec_free(&lines);
    map_free(&sums);
}

static void write_steps(struct report *report, void *state)
{
    struct steps_state *s = state;
    const time_map *all = &s->sources[!s->sources[0].n];
    const char *pipeline = s->sources[0].n
                               ? "trace-read PROFILES | trace-summarize | trace-write --type rank_step"
                               : "trace-read PROFILES | trace-overlap | trace-write";
    MAP(bool) steps = {0};
    grid own = {0};
    if (!all->n)
        return;
    vec_each (times, all) {
        *map_at(&own, map_key(all, times)) =
            (struct cell){times->of[COMPUTING] + times->of[FREE], times->count};
        *map_at(&steps, KEY(map_ints(all, times)[1])) = true;
    }
    section_begin(report, "time", "Where the time goes",
                  "A rank that waits for another does so inside communication, so the one that holds the job "
                  "back has the least of it.");
    put_bars(report, all, 0);
    if (steps.n > 1)
        put_bars(report, all, 1);
    section_end(report, pipeline);
    if (own.n > 1) {
        section_begin(report, "heat", "Ranks by step",
                      "A row that stands out is a slow rank. A single cell is a stall.");
        grid_draw(report, &own,
                  &(struct grid_look){"Each rank's own time in each step", "rank", "step",
                                      "Computing and free time, without waiting for others, in ms", 1e-6});
        section_end(report, pipeline);
    }
    map_free(&own);
    map_free(&steps);
}

const struct part steps_part = {sizeof(struct steps_state), take, write_steps};
