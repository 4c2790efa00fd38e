/* Exact conversions between decimal text and numbers. None depends on the locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/str.h"

/* An integer that is not known: null in a record. */
#define NONE INT64_MIN
/* Integers up to here survive a double, and so jq and awk. */
#define EXACT_IN_DOUBLE (INT64_C(1) << 53)
/* Room that every format_ function may use. */
enum { NUMBER_SIZE = 48 };

/* The decimal `text` (sign, point and exponent allowed) times 10^scale, digit by digit and rounded half up.
 * NONE when it is no number, or does not fit. */
int64_t parse_scaled(struct str text, int scale);
/* An optional minus and digits, else NONE. */
int64_t parse_int(struct str text);
/* Fills `numbers` with the items between commas, each as parse_int gives it. Blanks around one are fine. */
void parse_ints(struct str text, int_vec *numbers);
/* The digits with which `text` starts, else NONE. */
int64_t parse_leading(struct str text);
/* Digits alone; false for anything else, and past 64 bits. */
MUST_CHECK bool parse_unsigned(struct str text, uint64_t *value);
/* The nearest double; false for what is no finite decimal number. */
MUST_CHECK bool parse_double(struct str text, double *value);

/* Each writes at `to`, with no NUL, and returns the end. */
char *format_unsigned(char *to, uint64_t value);
char *format_int(char *to, int64_t value);
/* value / 10^scale, exactly, with no zeros at the end. */
char *format_scaled(char *to, int64_t value, int scale);
/* Integers below 2^53 exactly, the rest to 15 significant digits; "null" when not finite. */
char *format_double(char *to, double value);

/* The nearest integer, or NONE when it does not fit. */
int64_t round_to_int(double value);
double round_to_places(double value, int places);

/* Text for people, such as "12.3 ms" and "4.10 MB". It is returned by value, so several fit in one printf. */
struct human {
    char text[NUMBER_SIZE];
};
struct human human_time(double nanoseconds);
struct human human_size(double bytes);

#endif
