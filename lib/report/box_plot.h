/* Box plots grouped by tier, as SVG. Of many variants it shows the best, the worst and the marked ones, and
 * counts the rest. */
#ifndef REPORT_BOX_PLOT_H
#define REPORT_BOX_PLOT_H

#include "report/markup.h"

/* What a chart does with a box, wherever it stands. */
enum box_mark { BOX_PLAIN, BOX_SHOWN, BOX_NAMED };

/* `marks` has one for each box, or is NULL. `alone` is for a file of its own, which brings its own
 * background. */
void box_plot(struct buf *out, const struct boxes *boxes, size_t at_each_end, const enum box_mark *marks,
              bool alone);

#endif
