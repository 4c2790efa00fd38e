/* The vector part of the tokenizer: questions about 16 bytes at once. The compiler turns them into SSE2 or
 * NEON, which every processor of its family has, so there is nothing to choose at run time. */
#ifndef JSON_SCAN_H
#define JSON_SCAN_H

#include "base/mem.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SCAN_WIDTH = 16 };

/* Bytes past ASCII are negative. Comparing two gives a third, with all ones in each byte that holds. */
typedef signed char scan_bytes __attribute__((vector_size(SCAN_WIDTH)));

HOT_INLINE scan_bytes scan_load(const char *p)
{
    scan_bytes bytes;
    memcpy(&bytes, p, sizeof bytes);
    return bytes;
}

/* As scan_first, for any processor. One narrowing shift leaves four bits of each byte. */
HOT_INLINE size_t scan_first_portable(scan_bytes hits)
{
    typedef uint16_t pairs __attribute__((vector_size(SCAN_WIDTH)));
    typedef uint8_t narrow __attribute__((vector_size(SCAN_WIDTH / 2)));

    uint64_t nibbles = (uint64_t) __builtin_convertvector((pairs)hits >> 4, narrow);
    return nibbles ? (size_t)__builtin_ctzll(nibbles) / 4 : SCAN_WIDTH;
}

/* The index of the first byte for which a comparison held, or SCAN_WIDTH. */
HOT_INLINE size_t scan_first(scan_bytes hits)
{
#ifdef __SSE2__
    unsigned bits = (unsigned)_mm_movemask_epi8((__m128i)hits);
    return bits ? (size_t)__builtin_ctz(bits) : SCAN_WIDTH;
#else
    return scan_first_portable(hits);
#endif
}

/* As scan_bits, for any processor. A multiplication gathers one bit of each of eight bytes. */
HOT_INLINE uint32_t scan_bits_portable(scan_bytes first, scan_bytes second)
{
    uint64_t words[4];
    memcpy(words, &first, sizeof first);
    memcpy(words + 2, &second, sizeof second);

    uint32_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        bits |= (uint32_t)((words[i] & 0x8040201008040201U) * 0x0101010101010101U >> 56) << 8 * i;
    return bits;
}

/* Of two comparisons in a row: a bit for each byte for which they held. */
HOT_INLINE uint32_t scan_bits(scan_bytes first, scan_bytes second)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)first) | (uint32_t)_mm_movemask_epi8((__m128i)second)
                                                             << SCAN_WIDTH;
#else
    return scan_bits_portable(first, second);
#endif
}

/* What is no plain text in a string: quotes, backslashes, control bytes and bytes past ASCII. */
HOT_INLINE scan_bytes scan_specials(const char *p)
{
    scan_bytes bytes = scan_load(p);
    return (bytes == '"') | (bytes == '\\') | (bytes < ' ');
}

HOT_INLINE scan_bytes scan_digits(scan_bytes bytes)
{
    /* The sum moves the digits to the lowest values, so that one comparison is enough. */
    typedef uint8_t unsigned_bytes __attribute__((vector_size(SCAN_WIDTH)));
    return (scan_bytes)((unsigned_bytes)bytes + (0x80 - '0')) < INT8_MIN + 10;
}

/* The first byte that is no plain text. There must be one, and SCAN_WIDTH readable bytes after it; the NULs
 * behind an input's window see to both. */
HOT_INLINE const char *scan_plain(const char *p)
{
    size_t position;
    while ((position = scan_first(scan_specials(p))) == SCAN_WIDTH)
        p += SCAN_WIDTH;
    return p + position;
}

/* `p` is at an item of a list. Passes whole numbers that stand between bare commas, and returns the start of
 * a later item, or `p`. The text must end as for scan_plain. */
HOT_INLINE const char *scan_numbers(const char *p)
{
    const char *stop = p;

    for (;; stop += SCAN_WIDTH) {
        scan_bytes bytes = scan_load(stop), before = scan_load(stop - 1);
        scan_bytes starts_item = ~scan_digits(before);
        scan_bytes leading_zeros = starts_item & (bytes == '0') & scan_digits(scan_load(stop + 1));
        scan_bytes fitting = scan_digits(bytes) | ((bytes == ',') & ~starts_item);

        if (scan_first(~fitting | leading_zeros) < SCAN_WIDTH)
            break;
    }

    /* The item must be a number too, so that what follows a comma is judged in one place. */
    while (stop > p && !(stop[-1] == ',' && stop[0] >= '0' && stop[0] <= '9'))
        stop--;
    return stop;
}

#endif
