#include "base/number.h"

#include <math.h>
#include <stdio.h>

#include "base/digits.h"

enum {
    /* Every number of this many digits fits 64 bits, and a double. */
    WORD_DIGITS = 19,
    DOUBLE_DIGITS = 15,
};

static const uint64_t tens[WORD_DIGITS + 1] = {1U,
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
    bool overflowed; /* more digits followed, */
    int next_digit;  /* of which this is the first */
    bool negative;
};

HOT_INLINE bool eight_digits(const char *p, uint64_t *value)
{
    return join_digits(load_digits(p, 8), value);
}

/* Takes up to WORD_DIGITS digits, which cannot overflow. Two loads that may overlap cover most lengths
 * without a loop; a shift fills up with leading zeros. */
HOT_INLINE bool parse_word(struct str text, uint64_t *value)
{
    const char *end = text.p + text.n;
    uint64_t high = 0, low;

    if (text.n > 8 && text.n <= 16) {
        if (!join_digits(load_digits(text.p, 8) << 8 * (16 - text.n), &high) || !eight_digits(end - 8, &low))
            return false;
        *value = high * tens[8] + low;
        return true;
    }
    if (text.n >= 4 && text.n <= 8)
        return join_digits(load_digits(text.p, 4) << 8 * (8 - text.n) | load_digits(end - 4, 4) << 32, value);

    const char *p = text.p;
    for (; end - p >= 8 && eight_digits(p, &low); p += 8)
        high = high * tens[8] + low;
    for (; p < end && is_digit(*p); p++)
        high = high * 10 + (uint64_t)(*p - '0');

    if (p < end || !text.n)
        return false;
    *value = high;
    return true;
}

/* `fraction` says that they stand after the point. Returns the end of the digits. */
HOT_INLINE const char *take_digits(struct decimal *d, const char *p, const char *end, bool fraction)
{
    uint64_t eight;
    for (; end - p >= 8 && d->digits < tens[WORD_DIGITS - 8] && eight_digits(p, &eight); p += 8) {
        d->digits = d->digits * tens[8] + eight;
        if (fraction)
            d->exponent -= 8;
    }

    for (; p < end && is_digit(*p) && d->digits < tens[WORD_DIGITS - 1]; p++) {
        d->digits = d->digits * 10 + (uint64_t)(*p - '0');
        if (fraction)
            d->exponent--;
    }

    for (; p < end && is_digit(*p); p++) {
        if (!d->overflowed)
            d->next_digit = *p - '0';
        d->overflowed = true;
        if (!fraction)
            d->exponent++;
    }
    return p;
}

static bool take_exponent(struct decimal *d, struct str text)
{
    if (text.n < 2 || (text.p[0] != 'e' && text.p[0] != 'E'))
        return false;

    bool negative = text.p[1] == '-';
    bool has_sign = negative || text.p[1] == '+';
    uint64_t size;
    if (!parse_unsigned(str_after(text, has_sign ? 2 : 1), &size))
        return false;

    /* Any exponent past this one gives the same result, and could overflow the sum. */
    int64_t exponent = (int64_t)MIN(size, tens[9]);
    d->exponent += negative ? -exponent : exponent;
    return true;
}

HOT_INLINE bool parse_decimal(struct str text, struct decimal *d)
{
    if (!text.n)
        return false;

    const char *first = text.p, *end = text.p + text.n;
    *d = (struct decimal){.negative = *first == '-'};
    if (*first == '-' || *first == '+')
        first++;

    const char *p = take_digits(d, first, end, false);
    bool has_digits = p > first;
    if (p < end && *p == '.') {
        const char *fraction = p + 1;
        p = take_digits(d, fraction, end, true);
        has_digits |= p > fraction;
    }

    return has_digits && (p == end || take_exponent(d, str_between(p, end)));
}

