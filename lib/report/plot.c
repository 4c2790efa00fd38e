#include "report/plot.h"

#include <math.h>

enum { LEFT = 76, TOP = 26, RIGHT = 30, BOTTOM = 44, USUAL_WIDTH = 630 };

/* A logarithmic axis whose ends lie within this factor has ticks at 2 and 5 too. */
#define NARROW_RATIO 500

static double position_on(const struct plot_axis *axis, double value)
{
    return fmin(fmax(axis_place(axis->range, value), 0), 1);
}

static double width_of(const struct plot *plot)
{
    return plot->width > 0 ? plot->width : USUAL_WIDTH;
}

double plot_x(const struct plot *plot, double value)
{
    return LEFT + width_of(plot) * position_on(&plot->x, value);
}

double plot_y(const struct plot *plot, double value)
{
    return TOP + plot->height * (1 - position_on(&plot->y, value));
}

static size_t ticks_of(struct axis axis, double ticks[MAX_TICKS])
{
    static const double factors[] = {1, 2, 5};
    if (!axis.logarithmic || !(axis.to / axis.from < NARROW_RATIO))
        return axis_ticks(axis, ticks);

    size_t count = 0;
    for (size_t i = 0; i < MAX_TICKS; i++) {
        size_t decade = i / COUNT_OF(factors);
        double tick = factors[i % COUNT_OF(factors)] * pow(10, floor(log10(axis.from)) + (double)decade);
        if (tick >= axis.from && tick <= axis.to)
            ticks[count++] = tick;
    }
    return count;
}

void plot_open(struct buf *out, const struct plot *plot)
{
    double ticks[MAX_TICKS], foot = TOP + plot->height;
    chart_open(out, LEFT + width_of(plot) + RIGHT, foot + BOTTOM, plot->title);

    for (size_t i = 0, count = ticks_of(plot->x.range, ticks); i < count; i++) {
        double x = plot_x(plot, ticks[i]);
        markup(out, "<path class=\"rule\" d=\"M%f %fV%f\"/>", x, (double)TOP, foot);
        markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"middle\">%s</text>\n", x, foot + 16,
               human_value(ticks[i], plot->x.unit).text);
    }

    for (size_t i = 0, count = ticks_of(plot->y.range, ticks); i < count; i++) {
        double y = plot_y(plot, ticks[i]);
        markup(out, "<path class=\"rule\" d=\"M%f %fh%f\"/>", (double)LEFT, y, width_of(plot));
        markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"end\">%s</text>\n", LEFT - 6.0, y + 4,
               human_value(ticks[i], plot->y.unit).text);
    }

    markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"middle\">%s</text>\n", LEFT + width_of(plot) / 2.0,
           foot + 36, plot->x.title);
    markup(out, "<text x=\"4\" y=\"12\">%s</text>\n", plot->y.title);
}
