/* An inference server's steps by phase and batch size. */
#include <math.h>

#include "base/sort.h"
#include "report/bars.h"
#include "report/kept.h"
#include "report/plot.h"
#include "report/report.h"
#include "write/serving_text.h"

enum { MAX_ROWS = 80, PLOT_WIDTH = 440, PLOT_HEIGHT = 220 };

/* An axis goes this much past its largest value. That of batches is long enough for whole ticks. */
#define HEADROOM 1.1
#define MIN_BATCH_AXIS 4.0

/* Decodes count requests and prefills tokens, which cannot share an axis. */
static const struct batch_unit {
    const char *name, *mean_field, *axis_title;
} batch_units[] = {{"requests", "mean_requests", "requests in a step"},
                   {"tokens", "mean_tokens", "tokens in a step"}};

struct serving {
    struct kept rows;
    struct serving_text text;
};

/* A range of batch sizes, at its mean. */
struct point {
    enum phase phase;
    double batch, median, p99;
    int64_t steps;
};

typedef VEC(struct point) point_list;

SORT_DEFINE(sort_points, struct point, a->phase != b->phase ? a->phase < b->phase : a->batch < b->batch)

static void take(void *state, struct record *r)
{
    struct serving *s = state;
    serving_text_add(&s->text, r);
    if (record_is(r, "serving"))
        kept_add(&s->rows, r, record_real(r, "total"), MAX_ROWS);
}

static const char *name_of(enum phase phase)
{
    return phase ? phase_names[phase] : "unknown";
}

static point_list points_of(const struct kept *rows, const struct batch_unit *unit)
{
    point_list points = {0};
    vec_each (row, &rows->rows) {
        struct record *r = &row->record;
        int phase = str_choose(field_text(r, "phase"), phase_names, PHASE_COUNT);
        struct point point = {.phase = (enum phase)MAX(phase, 0),
                              .batch = record_real(r, unit->mean_field),
                              .median = record_real(r, "median"),
                              .p99 = record_real(r, "p99"),
                              .steps = MAX(record_int_named(r, "steps"), 0)};
        if (str_is(field_text(r, "batch_of"), unit->name) && point.batch > 0 && point.median > 0)
            vec_push(&points, point);
    }

    sort_points(points.v, points.n);
    return points;
}

/* `before` is the next smaller batch of its phase, or NULL. */
static void put_point(struct buf *out, const struct plot *plot, const struct point *point,
                      const struct point *before, const char *unit)
{
    double x = plot_x(plot, point->batch), y = plot_y(plot, point->median);

    markup(out, "<g class=\"batch %s\">", name_of(point->phase));
    if (before)
        markup(out, "<path class=\"curve\" d=\"M%f %fL%f %f\"/>", plot_x(plot, before->batch),
               plot_y(plot, before->median), x, y);
    if (point->p99 > point->median)
        markup(out, "<path class=\"whisker\" d=\"M%f %fV%fh-4h8\"/>", x, y, plot_y(plot, point->p99));

    markup(out, "<circle cx=\"%f\" cy=\"%f\" r=\"4\">", x, y);
    markup(out, "<title>%s, %f %s: median %t, p99 %t, in %d step%s</title></circle></g>\n",
           name_of(point->phase), point->batch, unit, point->median, point->p99, point->steps,
           point->steps == 1 ? "" : "s");
}

static void put_chart(struct buf *out, const point_list *points, const struct batch_unit *unit)
{
    struct plot plot = {.title = "The time of a step against its batch",
                        .x = {.range.to = MIN_BATCH_AXIS, .title = unit->axis_title},
                        .y = {.title = "time of a step", .unit = UNIT_NS},
                        .width = PLOT_WIDTH,
                        .height = PLOT_HEIGHT};
    vec_each (point, points) {
        plot.x.range.to = fmax(plot.x.range.to, HEADROOM * point->batch);
        plot.y.range.to = fmax(plot.y.range.to, HEADROOM * fmax(point->median, point->p99));
    }

    buf_text(out, "<div><p class=\"legend\">");
    vec_each (point, points)
        if (point == points->v || point[-1].phase != point->phase)
            put_swatch(out, name_of(point->phase), name_of(point->phase));
    buf_text(out, "</p>\n");

    plot_open(out, &plot);
    vec_each (point, points) {
        bool continues = point > points->v && point[-1].phase == point->phase;
        put_point(out, &plot, point, continues ? point - 1 : NULL, unit->name);
    }
    chart_close(out);
    buf_text(out, "</div>\n");
}

static void put_charts(struct buf *out, const struct kept *rows)
{
    size_t drawn = 0;
    buf_text(out, "<div class=\"panels\">\n");
    for (size_t i = 0; i < COUNT_OF(batch_units); i++) {
        point_list points = points_of(rows, &batch_units[i]);
        if (points.n)
            put_chart(out, &points, &batch_units[i]);
        drawn += points.n;
        vec_free(&points);
    }

    buf_text(out, "</div>\n<p class=\"hint\">");
    if (drawn)
        buf_text(out,
                 "A dot is a row of the table: its median step, at its mean batch. The whisker reaches its "
                 "99th percentile. ");
    if (drawn < rows->rows.n)
        buf_text(out, "Steps whose batch is not known are only in the table.");
    buf_text(out, "</p>\n");
}

/* What the terminal says under its table. */
static void put_conclusions(struct buf *out, const struct serving_text *text)
{
    document words = {0};
    serving_text_describe(text, SIZE_MAX, &words);

    buf_text(out, "<ul class=\"notes\">\n");
    vec_each (block, &words)
        if (block->type == BLOCK_NOTE)
            markup(out, "<li>%S\n", str_of(block->text));
    buf_text(out, "</ul>\n");
    document_free(&words);
}

static void write_serving(struct report *report, void *state)
{
    static const struct html_column columns[] = {
        {"phase", .is_text = true},
        {"batch_of", .is_text = true},
        {"min_batch"},
        {"max_batch"},
        {"mean_requests"},
        {"mean_tokens"},
        {"steps"},
        {"median"},
        {"p99"},
        {"tokens_per_second"},
        {"idle_share"},
        {"graph_share"},
        {"share"},
        {"hold_up"},
        {"mfu"},
        {"mbu"},
        {"modeled_share"},
        {0},
    };
    struct serving *s = state;
    if (!s->rows.seen)
        return;

    kept_finish(&s->rows, MAX_ROWS, AS_THEY_CAME);
    section_begin(report, "serving", "Serving", NULL);
    put_conclusions(&report->body, &s->text);
    put_charts(&report->body, &s->rows);
    kept_table_write(&s->rows, columns, report);
    section_end(report,
                "trace-read PROFILES | trace-summarize | trace-diagnose | trace-write --type serving");
}

const struct part serving_part = {.state_size = sizeof(struct serving), .take = take, .write = write_serving};
