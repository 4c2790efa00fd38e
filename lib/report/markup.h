/* Users' text in HTML and SVG, and the parts that all charts share. Charts draw in currentColor, and so
 * follow the page. */
#ifndef REPORT_MARKUP_H
#define REPORT_MARKUP_H

#include "record/box.h"

/* No name is shown longer than this, in characters. */
enum { LONGEST_NAME = 1000 };

/* Safe between tags and inside quoted attributes. */
void markup_text(struct buf *out, struct str text);
/* The same, cut with an ellipsis to `max` characters. */
void markup_short(struct buf *out, struct str text, size_t max);

/* A printf that keeps users' text as text. It knows:
 *   %s  a C string          %S  a struct str, cut to LONGEST_NAME
 *   %d  an int64_t          %f  a double, to a tenth
 *   %t  a double of nanoseconds, as people write it
 *   %%  itself */
void markup(struct buf *out, const char *format, ...);

/* The text of a record's field; empty for null. It holds as record_text does. */
struct str field_text(struct record *r, const char *field);

/* An `svg` element that keeps its size. On the page, chart_open is the one to call. */
void svg_open(struct buf *out, double width, double height, const char *title);
/* In a narrow window a chart scrolls, so that its text stays legible. */
void chart_open(struct buf *out, double width, double height, const char *title);
void chart_close(struct buf *out);
/* A label: `anchor` is start, middle or end. Cut text shows whole when the pointer rests on it. */
void svg_label(struct buf *out, double x, double y, const char *anchor, struct str text, size_t max);

enum { MAX_TICKS = 12 };
/* Round values on the axis; returns how many. */
size_t axis_ticks(struct axis axis, double ticks[MAX_TICKS]);

/* Where a click takes the timeline; report/links.h makes them. What is NONE is left as it is. */
struct jump {
    int64_t rank, step;
    int64_t ts, dur; /* on the rank's own clock */
    uint32_t name;   /* of the span with that time, among the page's texts; 0 for the time alone */
    uint32_t stream; /* likewise, of work on a device; a send and a receive can differ in nothing else */
};

#define NO_JUMP ((struct jump){.rank = NONE, .step = NONE, .ts = NONE, .dur = NONE})

static inline bool is_link(struct jump jump)
{
    return jump.rank != NONE || jump.step != NONE;
}

/* The attributes, each after a space, that make an element do so. */
void put_jump(struct buf *out, struct jump jump);

#endif
