#include "report/box_plot.h"

#include <math.h>

enum { NAME_CHARS = 34, ROWS_ON_A_SCREEN = 20 };

/* In pixels. */
enum { ROW = 20, TOP = 20, FOOT = 64, GAP = 20, PLOT_WIDTH = 440, TIER_WIDTH = 60, VALUE_WIDTH = 150 };
enum { MARK_WIDTH = 16 }; /* of the arrow before a named rank */
#define CHAR_WIDTH 7.5

/* What lies off the axis is drawn this share of its length beyond its end. */
#define OFF_AXIS 0.02

struct box_chart {
    struct buf *out;
    const struct boxes *boxes;
    size_t at_each_end;
    const enum box_mark *marks;
    struct axis axis;
    double left, width;
};

static double x_of(const struct box_chart *p, double value)
{
    return p->left + PLOT_WIDTH * fmin(fmax(axis_place(p->axis, value), -OFF_AXIS), 1 + OFF_AXIS);
}

static void put_outlier(const struct box_chart *p, double value, double y)
{
    if (value < p->axis.from)
        markup(p->out, "<path d=\"M%f %fl-4 3l4 3\" fill=\"none\"/>", x_of(p, value), y - 3);
    else if (value > p->axis.to)
        markup(p->out, "<path d=\"M%f %fl4 3l-4 3\" fill=\"none\"/>", x_of(p, value), y - 3);
    else
        markup(p->out, "<circle cx=\"%f\" cy=\"%f\" r=\"2.5\" fill=\"none\"/>", x_of(p, value), y);
}

static enum box_mark mark_of(const struct box_chart *p, size_t index)
{
    return p->marks ? p->marks[index] : BOX_PLAIN;
}

static void put_variant(const struct box_chart *p, const struct box *box, double y)
{
    struct str name = name_text(&p->boxes->names, box->name);
    if (mark_of(p, (size_t)(box - p->boxes->all.v)) == BOX_NAMED)
        markup(p->out, "<text class=\"named\" x=\"%f\" y=\"%f\" text-anchor=\"end\">▶ %S</text>\n",
               p->left - GAP, y, name);
    else
        svg_label(p->out, p->left - GAP, y, "end", name, NAME_CHARS);
}

static void put_box(const struct box_chart *p, const struct box *box, double y)
{
    const struct boxes *b = p->boxes;
    double middle = y + ROW / 2.0;
    put_variant(p, box, middle + 4);

    markup(p->out, "<g stroke=\"currentColor\"><title>%s to %s, median %s, %d values</title>",
           boxes_value(b, box->low).text, boxes_value(b, box->high).text, boxes_value(b, box->median).text,
           box->n);
    markup(p->out, "<path d=\"M%f %fv8m0-4H%fM%f %fH%fm0-4v8\" fill=\"none\"/>", x_of(p, box->whisker_low),
           middle - 4, x_of(p, box->low), x_of(p, box->high), middle, x_of(p, box->whisker_high));
    markup(p->out, "<rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"12\" fill=\"%s\" fill-opacity=\"0.65\"/>",
           x_of(p, box->low), middle - 6, fmax(x_of(p, box->high) - x_of(p, box->low), 1),
           box->tier ? "#e69f00" : "#3d9bd9");
    markup(p->out, "<path d=\"M%f %fv12\" stroke-width=\"2.5\"/>", x_of(p, box->median), middle - 6);

    if (box->min < box->whisker_low)
        put_outlier(p, box->min, middle);
    if (box->max > box->whisker_high)
        put_outlier(p, box->max, middle);

    markup(p->out,
           "</g><text x=\"%f\" y=\"%f\" text-anchor=\"end\">%s</text><text x=\"%f\" y=\"%f\" "
           "opacity=\"0.7\">n = %d</text>\n",
           p->left + PLOT_WIDTH + 86, middle + 4, boxes_value(b, box->median).text, p->left + PLOT_WIDTH + 94,
           middle + 4, box->n);
}

