#include "record/box.h"

#include <math.h>
#include <stdio.h>

#include "record/units.h"

/* Past this ratio of the ends, a linear axis would squeeze the fast variants into one column. */
#define LOGARITHMIC_RATIO 50
/* Below this many ns, human_time would round away the digits that tell variants apart. */
#define SHORTEST_HUMAN_TIME 100
/* A longer unit is a description, and would not fit beside a number. */
enum { LONGEST_UNIT = 11 };

static double real_or(struct record *r, const char *field, double otherwise)
{
    double value = record_real(r, field);
    return isnan(value) ? otherwise : value;
}

int boxes_add(struct boxes *b, struct record *r)
{
    struct box box = {.name = record_name(r, record_field(r, "variant"), &b->names),
                      .tier = record_int_named(r, "tier"),
                      .n = record_int_named(r, "n"),
                      .median = real_or(r, "median", 0),
                      .mean_tier = record_real(r, "mean_tier")};
    box.tier = MAX(box.tier, 0);
    box.n = MAX(box.n, 0);

    /* A missing value falls back on the next one inward. */
    box.low = real_or(r, "q_low", box.median);
    box.high = real_or(r, "q_high", box.median);
    box.whisker_low = fmin(real_or(r, "whisker_low", box.low), box.low);
    box.whisker_high = fmax(real_or(r, "whisker_high", box.high), box.high);
    box.min = real_or(r, "min", box.whisker_low);
    box.max = real_or(r, "max", box.whisker_high);
    if (record_check(r))
        return -1;

    b->unit = record_name(r, record_field(r, "unit"), &b->names);
    vec_push(&b->all, box);
    return 0;
}

struct axis boxes_axis(const struct boxes *b)
{
    struct axis axis = {.from = INFINITY, .to = -INFINITY};
    vec_each (box, &b->all) {
        axis.from = fmin(axis.from, box->whisker_low);
        axis.to = fmax(axis.to, box->whisker_high);
    }
    axis.logarithmic = axis.from > 0 && axis.to / axis.from > LOGARITHMIC_RATIO;

    /* A single value stands in the middle. */
    if (axis.to <= axis.from) {
        double margin = axis.from != 0 ? fabs(axis.from) / 10 : 1;
        axis = (struct axis){.from = axis.from - margin, .to = axis.from + margin};
    }
    return axis;
}

double axis_place(struct axis axis, double value)
{
    double share;
    if (axis.logarithmic)
        share = log(value / axis.from) / log(axis.to / axis.from);
    else
        share = (value - axis.from) / (axis.to - axis.from);

    /* A negative value has no logarithm, and lies before the axis. */
    return isnan(share) ? -1 : share;
}

struct human boxes_value(const struct boxes *b, double value)
{
    static const char *const times[] = {"ns", "us", "ms", "s"};
    struct str unit = name_text(&b->names, b->unit);

    int thousands = str_choose(unit, times, COUNT_OF(times));
    double nanoseconds = value * pow(1000, thousands);
    if (thousands >= 0 && fabs(nanoseconds) >= SHORTEST_HUMAN_TIME)
        return human_time(nanoseconds);

    struct human human = human_value(value, UNIT_PLAIN);
    size_t length = strlen(human.text);
    if (unit.n && unit.n <= LONGEST_UNIT)
        snprintf(human.text + length, sizeof human.text - length, " %s", unit.p);
    return human;
}

void boxes_free(struct boxes *b)
{
    intern_free(&b->names);
    vec_free(&b->all);
}