/* Drops this many digits, and rounds half up. Up is towards the larger number, also below zero. */
HOT_INLINE uint64_t drop_digits(const struct decimal *d, int64_t count)
{
    uint64_t kept = d->digits / tens[count], rest = d->digits % tens[count];
    uint64_t half = tens[count] / 2;

    bool over_half = rest > half || (rest == half && d->next_digit > 0);
    if (over_half || (rest == half && !d->negative))
        kept++;
    return kept;
}

static int64_t parse_any_scaled(struct str text, int scale)
{
    struct decimal d;
    if (!parse_decimal(text, &d))
        return NONE;

    int64_t shift = d.exponent + scale;
    if (!d.digits || shift < -WORD_DIGITS)
        return 0;

    uint64_t size;
    if (shift < 0)
        size = drop_digits(&d, -shift);
    else if (shift > WORD_DIGITS || __builtin_mul_overflow(d.digits, tens[shift], &size))
        return NONE;
    else if (d.next_digit >= 5)
        size++;

    if (size > INT64_MAX)
        return NONE;
    return d.negative ? -(int64_t)size : (int64_t)size;
}

/* Nearly all numbers are whole, or microseconds with up to three decimals. */
int64_t parse_scaled(struct str text, int scale)
{
    enum { MAX_DECIMALS = 3, MAX_WHOLE_DIGITS = WORD_DIGITS - MAX_DECIMALS };
    struct str whole = text;
    uint64_t units, fraction = 0;
    bool usual = scale == 0 || scale == MAX_DECIMALS;

    for (size_t decimals = MAX_DECIMALS; scale == MAX_DECIMALS && decimals; decimals--) {
        if (text.n > decimals && text.p[text.n - decimals - 1] == '.') {
            whole.n -= decimals + 1;
            usual = parse_word((struct str){text.p + whole.n + 1, decimals}, &fraction);
            fraction *= tens[MAX_DECIMALS - decimals];
            break;
        }
    }
    if (!usual || whole.n > MAX_WHOLE_DIGITS || !parse_word(whole, &units))
        return parse_any_scaled(text, scale);

    uint64_t size = units * tens[scale] + fraction;
    return size > INT64_MAX ? NONE : (int64_t)size;
}

static bool parse_long_unsigned(struct str text, uint64_t *value)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < text.n; i++)
        if (!is_digit(text.p[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, text.p[i] - '0', &sum))
            return false;

    *value = sum;
    return true;
}

bool parse_unsigned(struct str text, uint64_t *value)
{
    /* Most ranks, ids and tags are one digit. */
    if (text.n == 1 && is_digit(text.p[0])) {
        *value = (uint64_t)(text.p[0] - '0');
        return true;
    }

    if (unlikely(text.n > WORD_DIGITS))
        return parse_long_unsigned(text, value);
    return parse_word(text, value);
}

int64_t parse_int(struct str text)
{
    bool negative = text.n && text.p[0] == '-';
    if (negative)
        text = str_after(text, 1);

    uint64_t value;
    if (!parse_unsigned(text, &value) || value > INT64_MAX)
        return NONE;
    return negative ? -(int64_t)value : (int64_t)value;
}

void parse_ints(struct str text, int_vec *numbers)
{
    numbers->n = 0;
    for (size_t start = 0, end = 0; end <= text.n; end++) {
        if (end == text.n || text.p[end] == ',') {
            vec_push(numbers, parse_int(str_trim((struct str){text.p + start, end - start})));
            start = end + 1;
        }
    }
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
    size_t after_point = 0; /* the place of the fraction, which is never the first */
    *d = (struct decimal){0};

    for (size_t i = 0; i < text.n; i++) {
        if (is_digit(text.p[i]))
            d->digits = d->digits * 10 + (uint64_t)(text.p[i] - '0');
        else if (text.p[i] == '.' && i && !after_point)
            after_point = i + 1;
        else
            return false;
    }

    if (after_point)
        d->exponent = (int64_t)after_point - (int64_t)text.n;
    return text.n && text.n <= DOUBLE_DIGITS;
}

