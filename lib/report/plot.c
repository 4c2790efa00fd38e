#include "report/plot.h"

#include <math.h>

enum { LEFT = 76, TOP = 26, RIGHT = 40, BOTTOM = 44, WIDTH = 780 };

static double position_on(const struct plot_axis *axis, double value)
{
    return fmin(fmax(axis_place(axis->range, value), 0), 1);
}

double plot_x(const struct plot *plot, double value)
{
    return LEFT + WIDTH * position_on(&plot->x, value);
}

double plot_y(const struct plot *plot, double value)
{
    return TOP + plot->height * (1 - position_on(&plot->y, value));
}

void plot_open(struct buf *out, const struct plot *plot)
{
    double ticks[MAX_TICKS], foot = TOP + plot->height;
    chart_open(out, LEFT + WIDTH + RIGHT, foot + BOTTOM, plot->title);

    for (size_t i = 0, count = axis_ticks(plot->x.range, ticks); i < count; i++) {
        double x = plot_x(plot, ticks[i]);
        markup(out, "<path class=\"rule\" d=\"M%f %fV%f\"/>", x, (double)TOP, foot);
        markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"middle\">%s</text>\n", x, foot + 16,
               human_value(ticks[i], plot->x.unit).text);
    }

    for (size_t i = 0, count = axis_ticks(plot->y.range, ticks); i < count; i++) {
        double y = plot_y(plot, ticks[i]);
        markup(out, "<path class=\"rule\" d=\"M%f %fh%f\"/>", (double)LEFT, y, (double)WIDTH);
        markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"end\">%s</text>\n", LEFT - 6.0, y + 4,
               human_value(ticks[i], plot->y.unit).text);
    }

    markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"middle\">%s</text>\n", LEFT + WIDTH / 2.0, foot + 36,
           plot->x.title);
    markup(out, "<text x=\"4\" y=\"12\">%s</text>\n", plot->y.title);
}
