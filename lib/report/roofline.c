#include "report/roofline.h"

#include <math.h>

#include "read/work.h"
#include "report/bars.h"
#include "report/labels.h"

enum { MAX_DOTS = 60, MAX_LABELS = 6, NAME_CHARS = 30 }; /* beside the named operators */

/* In pixels. */
enum { SMALLEST_DOT = 3, LARGEST_DOT = 13, ROOF_LABEL_RISE = 9 };

/* GB/s times FLOP a byte are GFLOP/s. */
#define TFLOPS_PER_GFLOPS 1e-3
/* The axes extend past the data by these factors. */
#define LOG_MARGIN 2.0
#define LINEAR_MARGIN 1.15
/* An operator with less than this share of the longest one's time would only stretch the axes. */
#define MIN_SHARE 0.01

/* A limit that rises by `slope` times x up to `level`. With no slope it is level throughout. */
struct roof {
    const char *style; /* the precision, which is also its class in the page's style */
    double level, slope;
};

struct dot {
    struct record *record;
    double x, y, dur;
    struct roof roof; /* its level is NAN where the peak is not known */
    bool is_named;
};

struct chart {
    struct plot plot;
    const char *rate_unit;
    double longest;
    VEC(struct dot) dots; /* the named ones, then the others; each the longest first */
    VEC(struct roof) roofs;
};

/* Summaries that were stored without a precision have the data type. */
static const char *precision_of(struct record *r)
{
    struct str name = field_text(r, field_text(r, "precision").n ? "precision" : "dtype");
    for (size_t i = 0; i < PRECISION_COUNT; i++)
        if (precision_names[i] && str_is(name, precision_names[i]))
            return precision_names[i];
    return "unknown";
}

static struct dot computing_dot(struct record *r)
{
    struct roof roof = {precision_of(r), record_real(r, "peak_tflops"),
                        record_real(r, "peak_gbps") * TFLOPS_PER_GFLOPS};
    return (struct dot){r, record_real(r, "flops") / record_real(r, "bytes"), record_real(r, "tflops"),
                        record_real(r, "dur"), roof};
}

static struct dot moving_dot(struct record *r)
{
    struct roof roof = {"memory", record_real(r, "peak_gbps"), NAN};
    return (struct dot){r, record_real(r, "bytes"), record_real(r, "gbps"), record_real(r, "dur"), roof};
}

static bool is_positive(double value)
{
    return isfinite(value) && value > 0;
}

static bool can_be_drawn(struct dot dot)
{
    return is_positive(dot.x) && is_positive(dot.y) && is_positive(dot.dur);
}

static void widen(struct axis *axis, double value)
{
    axis->from = fmin(axis->from, value / LOG_MARGIN);
    axis->to = fmax(axis->to, value * (axis->logarithmic ? LOG_MARGIN : LINEAR_MARGIN));
}

static void add_roof(struct chart *chart, struct roof roof)
{
    if (!is_positive(roof.slope))
        roof.slope = 0;
    vec_each (known, &chart->roofs)
        if (!strcmp(known->style, roof.style) && known->level == roof.level && known->slope == roof.slope)
            return;

    vec_push(&chart->roofs, roof);
    widen(&chart->plot.y.range, roof.level);
    if (roof.slope > 0)
        widen(&chart->plot.x.range, roof.level / roof.slope);
}

static void add_dot(struct chart *chart, struct dot dot, bool is_named)
{
    if (!is_named && (chart->dots.n >= MAX_DOTS || dot.dur < MIN_SHARE * chart->longest))
        return;

    dot.is_named = is_named;
    vec_push(&chart->dots, dot);
    chart->longest = fmax(chart->longest, dot.dur);
    widen(&chart->plot.x.range, dot.x);
    widen(&chart->plot.y.range, dot.y);
    if (is_positive(dot.roof.level))
        add_roof(chart, dot.roof);
}

static double radius_of(const struct chart *chart, const struct dot *dot)
{
    return fmax(LARGEST_DOT * sqrt(dot->dur / chart->longest), SMALLEST_DOT);
}

/* The x at which the roof becomes level. */
static double ridge_of(const struct plot *plot, const struct roof *roof)
{
    return roof->slope > 0 ? roof->level / roof->slope : plot->x.range.from;
}

