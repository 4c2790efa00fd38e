#include "write/box_text.h"

#include <math.h>

#include "record/box.h"
#include "write/terminal.h"

enum { PLOT_WIDTH = 44, WIDEST_NAME = 40, VALUE_WIDTH = 10 };

static void pad(struct buf *out, struct str text, size_t width, bool left)
{
    size_t padding = width - LEAST(text_width(text), width);
    buf_repeat(out, " ", left ? 0 : padding);
    text_add(out, text, left ? width : SIZE_MAX);
    buf_repeat(out, " ", 2 + (left ? padding : 0));
}

static int column_of(struct axis axis, double value)
{
    return (int)lround(fmin(fmax(axis_place(axis, value), 0), 1) * (PLOT_WIDTH - 1));
}

static void put_plot(struct buf *out, const struct box *box, struct axis axis)
{
    int first = column_of(axis, box->whisker_low), last = column_of(axis, box->whisker_high);
    for (int i = 0; i <= last; i++)
        buf_text(out, i < first                                                           ? " "
                      : i == column_of(axis, box->median)                                 ? "█"
                      : i >= column_of(axis, box->low) && i <= column_of(axis, box->high) ? "▒"
                      : i == first                                                        ? "├"
                      : i == last                                                         ? "┤"
                                                                                          : "─");
    buf_char(out, '\n');
}

static void put_boxes(struct buf *out, const struct boxes *b)
{
    struct axis axis = boxes_axis(b);
    size_t width = strlen("variant");
    bool stability = !isnan(b->all.v[0].mean_tier);
    vec_each (box, &b->all)
        width = MOST(width, LEAST(text_width(name_text(&b->names, box->name)), (size_t)WIDEST_NAME));
    struct human from = boxes_value(b, axis.from), to = boxes_value(b, axis.to);
    buf_text(out, stability ? "tier  mean  " : "tier  ");
    pad(out, STR("variant"), width, true);
    buf_printf(out, "%5s  %*s  ", "n", VALUE_WIDTH, "median");
    pad(out, str_of(from.text), PLOT_WIDTH - 2 - LEAST(text_width(str_of(to.text)), 20U), true);
    text_wrap(out, "", str_of(to.text), SIZE_MAX);
    vec_each (box, &b->all) {
        buf_text(out, box > b->all.v && box[-1].tier != box->tier ? "\n" : "");
        buf_printf(out, stability ? "%4lld  %4.2f  " : "%4lld  ", (long long)box->tier, box->mean_tier);
        pad(out, name_text(&b->names, box->name), width, true);
        buf_printf(out, "%5lld  ", (long long)box->n);
        pad(out, str_of(boxes_value(b, box->median).text), VALUE_WIDTH, false);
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
