#include "base/number.h"

#include <math.h>
#include <stdio.h>

static const uint64_t tens[20] = {1U,
                                  10U,
                                  100U,
                                  1000U,
                                  10000U,
                                  100000U,
                                  1000000U,
                                  10000000U,
                                  100000000U,
                                  1000000000U,
                                  10000000000U,
                                  100000000000U,
                                  1000000000000U,
                                  10000000000000U,
                                  100000000000000U,
                                  1000000000000000U,
                                  10000000000000000U,
                                  100000000000000000U,
                                  1000000000000000000U,
                                  10000000000000000000U};

/* digits * 10^exponent, where `digits` holds the first 19 significant ones. */
struct decimal {
    uint64_t digits;
    int64_t exponent;
    int next_digit; /* the first that did not fit, or -1 */
    bool negative;
};

/* Converts eight ASCII digits at once, if they all are digits. */
HOT_INLINE bool eight_digits(const char *p, uint64_t *value)
{
    uint64_t word;
    memcpy(&word, p, 8);
    word ^= 0x3030303030303030U;
    if ((word | (word + 0x0606060606060606U)) & 0xf0f0f0f0f0f0f0f0U)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    *value = (word * 10000 + (word >> 32)) & 0xffffffffU;
    return true;
}

HOT_INLINE const char *take_digits(struct decimal *d, const char *p, const char *end, bool fraction)
{
    for (uint64_t eight; end - p >= 8 && d->digits < tens[11] && eight_digits(p, &eight); p += 8) {
        d->digits = d->digits * tens[8] + eight;
        d->exponent -= fraction ? 8 : 0;
    }
    for (; p < end && is_digit(*p); p++) {
        if (d->digits < tens[18]) {
            d->digits = d->digits * 10 + (uint64_t)(*p - '0');
            d->exponent -= fraction;
        } else {
            d->next_digit = d->next_digit < 0 ? *p - '0' : d->next_digit;
            d->exponent += !fraction;
        }
    }
    return p;
}

static bool take_exponent(struct decimal *d, struct str text)
{
    if ((text.p[0] | 0x20) != 'e' || text.n < 2)
        return false;
    bool negative = text.p[1] == '-';
    uint64_t exponent;
    if (!parse_unsigned(str_after(text, negative || text.p[1] == '+' ? 2 : 1), &exponent))
        return false;
    d->exponent += (negative ? -1 : 1) * (int64_t)LEAST(exponent, tens[9]);
    return true;
}

HOT_INLINE bool parse_decimal(struct str text, struct decimal *d)
{
    if (!text.n)
        return false;
    const char *end = text.p + text.n;
    *d = (struct decimal){.next_digit = -1, .negative = *text.p == '-'};
    const char *first = text.p + (d->negative || *text.p == '+');
    const char *p = take_digits(d, first, end, false);
    bool point = p < end && *p == '.';
    if (point)
        p = take_digits(d, p + 1, end, true);
    return p - first > point && (p == end || take_exponent(d, str_between(p, end)));
}

int64_t parse_scaled(struct str text, int scale)
{
    struct decimal d;
    if (!parse_decimal(text, &d))
        return NONE;
    int64_t shift = d.exponent + scale;
    uint64_t value;
    if (!d.digits || shift < -19)
        return 0;
    if (shift < 0) {
        uint64_t rest = d.digits % tens[-shift], half = tens[-shift] / 2;
        /* Up is towards the larger number, also below zero. */
        value =
            d.digits / tens[-shift] + (rest > half || (rest == half && (!d.negative || d.next_digit > 0)));
    } else if (shift > 19 || __builtin_mul_overflow(d.digits, tens[shift], &value)) {
        return NONE;
    } else {
        value += d.next_digit >= 5;
    }
    return value > INT64_MAX ? NONE : d.negative ? -(int64_t)value : (int64_t)value;
}

