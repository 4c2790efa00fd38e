/* The frame of a chart with two axes. */
#ifndef REPORT_PLOT_H
#define REPORT_PLOT_H

#include "record/units.h"
#include "report/markup.h"

struct plot_axis {
    struct axis range;
    const char *title;
    enum unit unit;
};

struct plot {
    const char *title;
    struct plot_axis x, y;
    double height,
        width; /* of the area inside the axes; with a width of 0, the chart fits a window of 800 pixels */
};

/* Starts the chart, and draws its axes. End it with chart_close. */
void plot_open(struct buf *out, const struct plot *plot);

/* Where a value lies. One beyond the axis lies at its end. */
double plot_x(const struct plot *plot, double value);
double plot_y(const struct plot *plot, double value);

#endif
