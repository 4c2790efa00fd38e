#include "record/units.h"

#include <math.h>
#include <stdio.h>

#define NS_PER_MS 1e6
#define BYTES_PER_MB 1e6
/* Between these, "%g" would drop digits of a whole number, such as a timestamp. */
#define LONG_NUMBER_MIN 1e6
#define LONG_NUMBER_MAX 1e18

/* As the schemas spell them. */
static const char *const unit_names[] = {
    [UNIT_PLAIN] = "", [UNIT_NS] = "ns",         [UNIT_MS] = "ms",       [UNIT_BYTES] = "B",
    [UNIT_MB] = "MB",  [UNIT_GB_PER_S] = "GB/s", [UNIT_SHARE] = "share",
};

const char *fields_of(struct str type)
{
    for (size_t i = 0; i < type_count; i++)
        if (str_is(type, type_fields[i].type))
            return type_fields[i].fields;
    return NULL;
}

const char *unit_name(enum unit unit)
{
    return unit_names[unit];
}

static enum unit unit_named(const char *name)
{
    for (size_t unit = 0; unit < COUNT_OF(unit_names); unit++)
        if (!strcmp(name, unit_names[unit]))
            return (enum unit)unit;
    return UNIT_PLAIN;
}

struct wanted {
    struct str type, field;
};

static int compare_with_entry(const void *key, const void *item)
{
    const struct wanted *wanted = key;
    const struct field_unit *entry = item;

    int order = str_compare(wanted->type, str_of(entry->type));
    return order ? order : str_compare(wanted->field, str_of(entry->field));
}

enum unit unit_of(struct str type, struct str field)
{
    struct wanted wanted = {type, field};
    const struct field_unit *entry =
        bsearch(&wanted, field_units, field_unit_count, sizeof *entry, compare_with_entry);
    return entry ? unit_named(entry->unit) : UNIT_PLAIN;
}

struct human human_value(double value, enum unit unit)
{
    struct human human = {0};

    switch (unit) {
    case UNIT_NS:
        return human_time(value);
    case UNIT_MS:
        return human_time(value * NS_PER_MS);
    case UNIT_BYTES:
        return human_size(value);
    case UNIT_MB:
        return human_size(value * BYTES_PER_MB);
    case UNIT_GB_PER_S:
        snprintf(human.text, sizeof human.text, "%.2f GB/s", value);
        break;
    case UNIT_SHARE:
        snprintf(human.text, sizeof human.text, "%.1f%%", value * 100);
        break;
    case UNIT_PLAIN:
        if (fabs(value) >= LONG_NUMBER_MIN && fabs(value) < LONG_NUMBER_MAX)
            snprintf(human.text, sizeof human.text, "%.0f", value);
        else
            snprintf(human.text, sizeof human.text, "%.6g", value);
        break;
    }
    return human;
}
