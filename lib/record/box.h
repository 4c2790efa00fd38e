/* A `tier` record as a box plot needs it, and the axis that such boxes share. */
#ifndef RECORD_BOX_H
#define RECORD_BOX_H

#include "record/record.h"

struct box {
    uint32_t name; /* among the `names` of its boxes, as is their unit */
    int64_t tier, n;
    double min, whisker_low, low, median, high, whisker_high, max, mean_tier;
};

/* All zero is empty. */
struct boxes {
    struct intern names;
    VEC(struct box) all;
    uint32_t unit;
};

/* From one whisker's end to the other's; logarithmic where they lie orders of magnitude apart. */
struct axis {
    double from, to;
    bool logarithmic;
};

/* Adds a `tier` record. Returns -1, and adds nothing, when a field is no number. */
MUST_CHECK int boxes_add(struct boxes *b, struct record *r);
/* There must be a box. */
struct axis boxes_axis(const struct boxes *b);
/* From 0 to 1 for a value on the axis, and beyond for one that is not. */
double axis_place(struct axis axis, double value);
/* A value in the boxes' unit, for people. */
struct human boxes_value(const struct boxes *b, double value);
void boxes_free(struct boxes *b);

#endif
