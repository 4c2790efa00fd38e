/* How well the device is used: a roofline, and the operators that take the most time. */
#include <math.h>

#include "report/kept.h"
#include "report/plot.h"
#include "report/report.h"

enum { MAX_ROWS = 200, MAX_RANKS = 64, MAX_ROOFS = 3, PLOT_HEIGHT = 300, SMALLEST_DOT = 3, LARGEST_DOT = 16 };

/* GB/s times FLOP a byte are GFLOP/s. */
#define TFLOPS_PER_GFLOPS 1e-3
/* The axes extend past the data by this factor. */
#define MARGIN 2.0

struct efficiency_records {
    struct kept operators, utilization;
    bool has_rates; /* with no shapes in the profile there are none, and nothing to show */
};

static const struct html_column operator_columns[] = {
    {"op", .is_text = true},
    {"dur"},
    {"headroom", "what a step would gain if it ran as well as the best large call with the same bound."},
    {"bound", "what limits it on the roofline.", .is_text = true},
    {"of_peak", "the share of that limit that it reached."},
    {"tflops"},
    {"gbps"},
    {"count"},
    {"rank"},
    {"dtype", .is_text = true},
    {"shapes", .is_text = true},
    {"kernel", .is_text = true},
    {0},
};

static const struct html_column utilization_columns[] = {
    {"rank"},
    {"hardware", .is_text = true},
    {"tflops", "over the whole step."},
    {"of_peak"},
    {"no_flops_share", "the device time of work whose FLOP are not known."},
    {"peak_tflops"},
    {"peak_gbps"},
    {0},
};

static void take(void *state, struct record *r)
{
    struct efficiency_records *s = state;

    if (record_is(r, "efficiency")) {
        kept_add(&s->operators, r, record_real(r, "dur"), MAX_ROWS);
        s->has_rates |= record_real(r, "tflops") > 0 || record_real(r, "gbps") > 0;
    } else if (record_is(r, "utilization")) {
        kept_add(&s->utilization, r, 0, MAX_RANKS);
    }
}

/* FLOP for each byte moved; NAN for an operator that cannot be drawn on the roofline. */
static double intensity_of(struct record *r)
{
    double intensity = record_real(r, "flops") / record_real(r, "bytes");
    return isfinite(intensity) && intensity > 0 && record_real(r, "tflops") > 0 ? intensity : NAN;
}

static void widen(struct axis *axis, double value)
{
    axis->from = fmin(axis->from, value / MARGIN);
    axis->to = fmax(axis->to, value * MARGIN);
}

struct roof {
    struct record *first; /* of the operators under it */
    double tflops, gbps;
    double ridge; /* the intensity at which the two limits meet */
};

/* Each data type has a roof of its own. */
struct roofs {
    struct roof v[MAX_ROOFS];
    size_t n;
};

/* Those of the operators that take the most time. */
static struct roofs roofs_of(const struct kept *operators)
{
    struct roofs roofs = {0};

    vec_each (row, &operators->rows) {
        struct roof roof = {.first = &row->record,
                            .tflops = record_real(&row->record, "peak_tflops"),
                            .gbps = record_real(&row->record, "peak_gbps")};
        roof.ridge = roof.tflops / (roof.gbps * TFLOPS_PER_GFLOPS);

        bool is_new = roof.tflops > 0 && roof.gbps > 0 && !isnan(intensity_of(&row->record));
        vec_each (known, &roofs)
            is_new &= known->tflops != roof.tflops;
        if (is_new && roofs.n < MAX_ROOFS)
            roofs.v[roofs.n++] = roof;
    }
    return roofs;
}

static void put_roof(struct buf *out, const struct plot *plot, struct roof roof)
{
    double slope = roof.gbps * TFLOPS_PER_GFLOPS;
    double start = fmax(plot->x.range.from, plot->y.range.from / slope);
    double right = plot_x(plot, plot->x.range.to), top = plot_y(plot, roof.tflops);

    markup(out, "<path class=\"roof\" d=\"M%f %fL%f %fH%f\"/>", plot_x(plot, start),
           plot_y(plot, start * slope), plot_x(plot, roof.ridge), top, right);
    markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"end\">%S peak: %f TFLOP/s</text>\n", right, top - 6,
           field_text(roof.first, "dtype"), roof.tflops);
}

static void put_dot(struct report *report, const struct plot *plot, struct record *r, double longest)
{
    struct buf *out = &report->body;
    double dur = record_real(r, "dur"), tflops = record_real(r, "tflops");
    double radius = fmax(LARGEST_DOT * sqrt(dur / longest), SMALLEST_DOT);

    markup(out, "<circle class=\"dot\" cx=\"%f\" cy=\"%f\" r=\"%f\"", plot_x(plot, intensity_of(r)),
           plot_y(plot, tflops), radius);
    put_jump(out, link_to_record(&report->scene, r));
    markup(out, "><title>%S ", field_text(r, "op"));
    markup(out, "%S", field_text(r, "dtype"));
    markup(out, " %S: %f TFLOP/s, %t in all</title></circle>\n", field_text(r, "shapes"), tflops, dur);
}

static void put_roofline(struct report *report, const struct efficiency_records *s)
{
    struct buf *out = &report->body;
    const struct axis empty = {.from = INFINITY, .to = 0, .logarithmic = true};
    struct plot plot = {.title = "Roofline",
                        .x = {empty, "FLOP for each byte moved"},
                        .y = {empty, "TFLOP/s"},
                        .height = PLOT_HEIGHT};
    double longest = 0;

    vec_each (row, &s->operators.rows) {
        if (!isnan(intensity_of(&row->record))) {
            widen(&plot.x.range, intensity_of(&row->record));
            widen(&plot.y.range, record_real(&row->record, "tflops"));
            longest = fmax(longest, row->weight);
        }
    }
    if (!(longest > 0))
        return;

    struct roofs roofs = roofs_of(&s->operators);
    vec_each (roof, &roofs) {
        widen(&plot.x.range, roof->ridge);
        widen(&plot.y.range, roof->tflops);
    }

    plot_open(out, &plot);
    vec_each (roof, &roofs)
        put_roof(out, &plot, *roof);
    vec_each (row, &s->operators.rows)
        if (!isnan(intensity_of(&row->record)))
            put_dot(report, &plot, &row->record, longest);
    chart_close(out);

    markup(out,
           "<p class=\"legend\">Each dot is an operator with one set of shapes, and its area is its time. "
           "%s</p>\n",
           !roofs.n ? "The device's peaks are not known, so there is no roof."
                    : "One far below the roof of its data type is slow, and not only large.");
}

static void write_efficiency(struct report *report, void *state)
{
    struct efficiency_records *s = state;
    if (!s->has_rates)
        return;

    kept_finish(&s->operators, MAX_ROWS, HEAVIEST_FIRST);
    kept_finish(&s->utilization, MAX_RANKS, AS_THEY_CAME);

    section_begin(report, "efficiency", "Efficiency",
                  "Is an operator slow, or only large? Its FLOPs are computed from its shapes.");
    put_roofline(report, s);
    kept_table_write(&s->operators, operator_columns, report);
    if (s->utilization.seen)
        buf_text(&report->body, "<h3>Each rank</h3>\n");
    kept_table_write(&s->utilization, utilization_columns, report);
    section_end(report, "trace-read PROFILES | trace-efficiency | trace-write --type efficiency");
}

const struct part efficiency_part = {
    .state_size = sizeof(struct efficiency_records), .take = take, .write = write_efficiency};
