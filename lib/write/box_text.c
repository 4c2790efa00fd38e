#include "write/box_text.h"

#include <math.h>

#include "record/box.h"
#include "write/terminal.h"

/* In columns. With a usual name, a line fits a terminal of 100. */
enum { PLOT_WIDTH = 44, WIDEST_NAME = 40, VALUE_WIDTH = 10, WIDEST_AXIS_LABEL = 20, GUTTER = 2 };

/* Where the parts of a box lie in the plot, in columns. */
struct plot {
    int whisker_low, low, median, high, whisker_high;
};

static void put_left(struct buf *out, struct str text, size_t width)
{
    text_add(out, text, width);
    buf_repeat(out, " ", width - MIN(text_width(text), width) + GUTTER);
}

static void put_right(struct buf *out, struct str text, size_t width)
{
    buf_repeat(out, " ", width - MIN(text_width(text), width));
    text_add(out, text, SIZE_MAX);
    buf_repeat(out, " ", GUTTER);
}

static int column_of(struct axis axis, double value)
{
    double share = fmin(fmax(axis_place(axis, value), 0), 1);
    return (int)lround(share * (PLOT_WIDTH - 1));
}

static const char *symbol_at(const struct plot *plot, int column)
{
    if (column < plot->whisker_low)
        return " ";
    if (column == plot->median)
        return "█";
    if (column >= plot->low && column <= plot->high)
        return "▒";
    if (column == plot->whisker_low)
        return "├";
    if (column == plot->whisker_high)
        return "┤";
    return "─";
}

static void put_plot(struct buf *out, const struct box *box, struct axis axis)
{
    struct plot plot = {.whisker_low = column_of(axis, box->whisker_low),
                        .low = column_of(axis, box->low),
                        .median = column_of(axis, box->median),
                        .high = column_of(axis, box->high),
                        .whisker_high = column_of(axis, box->whisker_high)};

    for (int column = 0; column <= plot.whisker_high; column++)
        buf_text(out, symbol_at(&plot, column));
    buf_char(out, '\n');
}

static size_t name_width(const struct boxes *b)
{
    size_t width = strlen("variant");
    vec_each (box, &b->all) {
        size_t own = text_width(name_text(&b->names, box->name));
        width = MAX(width, own);
    }
    return MIN(width, (size_t)WIDEST_NAME);
}

/* The values at both ends of the axis, above the plots. */
static void put_axis(struct buf *out, const struct boxes *b, struct axis axis)
{
    struct human from = boxes_value(b, axis.from), to = boxes_value(b, axis.to);
    size_t to_width = text_width(str_of(to.text));

    put_left(out, str_of(from.text), PLOT_WIDTH - GUTTER - MIN(to_width, (size_t)WIDEST_AXIS_LABEL));
    text_wrap(out, "", str_of(to.text), SIZE_MAX);
}

static void put_boxes(struct buf *out, const struct boxes *b)
{
    struct axis axis = boxes_axis(b);
    size_t width = name_width(b);
    bool has_mean_tiers = !isnan(b->all.v[0].mean_tier);

    buf_text(out, has_mean_tiers ? "tier  mean  " : "tier  ");
    put_left(out, STR("variant"), width);
    buf_printf(out, "%5s  %*s  ", "n", VALUE_WIDTH, "median");
    put_axis(out, b, axis);

    vec_each (box, &b->all) {
        if (box > b->all.v && box[-1].tier != box->tier)
            buf_char(out, '\n');

        buf_printf(out, "%4lld  ", (long long)box->tier);
        if (has_mean_tiers)
            buf_printf(out, "%4.2f  ", box->mean_tier);
        put_left(out, name_text(&b->names, box->name), width);
        buf_printf(out, "%5lld  ", (long long)box->n);
        put_right(out, str_of(boxes_value(b, box->median).text), VALUE_WIDTH);
        put_plot(out, box, axis);
    }

    buf_printf(out, "\n█ median  ▒ the interval that is ranked  ├─┤ all but outliers%s\n",
               axis.logarithmic ? "  (logarithmic axis)" : "");
}

int box_text_write(struct sheet *tiers, struct buf *out)
{
    struct boxes boxes = {0};
    struct sheet_pass pass;
    for (sheet_open(&pass, tiers); sheet_next(&pass);)
        pass.status = boxes_add(&boxes, &pass.record);

    if (!pass.status && boxes.all.n)
        put_boxes(out, &boxes);
    boxes_free(&boxes);
    return pass.status;
}