static void put_roof(struct buf *out, const struct plot *plot, const struct roof *roof)
{
    double ridge = ridge_of(plot, roof);
    double top = plot_y(plot, roof->level);

    if (roof->slope > 0) {
        double start = fmax(plot->x.range.from, plot->y.range.from / roof->slope);
        markup(out, "<path class=\"slope\" d=\"M%f %fL%f %f\"/>", plot_x(plot, start),
               plot_y(plot, start * roof->slope), plot_x(plot, ridge), top);
    }
    markup(out, "<path class=\"roof %s\" d=\"M%f %fH%f\"/>\n", roof->style, plot_x(plot, ridge), top,
           plot_x(plot, plot->x.range.to));
}

static void put_roof_label(struct buf *out, struct labels *labels, const struct chart *chart,
                           const struct roof *roof)
{
    const struct plot *plot = &chart->plot;
    char *text = xprintf("%s peak: %g %s", roof->style, roof->level, chart->rate_unit);
    labels_put(labels, out,
               (struct label_spot){plot_x(plot, plot->x.range.to),
                                   plot_y(plot, roof->level) - ROOF_LABEL_RISE, 0, roof->style, str_of(text),
                                   true});
    xfree(text);
}

static struct str name_of(struct record *r)
{
    return field_text(r, field_text(r, "op").n ? "op" : "kernel");
}

static void put_dot(struct report *report, const struct chart *chart, const struct dot *dot)
{
    struct buf *out = &report->body;
    struct record *r = dot->record;

    markup(out, "<circle class=\"dot %s%s\" cx=\"%f\" cy=\"%f\" r=\"%f\"", dot->roof.style,
           dot->is_named ? " marked" : "", plot_x(&chart->plot, dot->x), plot_y(&chart->plot, dot->y),
           radius_of(chart, dot));
    put_jump(out, link_to_record(&report->scene, r));
    markup(out, "><title>%S ", name_of(r));
    markup(out, "%S ", field_text(r, "dtype"));
    markup(out, "%S: %s %s", field_text(r, "shapes"), human_value(dot->y, UNIT_PLAIN).text, chart->rate_unit);
    markup(out, ", %t in all on rank %d</title></circle>\n", dot->dur, record_rank(r));
}

/* A line from the dot up to its own roof, which need not be the nearest. */
static void put_stem(struct buf *out, const struct plot *plot, const struct dot *dot)
{
    if (is_positive(dot->roof.level))
        markup(out, "<path class=\"stem %s\" d=\"M%f %fV%f\"/>", dot->roof.style, plot_x(plot, dot->x),
               plot_y(plot, dot->y), plot_y(plot, fmin(dot->roof.level, dot->roof.slope * dot->x)));
}

static void put_dot_label(struct buf *out, struct labels *labels, const struct chart *chart,
                          const struct dot *dot)
{
    struct buf text = {0};
    struct str name = name_of(dot->record);
    if (str_starts(name, "aten::"))
        name = str_after(name, strlen("aten::"));

    /* A cut must not fall inside a character. */
    size_t length = MIN(name.n, (size_t)NAME_CHARS);
    while (length && length < name.n && (name.p[length] & 0xc0) == 0x80)
        length--;
    buf_printf(&text, "%s%.*s%s", dot->is_named ? "▶ " : "", (int)length, name.p, length < name.n ? "…" : "");
    if (chart->roofs.n > 1)
        buf_printf(&text, " %s", dot->roof.style);

    double of_peak = record_real(dot->record, "of_peak");
    if (isfinite(of_peak))
        buf_printf(&text, " %.*f%%", of_peak < 0.01, 100 * of_peak);

    struct label_spot spot = {plot_x(&chart->plot, dot->x),
                              plot_y(&chart->plot, dot->y),
                              radius_of(chart, dot),
                              dot->is_named ? "named" : "",
                              buf_str(&text),
                              dot->is_named};
    if (labels_put(labels, out, spot))
        put_stem(out, &chart->plot, dot);
    buf_free(&text);
}