static void put_axis(const struct box_chart *p, double bottom)
{
    double ticks[MAX_TICKS];
    for (size_t i = 0, count = axis_ticks(p->axis, ticks); i < count; i++) {
        markup(p->out, "<path d=\"M%f %fV%f\" stroke=\"currentColor\" opacity=\"0.15\"/>", x_of(p, ticks[i]),
               (double)TOP, bottom + 4);
        struct human label = boxes_value(p->boxes, ticks[i]);
        svg_label(p->out, x_of(p, ticks[i]), bottom + 17, "middle", str_of(label.text), 20);

        /* The bottom of a tall plot is off the screen. */
        if (bottom > ROWS_ON_A_SCREEN * ROW)
            svg_label(p->out, x_of(p, ticks[i]), TOP - 6, "middle", str_of(label.text), 20);
    }

    markup(p->out,
           "<text x=\"8\" y=\"%f\" opacity=\"0.7\">Box: the ranked interval. Line: the median. Whiskers: all "
           "but outliers.</text><text x=\"8\" y=\"%f\" opacity=\"0.7\">Circle: the farthest outlier; arrow: "
           "off the axis.%s</text>\n",
           bottom + 38, bottom + 54, p->axis.logarithmic ? " Logarithmic axis." : "");
}

static void put_tier_heading(const struct box_chart *p, int64_t tier, double y)
{
    markup(p->out, "<path d=\"M4 %fH%f\" stroke=\"currentColor\" opacity=\"0.45\"/>", y, p->width - 4);
    markup(p->out, "<text x=\"8\" y=\"%f\" font-weight=\"bold\">Tier %d</text>\n", y + 14, tier);
}

static bool is_wanted(const struct box_chart *p, size_t index)
{
    return index < p->at_each_end || index + p->at_each_end >= p->boxes->all.n || mark_of(p, index);
}

/* How many boxes the row that starts with this one stands for. A single box is always drawn. */
static size_t boxes_in_row(const struct box_chart *p, size_t first)
{
    size_t end = first;
    while (end < p->boxes->all.n && !is_wanted(p, end))
        end++;
    return MAX(end - first, (size_t)1);
}

static void put_gap(const struct box_chart *p, const struct box *first, size_t count, double y)
{
    markup(p->out, "<text x=\"%f\" y=\"%f\" font-style=\"italic\">%d more, not drawn", p->left, y + 14,
           (int64_t)count);
    if (first[count - 1].tier != first->tier)
        markup(p->out, ": tiers %d to %d", first->tier, first[count - 1].tier);
    buf_text(p->out, "</text>\n");
}

static void put_boxes(const struct box_chart *p)
{
    const struct box *boxes = p->boxes->all.v;
    double y = TOP;
    int64_t tier = NONE;

    for (size_t i = 0, count; i < p->boxes->all.n; i += count) {
        count = boxes_in_row(p, i);
        if (boxes[i].tier != tier)
            put_tier_heading(p, boxes[i].tier, y);
        tier = boxes[i].tier;

        if (count == 1)
            put_box(p, &boxes[i], y);
        else
            put_gap(p, &boxes[i], count, y);
        y += ROW;
    }
}

static double names_width(const struct boxes *boxes)
{
    size_t longest = strlen("name");
    vec_each (box, &boxes->all)
        longest = MAX(longest, name_text(&boxes->names, box->name).n);
    return CHAR_WIDTH * (double)MIN(longest, (size_t)NAME_CHARS);
}

void box_plot(struct buf *out, const struct boxes *boxes, size_t at_each_end, const enum box_mark *marks,
              bool alone)
{
    struct box_chart p = {out, boxes, at_each_end, marks, boxes_axis(boxes)};
    double bottom = TOP;
    for (size_t i = 0; i < boxes->all.n; i += boxes_in_row(&p, i))
        bottom += ROW;

    p.left = TIER_WIDTH + GAP + names_width(boxes) + (marks ? MARK_WIDTH : 0);
    p.width = p.left + PLOT_WIDTH + VALUE_WIDTH;

    svg_open(out, p.width, bottom + FOOT, "Box plots of the variants, grouped by tier");
    if (alone)
        buf_text(out, "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n");
    put_axis(&p, bottom);
    put_boxes(&p);
    buf_text(out, "</svg>\n");
}
