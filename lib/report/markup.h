/* Users' text in HTML and SVG, and the parts that all charts share. Charts draw in currentColor, and so
 * follow the page. */
#ifndef REPORT_MARKUP_H
#define REPORT_MARKUP_H

#include "record/box.h"

/* Safe between tags and inside quoted attributes. */
void markup_text(struct buf *out, struct str text);
/* The same, cut with an ellipsis to `most` characters. */
void markup_short(struct buf *out, struct str text, size_t most);
/* printf, in which each %s is users' text. It knows %s, %d (for int64_t), %f (to a tenth) and %%. */
void markup(struct buf *out, const char *format, ...);

void svg_open(struct buf *out, double width, double height, const char *title);
/* A label: `anchor` is start, middle or end. Cut text shows whole when the pointer rests on it. */
void svg_label(struct buf *out, double x, double y, const char *anchor, struct str text, size_t most);

enum { MOST_TICKS = 12 };
/* Round values on the axis; returns how many. */
size_t axis_ticks(struct axis axis, double ticks[MOST_TICKS]);

#endif
