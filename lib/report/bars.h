/* Rows of horizontal bars, each with a label before it and a figure after it. They stretch with the window.
 */
#ifndef REPORT_BARS_H
#define REPORT_BARS_H

#include "report/markup.h"

void bars_open(struct buf *out);
void bars_close(struct buf *out);

/* Start a row, write its label, start its track, add its pieces, and end it. */
void bar_begin(struct buf *out, struct jump jump);
void bar_track(struct buf *out);
/* `style` is a class of page.css. `whole` is the time that fills the track. */
void bar_piece(struct buf *out, const char *style, const char *name, double time, double whole);
void bar_end(struct buf *out, double time);
/* In place of bar_end, for a figure that is more than a time: start it, write it, and end the row. */
void bar_figure(struct buf *out);
void bar_close(struct buf *out);

/* A share as the terminal gives it, such as "35%"; one that would be "0%" and is not nothing is "<1%". */
struct human whole_percent(double share);

/* One entry of a colour key. */
void put_swatch(struct buf *out, const char *style, const char *name);

#endif
