/* Box plots grouped by tier, as SVG. Of many variants it shows the best and the worst `at_each_end`, and
 * counts the rest.
 */
#ifndef REPORT_BOX_PLOT_H
#define REPORT_BOX_PLOT_H

#include "report/markup.h"

/* `alone` is for a file of its own, which brings its own background. */
void box_plot(struct buf *out, const struct boxes *boxes, size_t at_each_end, bool alone);

#endif