static void put_labels(struct buf *out, const struct chart *chart)
{
    struct labels labels = labels_in(&chart->plot);
    size_t count = MAX_LABELS;
    vec_each (dot, &chart->dots)
        count += dot->is_named;
    count = MIN(count, chart->dots.n);

    for (const struct dot *dot = chart->dots.v; dot < chart->dots.v + count; dot++) {
        double x = plot_x(&chart->plot, dot->x), y = plot_y(&chart->plot, dot->y), r = radius_of(chart, dot);
        labels_avoid(&labels, (struct area){x - r, y - r, x + r, y + r});
    }

    vec_each (roof, &chart->roofs) {
        double y = plot_y(&chart->plot, roof->level);
        put_roof_label(out, &labels, chart, roof);
        labels_avoid(&labels, (struct area){plot_x(&chart->plot, ridge_of(&chart->plot, roof)), y,
                                            labels.frame.right, y});
    }
    for (const struct dot *dot = chart->dots.v; dot < chart->dots.v + count; dot++)
        put_dot_label(out, &labels, chart, dot);
    labels_free(&labels);
}

static void put_chart(struct report *report, struct chart *chart)
{
    struct buf *out = &report->body;
    markup(out, "<h3>%s</h3>\n", chart->plot.title);
    plot_open(out, &chart->plot);
    vec_each (roof, &chart->roofs)
        put_roof(out, &chart->plot, roof);
    for (int named = 0; named <= 1; named++)
        vec_each (dot, &chart->dots)
            if (dot->is_named == named)
                put_dot(report, chart, dot);
    put_labels(out, chart);
    chart_close(out);
}

static void put_precisions(struct buf *out, const struct chart *chart)
{
    MAP(bool) styles = {0};
    buf_text(out, "<p class=\"legend\">");
    vec_each (dot, &chart->dots) {
        bool *is_known = map_at(&styles, str_of(dot->roof.style));
        if (!*is_known)
            put_swatch(out, dot->roof.style, dot->roof.style);
        *is_known = true;
    }

    if (!chart->roofs.n)
        buf_text(out, "The device's peak is not known, so there is no roof.");
    else if (chart->roofs.v->slope > 0)
        buf_printf(out, "The slope is the limit that the memory sets, at %g GB/s.",
                   chart->roofs.v->slope / TFLOPS_PER_GFLOPS);
    buf_text(out, "</p>\n");
    map_free(&styles);
}

static void chart_free(struct chart *chart)
{
    vec_free(&chart->dots);
    vec_free(&chart->roofs);
}

static void put_legend(struct buf *out, const struct operators *operators)
{
    buf_text(out,
             "<p class=\"legend\">A dot is one of the largest operators with one set of shapes, and its area "
             "is its time. A label gives the share of its limit that it reached, and a dotted line leads to "
             "that limit.");
    if (operators->named)
        buf_text(
            out,
            " ▶ marks one that the verdict names, by its name or its Python line; those lead the table.");
    buf_text(out, "</p>\n");
}

static void put_undrawn(struct buf *out, const struct intern *names)
{
    if (!names->items.n)
        return;

    buf_text(out,
             "<p class=\"legend\">Named by the verdict, but not drawn where the shapes do not tell the work");
    for (uint32_t i = 0; i < names->items.n; i++)
        markup(out, "%s%S", i ? ", " : ": ", intern_text(names, i));
    buf_text(out, ".</p>\n");
}

void roofline_draw(struct report *report, const struct operators *operators)
{
    const struct axis empty = {.from = INFINITY, .to = 0, .logarithmic = true};
    struct chart computing = {{"Roofline", {empty, "FLOP for each byte moved"}, {empty, "TFLOP/s"}, 320},
                              "TFLOP/s"};
    struct chart moving = {
        {"Operators that only move bytes", {empty, "bytes of one call", UNIT_BYTES}, {{0}, "GB/s"}, 240},
        "GB/s"};
    struct intern undrawn = {0};

    for (size_t i = 0; i < operators->shown.rows.n; i++) {
        struct record *r = &operators->shown.rows.v[i].record;
        if (can_be_drawn(computing_dot(r)))
            add_dot(&computing, computing_dot(r), i < operators->named);
        else if (can_be_drawn(moving_dot(r)))
            add_dot(&moving, moving_dot(r), i < operators->named);
        else if (i < operators->named)
            intern_add(&undrawn, name_of(r));
    }

    if (computing.dots.n) {
        put_chart(report, &computing);
        put_precisions(&report->body, &computing);
    }
    if (moving.dots.n)
        put_chart(report, &moving);
    if (computing.dots.n || moving.dots.n)
        put_legend(&report->body, operators);
    put_undrawn(&report->body, &undrawn);

    chart_free(&computing);
    chart_free(&moving);
    intern_free(&undrawn);
}
