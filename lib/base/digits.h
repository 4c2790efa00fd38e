/* Converting eight digits at once, for the parsers of numbers. */
#ifndef BASE_DIGITS_H
#define BASE_DIGITS_H

#include "base/mem.h"

/* Converts the digits in the eight bytes of `word`, which are not ASCII but 0 to 9, if they all are that. */
HOT_INLINE bool join_digits(uint64_t word, uint64_t *value)
{
    /* A digit stays below 16 when 6 is added. */
    if ((word | (word + 0x0606060606060606U)) & 0xf0f0f0f0f0f0f0f0U)
        return false;

    /* Neighbours join into pairs, fours and the eight. */
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    *value = (word * 10000 + (word >> 32)) & 0xffffffffU;
    return true;
}

/* Up to eight bytes, with each ASCII digit as its value. */
HOT_INLINE uint64_t load_digits(const char *p, size_t count)
{
    uint64_t word = 0;
    memcpy(&word, p, count);
    return word ^ (0x3030303030303030U >> 8 * (8 - count));
}

#endif
