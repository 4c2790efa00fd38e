#include "record/sort_key.h"

#include <math.h>

enum tag { TAG_MISSING, TAG_NUMBER, TAG_TEXT };

/* The nearest double, and past 2^53 also how far an integer lies from it. */
static void add_number(struct buf *key, struct str digits)
{
    int64_t whole = parse_int(digits);
    double value = (double)whole;
    uint64_t bits, large;
    if (whole == NONE && !parse_double(digits, &value))
        value = *digits.p == '-' ? -INFINITY : INFINITY;
    value = value == 0 ? 0 : value; /* -0 */
    memcpy(&bits, &value, sizeof bits);
    bits = __builtin_bswap64(value < 0 ? ~bits : bits | UINT64_C(1) << 63);
    char *to = buf_reserve(key, 16);
    *to = TAG_NUMBER;
    to = mempcpy(to + 1, &bits, sizeof bits);
    if (fabs(value) >= (double)EXACT_IN_DOUBLE) {
        long double exact = whole != NONE                    ? (long double)whole
                            : parse_unsigned(digits, &large) ? (long double)large
                                                             : value;
        int rest = 0x8000 + (isfinite(value) ? (int)(exact - value) : 0);
        *to++ = (char)(rest >> 8);
        *to++ = (char)rest;
    }
    buf_commit(key, to);
}

/* A NUL inside is followed by 1, and the end is two NULs. */
static void add_text(struct buf *key, struct str text)
{
    char *to = buf_reserve(key, 2 * text.n + 3);
    *to++ = TAG_TEXT;
    for (size_t i = 0; i < text.n; i++)
        if (!(*to++ = text.p[i]))
            *to++ = 1;
    buf_commit(key, mempcpy(to, "\0", 2));
}

void sort_key_add(struct buf *key, struct record *r, const struct sort_field *field)
{
    const struct json_value *value = record_find(r, field->name);
    size_t start = key->n;
    if (value->type == JSON_NUMBER || (value->type == JSON_NULL && field->name.field == F_rank))
        add_number(key, value->type == JSON_NUMBER ? value->text : STR("0"));
    else if (value->type == JSON_NULL)
        buf_char(key, TAG_MISSING);
    else
        add_text(key, record_text(r, value));
    for (size_t i = start; field->descending && i < key->n; i++)
        key->p[i] = (char)~key->p[i];
}
