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

/* The same for two in a row: up to 2 * SCAN_WIDTH. */
HOT_INLINE size_t scan_first_of_two_portable(scan_bytes first, scan_bytes second)
{
    size_t position = scan_first_portable(first);
    return position < SCAN_WIDTH ? position : SCAN_WIDTH + scan_first_portable(second);
}

HOT_INLINE size_t scan_first_of_two(scan_bytes first, scan_bytes second)
{
#ifdef __SSE2__
    unsigned bits = (unsigned)_mm_movemask_epi8((__m128i)first) | (unsigned)_mm_movemask_epi8((__m128i)second)
                                                                      << SCAN_WIDTH;
    return bits ? (size_t)__builtin_ctz(bits) : 2 * SCAN_WIDTH;
#else
    return scan_first_of_two_portable(first, second);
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
    return (bytes >= '0') & (bytes <= '9');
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
