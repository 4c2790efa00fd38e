#include "record/box.h"

#include <math.h>
#include <stdio.h>

#include "record/units.h"

static double real_or(struct record *r, const char *field, double otherwise)
{
    double value = record_real(r, field);
    return isnan(value) ? otherwise : value;
}

int boxes_add(struct boxes *b, struct record *r)
{
    struct box box = {record_name(r, record_get(r, F_variant), &b->names), record_int_named(r, "tier"),
                      record_int_named(r, "n"), .median = real_or(r, "median", 0),
                      .mean_tier = record_real(r, "mean_tier")};
    box.low = real_or(r, "q_low", box.median);
    box.high = real_or(r, "q_high", box.median);
    box.whisker_low = fmin(real_or(r, "whisker_low", box.low), box.low);
    box.whisker_high = fmax(real_or(r, "whisker_high", box.high), box.high);
    box.min = real_or(r, "min", box.whisker_low);
    box.max = real_or(r, "max", box.whisker_high);
    box.tier = MOST(box.tier, 0);
    box.n = MOST(box.n, 0);
    if (record_check(r))
        return -1;
    b->unit = record_name(r, record_get(r, F_unit), &b->names);
    vec_push(&b->all, box);
    return 0;
}

struct axis boxes_axis(const struct boxes *b)
{
    struct axis axis = {INFINITY, -INFINITY, false};
    vec_each (box, &b->all) {
        axis.from = fmin(axis.from, box->whisker_low);
        axis.to = fmax(axis.to, box->whisker_high);
    }
    axis.logarithmic = axis.from > 0 && axis.to / axis.from > 50;
    if (axis.to <= axis.from) {
        double margin = axis.from != 0 ? fabs(axis.from) / 10 : 1;
        axis = (struct axis){axis.from - margin, axis.from + margin, false};
    }
    return axis;
}

double axis_place(struct axis axis, double value)
{
    double place = axis.logarithmic ? log(value / axis.from) / log(axis.to / axis.from)
                                    : (value - axis.from) / (axis.to - axis.from);
    return isnan(place) ? -1 : place;
}

struct human boxes_value(const struct boxes *b, double value)
{
    static const char *const times[] = {"ns", "us", "ms", "s"};
    struct str unit = name_text(&b->names, b->unit);
    int time = str_choose(unit, times, COUNT_OF(times));
    if (time >= 0 && fabs(value * pow(1000, time)) >= 100)
        return human_time(value * pow(1000, time));
    struct human human = human_value(value, UNIT_PLAIN);
    size_t length = strlen(human.text);
    if (unit.n && unit.n < 12)
        snprintf(human.text + length, sizeof human.text - length, " %s", unit.p);
    return human;
}

void boxes_free(struct boxes *b)
{
    intern_free(&b->names);
    vec_free(&b->all);
}
