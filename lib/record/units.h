/* The units of the records' fields, for showing values to people. */
#ifndef RECORD_UNITS_H
#define RECORD_UNITS_H

#include "record/record.h"

enum unit { UNIT_PLAIN, UNIT_NS, UNIT_MS, UNIT_BYTES, UNIT_MB, UNIT_GB_PER_S, UNIT_SHARE };

enum unit unit_of(struct str type, struct str field);
struct human human_value(double value, enum unit unit);

#endif
