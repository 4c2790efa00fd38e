/* ISO 8601 dates. */
#ifndef BASE_DATE_H
#define BASE_DATE_H

#include "base/number.h"

/* "2024-02-29", with or without "T12:30:05.25" (or a space for the T) and "Z", "UTC" or "+01:00", as
 * nanoseconds since 1970. UTC unless it says otherwise. NONE for anything else. */
int64_t parse_date(struct str text);

#endif
