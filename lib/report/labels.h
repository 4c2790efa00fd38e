/* Labels in a plot, placed so that they cover neither each other nor the points that have one. */
#ifndef REPORT_LABELS_H
#define REPORT_LABELS_H

#include "report/plot.h"

/* In pixels. */
struct area {
    double left, top, right, bottom;
};

struct labels {
    struct area frame;
    VEC(struct area) taken;
};

struct label_spot {
    double x, y, radius; /* of the point */
    const char *style;   /* a class of the page's style */
    struct str text;
    bool is_required; /* else it is left out where there is no room nearby */
};

struct labels labels_in(const struct plot *plot);
void labels_free(struct labels *labels);

/* Keeps later labels out of this area. */
void labels_avoid(struct labels *labels, struct area area);
/* Draws it near its point, with a line to it if it has a radius. Returns whether it did. */
bool labels_put(struct labels *labels, struct buf *out, struct label_spot spot);

#endif
