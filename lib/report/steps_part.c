/* Where the time of each rank and step goes: as bars, as a heat map of ranks by step, and by pipeline stage.
 */
#include <math.h>

#include "base/sort.h"
#include "report/bars.h"
#include "report/grid.h"

enum { MAX_BARS = 16 };

#define MS_PER_NS 1e-6
#define OWN_TIME_LEGEND "Computing and free time, without communication, in ms"
#define FROM_VERDICT \
    "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write --type rank_summary"

struct total {
    int64_t key;
    struct step_times sum;
    double count;
    bool is_counted; /* of a step: the verdict counts it, on some rank */
};

typedef MAP(struct total) total_map;

/* Summaries come first, and trace-overlap's records serve where there are none. */
struct steps {
    total_map by_rank, by_step;
    struct grid own_times;
    bool from_summaries, has_means, has_waiting;
};

static void add_times(struct total *total, struct step_times times)
{
    total->sum.computing += times.computing;
    total->sum.exposed += times.exposed;
    total->sum.waiting += times.waiting;
    total->sum.idle += times.idle;
    total->count++;
}

static void add_to(total_map *totals, int64_t key, struct step_times times)
{
    struct total *total = map_at(totals, KEY(key));
    total->key = key;
    add_times(total, times);
}

static struct step_times mean_of(const struct total *total)
{
    const struct step_times *sum = &total->sum;
    double count = total->count;
    return (struct step_times){sum->computing / count, sum->exposed / count, sum->waiting / count,
                               sum->idle / count};
}

static double own_time_of(struct step_times times)
{
    return times.computing + times.idle;
}

static double length_of(struct step_times times)
{
    return own_time_of(times) + times.exposed;
}

static void add_step(struct steps *s, int64_t rank, const struct step_facts *step)
{
    struct cell *cell = grid_at(&s->own_times, rank, step->number);
    cell->sum += own_time_of(step->times);
    cell->weight++;

    add_to(&s->by_step, step->number, step->times);
    map_at(&s->by_step, KEY(step->number))->is_counted |= step->counted;
    if (!s->has_means && step->counted)
        add_to(&s->by_rank, rank, step->times);
}

static struct steps gather(const struct facts *facts)
{
    struct steps s = {0};
    vec_each (rank, &facts->ranks) {
        s.from_summaries |= rank->steps.n > 0;
        s.has_means |= rank->has_mean;
        s.has_waiting |= rank->mean.waiting > 0;
    }

    vec_each (rank, &facts->ranks) {
        if (rank->has_mean)
            add_to(&s.by_rank, rank->rank, rank->mean);
        vec_each (step, &rank->steps)
            add_step(&s, rank->rank, step);
        if (!s.from_summaries)
            vec_each (step, &rank->overlaps)
                add_step(&s, rank->rank, step);
    }

    vec_each (step, &s.by_step)
        if (!step->is_counted)
            vec_push(&s.own_times.uncounted_columns, step->key);
    return s;
}

static void put_track(struct buf *out, struct step_times times, double longest)
{
    bar_track(out);
    bar_piece(out, "compute", "computing", times.computing, longest);
    bar_piece(out, "idle", "free", times.idle, longest);
    bar_piece(out, "comm", "communication, not overlapped", times.exposed - times.waiting, longest);
    bar_piece(out, "wait", "waiting for other ranks", times.waiting, longest);
    bar_end(out, length_of(times));
}

static void put_other_bars(struct buf *out, const total_map *totals, const line_list *lines, size_t shown,
                           double longest)
{
    struct total others = {0};
    for (size_t i = shown; i < lines->n; i++)
        add_times(&others, mean_of(map_find(totals, KEY(lines->v[i].key))));

    bar_begin(out, NO_JUMP);
    buf_text(out, "<em>");
    put_others_label(out, lines, shown);
    buf_text(out, "</em>");
    put_track(out, mean_of(&others), longest);
}

/* With too many bars, the ranks with the most own time are kept, or the longest steps. */
static struct line line_of(const struct facts *facts, const struct total *total, enum grid_axis axis)
{
    if (axis == AXIS_RANK)
        return (struct line){total->key, own_time_of(mean_of(total)), priority_of_rank(facts, total->key)};
    return (struct line){total->key, length_of(mean_of(total)), PRIORITY_NONE};
}

static void put_bar(struct report *report, const struct total *total, enum grid_axis axis, double longest)
{
    struct buf *out = &report->body;
    if (axis == AXIS_RANK)
        bar_begin(out, link_to_step(&report->scene, total->key, NONE));
    else
        bar_begin(out, link_to_step(&report->scene, NONE, total->key));

    put_line_label(report, axis, total->key);
    if (axis == AXIS_STEP && !total->is_counted)
        buf_text(out, " <em>(not counted)</em>");
    put_track(out, mean_of(total), longest);
}

