#include "base/date.h"

#include <time.h>

#define SECOND INT64_C(1000000000)

enum {
    /* The years whose nanoseconds since 1970 fit 64 bits. */
    FIRST_YEAR = 1678,
    LAST_YEAR = 2261,
    /* "0." and more digits than rounding to a nanosecond needs. */
    FRACTION_SIZE = 16,
};

/* Takes one of these characters off the front, if it is there. */
static bool take(struct str *text, const char *any)
{
    if (!text->n || !text->p[0] || !strchr(any, text->p[0]))
        return false;

    *text = str_after(*text, 1);
    return true;
}

static bool starts_with_digit(struct str text)
{
    return text.n && is_digit(text.p[0]);
}

/* Takes up to `most` digits. False when there is none, or their value is over `limit`. */
static bool take_number(struct str *text, size_t most, int limit, int *value)
{
    size_t count = 0;

    for (*value = 0; count < most && starts_with_digit(*text); count++) {
        *value = *value * 10 + text->p[0] - '0';
        *text = str_after(*text, 1);
    }
    return count && *value <= limit;
}

/* In seconds east of UTC, or NONE. */
static int64_t parse_zone(struct str text)
{
    text = str_trim(text);
    if (str_starts(text, "UTC") || str_starts(text, "GMT"))
        text = str_after(text, strlen("UTC"));
    if (!text.n || str_is(text, "Z") || str_is(text, "z"))
        return 0;

    int sign = text.p[0] == '-' ? -1 : 1;
    int hours, minutes = 0;
    if (!take(&text, "+-") || !take_number(&text, 2, 23, &hours))
        return NONE;

    bool has_minutes = take(&text, ":") || text.n;
    if ((has_minutes && !take_number(&text, 2, 59, &minutes)) || text.n)
        return NONE;
    return sign * (hours * 3600 + minutes * 60);
}

/* The digits after a decimal mark, in nanoseconds. */
static int64_t take_fraction(struct str *text)
{
    char fraction[FRACTION_SIZE] = "0.";
    size_t length = strlen(fraction);

    for (; starts_with_digit(*text); *text = str_after(*text, 1))
        if (length < sizeof fraction)
            fraction[length++] = text->p[0];
    return parse_scaled((struct str){fraction, length}, 9);
}

/* The time of day in nanoseconds, or NONE. A day may end at 24:00, and a minute have a leap second. */
static int64_t take_time(struct str *text)
{
    int hours, minutes, seconds = 0;
    if (!take_number(text, 2, 24, &hours))
        return NONE;
    take(text, ":");
    if (!take_number(text, 2, 59, &minutes))
        return NONE;

    bool has_seconds = take(text, ":") || starts_with_digit(*text);
    if (has_seconds && !take_number(text, 2, 60, &seconds))
        return NONE;

    int64_t time = (hours * 3600 + minutes * 60 + seconds) * SECOND;
    if (take(text, ".,"))
        time += take_fraction(text);
    return time;
}

/* The day's first second since 1970, or NONE. */
static int64_t take_day(struct str *text)
{
    int year, month, day;
    if (!take_number(text, 4, LAST_YEAR, &year) || year < FIRST_YEAR)
        return NONE;
    take(text, "-/");
    if (!take_number(text, 2, 12, &month) || month < 1)
        return NONE;
    take(text, "-/");
    if (!take_number(text, 2, 31, &day))
        return NONE;

    /* timegm moves a day that the month lacks into the next. */
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    int64_t midnight = timegm(&date);
    return date.tm_mday == day ? midnight : NONE;
}

int64_t parse_date(struct str text)
{
    int64_t midnight = take_day(&text);
    int64_t time = take(&text, "Tt ") ? take_time(&text) : 0;
    int64_t zone = parse_zone(text);

    if (midnight == NONE || time == NONE || zone == NONE)
        return NONE;
    return (midnight - zone) * SECOND + time;
}
