/* A plain number is one of JSON with no sign and no exponent. Where the count of its digits is known, these
 * convert it with no loop and no test of the digits. 8 bytes after its text must be readable. */
#ifndef JSON_PLAIN_NUMBER_H
#define JSON_PLAIN_NUMBER_H

#include "base/number.h"

enum { MAX_PLAIN_DIGITS = 16, MAX_PLAIN_DECIMALS = 3 };

/* 1 to 8 digits. */
HOT_INLINE uint64_t plain_word(const char *p, size_t count)
{
    uint64_t word;
    memcpy(&word, p, sizeof word);

    /* The shift fills up with leading zeros. Then neighbours join into pairs, fours and the eight. */
    word = (word << 8 * (8 - count) & 0x0f0f0f0f0f0f0f0fU) * (10 << 8 | 1) >> 8;
    word = (word & 0x00ff00ff00ff00ffU) * (100 << 16 | 1) >> 16;
    return (word & 0x0000ffff0000ffffU) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* 1 to MAX_PLAIN_DIGITS digits. */
HOT_INLINE uint64_t plain_whole(const char *p, size_t count)
{
    if (count <= 8)
        return plain_word(p, count);
    return plain_word(p, count - 8) * 100000000 + plain_word(p + count - 8, 8);
}

/* As parse_scaled(text, 3). `whole_digits` stand before the point; 0 says that the text may be anything. */
HOT_INLINE int64_t plain_thousandths(struct str text, size_t whole_digits)
{
    size_t rest = text.n - whole_digits; /* the point and the decimals */
    if (unlikely(!whole_digits || whole_digits > MAX_PLAIN_DIGITS || rest > 1 + MAX_PLAIN_DECIMALS))
        return parse_scaled(text, 3);

    uint32_t bytes;
    memcpy(&bytes, text.p + whole_digits, sizeof bytes);
    uint64_t decimals = bytes & ((UINT64_C(1) << 8 * rest) - 1);

    uint64_t value = plain_whole(text.p, whole_digits) * 1000 + (decimals >> 8 & 15) * 100 +
                     (decimals >> 16 & 15) * 10 + (decimals >> 24 & 15);
    return value > INT64_MAX ? NONE : (int64_t)value;
}

#endif