bool parse_unsigned(struct str text, uint64_t *value)
{
    uint64_t sum = 0, eight;
    size_t i = 0;
    for (; i < 16 && i + 8 <= text.n && eight_digits(text.p + i, &eight); i += 8)
        sum = sum * tens[8] + eight;
    for (; i < text.n; i++)
        if (!is_digit(text.p[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, text.p[i] - '0', &sum))
            return false;
    *value = sum;
    return text.n > 0;
}

int64_t parse_int(struct str text)
{
    bool negative = text.n && text.p[0] == '-';
    uint64_t value;
    if (!parse_unsigned(negative ? str_after(text, 1) : text, &value) || value > INT64_MAX)
        return NONE;
    return negative ? -(int64_t)value : (int64_t)value;
}

int64_t parse_leading(struct str text)
{
    size_t n = 0;
    while (n < text.n && is_digit(text.p[n]))
        n++;
    return parse_int((struct str){text.p, n});
}

/* The usual case in one loop: up to 15 digits, with at most a point among them. */
HOT_INLINE bool parse_short_decimal(struct str text, struct decimal *d)
{
    size_t point = 0;
    *d = (struct decimal){0};
    for (size_t i = 0; i < text.n; i++) {
        if (is_digit(text.p[i]))
            d->digits = d->digits * 10 + (uint64_t)(text.p[i] - '0');
        else if (text.p[i] == '.' && i && !point)
            point = i + 1;
        else
            return false;
    }
    d->exponent = point ? (int64_t)point - (int64_t)text.n : 0;
    return text.n && text.n < 16;
}

bool parse_double(struct str text, double *value)
{
    struct decimal d;
    if (!parse_short_decimal(text, &d) && !parse_decimal(text, &d))
        return false;
    if (d.digits <= (uint64_t)EXACT_IN_DOUBLE && d.exponent >= -19 && d.exponent <= 19) {
        /* Both operands are exact, so the one operation rounds correctly. */
        double digits = (double)(d.negative ? -(int64_t)d.digits : (int64_t)d.digits);
        *value = d.exponent < 0 ? digits / (double)tens[-d.exponent] : digits * (double)tens[d.exponent];
        return true;
    }
    char *copy = str_copy(text);
    *value = strtod(copy, NULL);
    free(copy);
    return isfinite(*value);
}

/* The eight digits of a value below 10^8, the first in the lowest byte, not yet ASCII. */
HOT_INLINE uint64_t spread_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | (value % 10000) << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t twos = high | (fours - high * 100) << 16;
    high = (twos * 103 >> 10) & 0x000f000f000f000fU;
    return high | (twos - high * 10) << 8;
}

HOT_INLINE char *put_digits(char *to, uint64_t value, bool padded)
{
    uint64_t digits = spread_digits(value);
    int zeros = padded ? 0 : __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    digits = (digits | 0x3030303030303030U) >> (zeros * 8);
    memcpy(to, &digits, 8);
    return to + 8 - zeros;
}

char *format_unsigned(char *to, uint64_t value)
{
    if (value < 10) {
        *to = (char)('0' + value);
        return to + 1;
    }
    if (value < tens[8])
        return put_digits(to, value, false);
    if (value < tens[16])
        to = put_digits(to, value / tens[8], false);
    else
        to = put_digits(put_digits(to, value / tens[16], false), value / tens[8] % tens[8], true);
    return put_digits(to, value % tens[8], true);
}

char *format_int(char *to, int64_t value)
{
    *to = '-';
    return value < 0 ? format_unsigned(to + 1, -(uint64_t)value) : format_unsigned(to, (uint64_t)value);
}

HOT_INLINE char *scaled(char *to, int64_t value, int scale)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    *to = '-';
    to = format_unsigned(to + (value < 0), size / tens[scale]);
    if (size % tens[scale] == 0)
        return to;
    /* A leading 1 keeps the fraction's zeros, and then gives way to the point. */
    char *end = format_unsigned(to, tens[scale] + size % tens[scale]);
    *to = '.';
    while (end[-1] == '0')
        end--;
    return end;
}

char *format_scaled(char *to, int64_t value, int scale)
{
    return scaled(to, value, scale);
}

char *format_double(char *to, double value)
{
    double size = fabs(value);
    if (!isfinite(value))
        return mempcpy(to, "null", 4);
    if (size <= (double)EXACT_IN_DOUBLE && value == (double)(int64_t)value)
        return format_int(to, (int64_t)value);
    if (size < 1e-4 || size >= 1e15)
        return to + snprintf(to, NUMBER_SIZE, "%.15g", value);
    /* Most measurements have few decimals, and division by a constant is cheap. */
    int64_t millionths = size < 1e9 ? llrint(size * 1e6) : 0;
    if ((double)millionths / 1e6 == size)
        return scaled(to, value < 0 ? -millionths : millionths, 6);
    int scale = 18;
    while (size * (double)tens[scale] >= 1e15)
        scale--;
    return format_scaled(to, llround(value * (double)tens[scale]), scale);
}

int64_t round_to_int(double value)
{
    return fabs(value) < 9e18 ? llround(value) : NONE;
}

double round_to_places(double value, int places)
{
    return round(value * (double)tens[places]) / (double)tens[places];
}

static struct human in_units(double value, const char *const units[4])
{
    struct human human;
    int unit = 0;
    for (; unit < 3 && fabs(value) >= 999.5; unit++)
        value /= 1000;
    int places = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    snprintf(human.text, sizeof human.text, "%.*f %s", places, value, units[unit]);
    return human;
}

struct human human_time(double nanoseconds)
{
    return in_units(nanoseconds, (const char *const[]){"ns", "µs", "ms", "s"});
}

struct human human_size(double bytes)
{
    return in_units(bytes, (const char *const[]){"B", "kB", "MB", "GB"});
}
