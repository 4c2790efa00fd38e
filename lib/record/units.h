/* What the schemas declare: the fields of each record type, and with "x-unit" their units. */
#ifndef RECORD_UNITS_H
#define RECORD_UNITS_H

#include "record/record.h"

/* The units that are scaled or spelled out when shown. Any other, such as ticks, is UNIT_PLAIN. */
enum unit { UNIT_PLAIN, UNIT_NS, UNIT_MS, UNIT_BYTES, UNIT_MB, UNIT_GB_PER_S, UNIT_SHARE };

struct type_fields {
    const char *type, *fields;
};

/* Made from schemas/ by units.jq. */
extern const struct type_fields type_fields[];
extern const size_t type_count;

/* The type's fields but for `type`, with commas between them. NULL if it has no schema. */
const char *fields_of(struct str type);

struct field_unit {
    const char *type, *field, *unit;
};

/* Made from schemas/ by units.jq. Sorted by type, then field. */
extern const struct field_unit field_units[];
extern const size_t field_unit_count;

/* UNIT_PLAIN for a type or a field that no schema has. */
enum unit unit_of(struct str type, struct str field);

/* As the schemas spell it. */
const char *unit_name(enum unit unit);

/* The value as a person would write it, such as "1.25 ms" for 1250000 ns. */
struct human human_value(double value, enum unit unit);

#endif
