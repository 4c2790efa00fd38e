#include "base/date.h"

#include <time.h>

/* Takes one of these characters off the front, if it is there. */
static bool take(struct str *text, const char *any)
{
    bool there = text->n && text->p[0] && strchr(any, text->p[0]);
    *text = str_after(*text, there);
    return there;
}

/* Takes up to `most` digits; -1 when there is none, or their value is over `limit`. */
static int take_number(struct str *text, size_t most, int limit)
{
    int value = -1;
    for (; most-- && text->n && is_digit(text->p[0]); *text = str_after(*text, 1))
        value = MOST(value, 0) * 10 + text->p[0] - '0';
    return value > limit ? -1 : value;
}

/* In seconds east of UTC, or NONE. */
static int64_t parse_zone(struct str text)
{
    text = str_trim(text);
    text = str_starts(text, "UTC") || str_starts(text, "GMT") ? str_after(text, 3) : text;
    if (!text.n || str_is(text, "Z") || str_is(text, "z"))
        return 0;
    int sign = text.p[0] == '-' ? -1 : 1, hours = take(&text, "+-") ? take_number(&text, 2, 23) : -1;
    int minutes = take(&text, ":") || text.n ? take_number(&text, 2, 59) : 0;
    return hours < 0 || minutes < 0 || text.n ? NONE : sign * (hours * 3600 + minutes * 60);
}

/* The time of day in nanoseconds, or NONE. */
static int64_t take_time(struct str *text)
{
    char fraction[16] = "0.";
    size_t n = 2;
    int hours = take_number(text, 2, 24),
        minutes = take(text, ":") || text->n ? take_number(text, 2, 59) : -1;
    int seconds = take(text, ":") || (text->n && is_digit(text->p[0])) ? take_number(text, 2, 60) : 0;
    for (bool point = take(text, ".,"); point && text->n && is_digit(text->p[0]); *text = str_after(*text, 1))
        if (n < sizeof fraction)
            fraction[n++] = text->p[0];
    return hours < 0 || minutes < 0 || seconds < 0
               ? NONE
               : (hours * 3600 + minutes * 60 + seconds) * INT64_C(1000000000) +
                     parse_scaled((struct str){fraction, n}, 9);
}

int64_t parse_date(struct str text)
{
    int year = take_number(&text, 4, 2261);
    take(&text, "-/");
    int month = take_number(&text, 2, 12);
    take(&text, "-/");
    int day = take_number(&text, 2, 31);
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    int64_t midnight = timegm(&date), time = take(&text, "Tt ") ? take_time(&text) : 0,
            zone = parse_zone(text);
    /* timegm moves a day that the month lacks into the next. */
    if (year < 1678 || month < 1 || date.tm_mday != day || time == NONE || zone == NONE)
        return NONE;
    return (midnight - zone) * 1000000000 + time;
}