bool parse_double(struct str text, double *value)
{
    struct decimal d;
    if (!parse_short_decimal(text, &d) && !parse_decimal(text, &d))
        return false;

    /* Where both operands are exact, the one operation rounds correctly. */
    if (d.digits <= (uint64_t)EXACT_IN_DOUBLE && d.exponent >= -WORD_DIGITS && d.exponent <= WORD_DIGITS) {
        double digits = (double)(d.negative ? -(int64_t)d.digits : (int64_t)d.digits);
        if (d.exponent < 0)
            *value = digits / (double)tens[-d.exponent];
        else
            *value = digits * (double)tens[d.exponent];
        return true;
    }

    char *copy = str_copy(text);
    *value = strtod(copy, NULL);
    xfree(copy);
    return isfinite(*value);
}

/* The eight digits of a value below 10^8, the first in the lowest byte, not yet ASCII. */
HOT_INLINE uint64_t spread_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | (value % 10000) << 32;

    /* Multiplying and shifting divides both fours by 100, and then all pairs by 10. */
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;

    uint64_t firsts = (pairs * 103 >> 10) & 0x000f000f000f000fU;
    return firsts | (pairs - firsts * 10) << 8;
}

/* Writes a value below 10^8; with `padded`, its leading zeros too. */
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

    if (value < tens[16]) {
        to = put_digits(to, value / tens[8], false);
    } else {
        to = put_digits(to, value / tens[16], false);
        to = put_digits(to, value / tens[8] % tens[8], true);
    }
    return put_digits(to, value % tens[8], true);
}

char *format_int(char *to, int64_t value)
{
    if (value >= 0)
        return format_unsigned(to, (uint64_t)value);

    *to = '-';
    return format_unsigned(to + 1, -(uint64_t)value);
}

HOT_INLINE char *scaled(char *to, int64_t value, int scale)
{
    uint64_t size = (uint64_t)value;
    if (value < 0) {
        *to++ = '-';
        size = -size;
    }

    to = format_unsigned(to, size / tens[scale]);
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
    /* Outside this range printf's %g takes an exponent. */
    const double min_plain = 1e-4, beyond_plain = 1e15;

    double size = fabs(value);
    if (!isfinite(value))
        return mempcpy(to, "null", 4);
    if (size <= (double)EXACT_IN_DOUBLE && value == (double)(int64_t)value)
        return format_int(to, (int64_t)value);
    if (size < min_plain || size >= beyond_plain)
        return to + snprintf(to, NUMBER_SIZE, "%.*g", DOUBLE_DIGITS, value);

    /* Most measurements have few decimals, and division by a constant is cheap. */
    if (size * 1e6 < beyond_plain) {
        int64_t millionths = llrint(value * 1e6);
        if ((double)millionths / 1e6 == value)
            return scaled(to, millionths, 6);
    }

    int scale = WORD_DIGITS - 1;
    while (size * (double)tens[scale] >= beyond_plain)
        scale--;
    return format_scaled(to, llround(value * (double)tens[scale]), scale);
}

int64_t round_to_int(double value)
{
    const double fits_below = 9e18;

    return fabs(value) < fits_below ? llround(value) : NONE;
}

double round_to_places(double value, int places)
{
    return round(value * (double)tens[places]) / (double)tens[places];
}

/* The decimals that give three digits after rounding. */
static int places_for(double size)
{
    if (size >= 99.95)
        return 0;
    return size >= 9.995 ? 1 : 2;
}

enum { UNIT_STEPS = 4 };

/* Each unit is a thousand of the one before, and the first has no fractions. */
static struct human in_units(double value, const char *const units[UNIT_STEPS])
{
    int unit = 0;
    for (; unit + 1 < UNIT_STEPS && round(fabs(value)) >= 1000; unit++)
        value /= 1000;

    struct human human;
    int places = unit ? places_for(fabs(value)) : 0;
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