static void put_bars(struct report *report, const total_map *totals, enum grid_axis axis)
{
    struct buf *out = &report->body;
    line_list lines = {0};
    double longest = 1;
    vec_each (total, totals) {
        vec_push(&lines, line_of(&report->facts, total, axis));
        longest = fmax(longest, length_of(mean_of(total)));
    }
    size_t shown = keep_hottest(&lines, MAX_BARS);

    bars_open(out);
    for (size_t i = 0; i < shown; i++)
        put_bar(report, map_find(totals, KEY(lines.v[i].key)), axis, longest);
    if (shown < lines.n)
        put_other_bars(out, totals, &lines, shown, longest);
    bars_close(out);
    vec_free(&lines);
}

static const char *pipeline_of(const struct steps *s)
{
    if (s->from_summaries)
        return "trace-read PROFILES | trace-summarize | trace-diagnose --tables | trace-write --type "
               "rank_step";
    return "trace-read PROFILES | trace-overlap | trace-write";
}

static void write_time(struct report *report, const struct steps *s)
{
    struct buf *out = &report->body;
    section_begin(report, "time", "Where the time goes",
                  "A rank that waits for another does so inside communication, so the straggler shows the "
                  "least communication.");

    buf_text(out, "<p class=\"legend\">");
    put_swatch(out, "compute", "computing");
    put_swatch(out, "idle", "free");
    put_swatch(out, "comm", "communication, not overlapped");
    if (s->has_waiting)
        put_swatch(out, "wait", "the part of it that waits for other ranks");
    buf_text(out, "</p>\n");

    markup(out, "<h3>Each rank, as the mean of %s</h3>\n", s->has_means ? "the counted steps" : "its steps");
    put_bars(report, &s->by_rank, AXIS_RANK);
    if (s->by_step.n > 1) {
        buf_text(out, "<h3>Each step, as the mean of the ranks; communication includes waiting</h3>\n");
        put_bars(report, &s->by_step, AXIS_STEP);
    }
    section_end(report, s->has_means ? FROM_VERDICT : pipeline_of(s));
}

static void write_heat(struct report *report, struct steps *s)
{
    section_begin(report, "heat", "Ranks by step",
                  "A row that stands out is a slow rank. A single cell is a stall.");
    grid_draw(report, &s->own_times,
              &(struct grid_style){.title = "Each rank's own time in each step",
                                   .rows = AXIS_RANK,
                                   .columns = AXIS_STEP,
                                   .columns_title = "step",
                                   .legend = OWN_TIME_LEGEND,
                                   .scale = MS_PER_NS});
    section_end(report, pipeline_of(s));
}

static void write_stages(struct report *report)
{
    int_vec ranks = {0};
    vec_each (rank, &report->facts.ranks)
        if (rank->has_mean && rank->stage != NONE)
            vec_push(&ranks, rank->rank);
    sort_ints(ranks.v, ranks.n);

    struct grid grid = {0};
    MAP(int64_t) replicas = {0}; /* so far, by stage */
    vec_each (number, &ranks) {
        const struct rank_facts *rank = facts_of(&report->facts, *number);
        struct cell *cell = grid_at(&grid, rank->stage, (*map_at(&replicas, KEY(rank->stage)))++);
        cell->sum = own_time_of(rank->mean);
        cell->weight = 1;
        cell->rank = rank->rank;
    }

    if (replicas.n > 1) {
        section_begin(report, "stages", "Stages by replica",
                      "A row that stands out is a stage with too much work. A single cell is a slow rank. "
                      "The ranks of a stage are in ascending order.");
        grid_draw(report, &grid,
                  &(struct grid_style){.title = "Each rank's own time in a mean step",
                                       .rows = AXIS_STAGE,
                                       .columns = AXIS_REPLICA,
                                       .columns_title = "replica",
                                       .legend = OWN_TIME_LEGEND,
                                       .scale = MS_PER_NS,
                                       .of_ranks = true});
        section_end(report, FROM_VERDICT);
    }

    grid_free(&grid);
    map_free(&replicas);
    vec_free(&ranks);
}

static void write_steps(struct report *report, void *state)
{
    struct steps s = gather(&report->facts);
    (void)state;

    if (s.by_rank.n)
        write_time(report, &s);
    if (s.own_times.cells.n > 1)
        write_heat(report, &s);
    write_stages(report);

    map_free(&s.by_rank);
    map_free(&s.by_step);
    grid_free(&s.own_times);
}

const struct part steps_part = {.write = write_steps};
