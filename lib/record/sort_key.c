#include "record/sort_key.h"

#include <math.h>

/* The first byte of a field, which puts the kinds of value in their order. */
enum tag { TAG_MISSING, TAG_NUMBER, TAG_TEXT };

/* A tag, a double, and two bytes for what the double lost. */
enum { LONGEST_NUMBER = 1 + sizeof(double) + sizeof(uint16_t) };

#define SIGN_BIT (UINT64_C(1) << 63)

/* The bytes of a double, changed so that they compare as the numbers do. */
static uint64_t ordered_bytes(double value)
{
    if (value == 0) /* -0 too */
        value = 0;

    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return __builtin_bswap64(value < 0 ? ~bits : bits | SIGN_BIT);
}

/* How far an integer of up to 64 bits lies from its nearest double, as ordered bytes. */
static uint16_t ordered_rest(struct str digits, double nearest)
{
    int64_t whole = parse_int(digits);
    uint64_t large;
    int rest = 0;

    if (whole != NONE)
        rest = (int)((long double)whole - nearest);
    else if (parse_unsigned(digits, &large))
        rest = (int)((long double)large - nearest);
    return __builtin_bswap16((uint16_t)(rest - INT16_MIN));
}

static void add_number(struct buf *key, struct str digits)
{
    int64_t whole = parse_int(digits);
    double value = (double)whole;
    if (whole == NONE && !parse_double(digits, &value))
        value = *digits.p == '-' ? -INFINITY : INFINITY;

    char *to = buf_reserve(key, LONGEST_NUMBER);
    uint64_t bytes = ordered_bytes(value);
    *to++ = TAG_NUMBER;
    to = mempcpy(to, &bytes, sizeof bytes);

    if (fabs(value) >= (double)EXACT_IN_DOUBLE) {
        uint16_t rest = ordered_rest(digits, value);
        to = mempcpy(to, &rest, sizeof rest);
    }
    buf_commit(key, to);
}

/* A NUL inside is followed by 1, and the end is two NULs. */
static void add_text(struct buf *key, struct str text)
{
    char *to = buf_reserve(key, 2 * text.n + 3);
    *to++ = TAG_TEXT;

    for (size_t i = 0; i < text.n; i++) {
        *to++ = text.p[i];
        if (text.p[i] == '\0')
            *to++ = 1;
    }

    *to++ = '\0';
    *to++ = '\0';
    buf_commit(key, to);
}

void sort_key_add(struct buf *key, struct record *r, const struct sort_field *field)
{
    const struct json_value *value = record_find(r, field->name);
    size_t start = key->n;

    if (value->type == JSON_NUMBER)
        add_number(key, value->text);
    else if (value->type != JSON_NULL)
        add_text(key, record_text(r, value));
    else if (field->name.field == F_rank)
        add_number(key, STR("0"));
    else
        buf_char(key, TAG_MISSING);

    if (field->descending)
        for (size_t i = start; i < key->n; i++)
            key->p[i] = (char)~key->p[i];
}
