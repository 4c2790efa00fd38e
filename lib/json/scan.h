/* The vector part of the tokenizer: finding the next byte of a string that is not plain text. */
#ifndef JSON_SCAN_H
#define JSON_SCAN_H

#include "base/mem.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Each finds the first quote, backslash, control byte or byte past ASCII. There must be one, and 32 readable
 * bytes after it; the NULs behind an input's window see to both. */
const char *scan_portable(const char *p);
const char *scan_avx2(const char *p);
bool scan_has_avx2(void);
/* The best of them for this processor; TRACEPIPE_PORTABLE in the environment rules out AVX2. */
extern const char *(*scan_long)(const char *p);

/* The place of such a byte among the 16 at `p`, or 16. The compiler turns this into SSE2 or NEON. */
HOT_INLINE size_t scan_block(const char *p)
{
    typedef signed char bytes __attribute__((vector_size(16)));
    bytes v;
    memcpy(&v, p, sizeof v);

    /* Bytes past ASCII are negative, and so below a space too. */
    bytes hits = (v == '"') | (v == '\\') | (v < ' ');
#ifdef __SSE2__
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)hits) | 0x10000);
#else
    /* Four bits a byte, by one narrowing shift. */
    typedef uint16_t pairs __attribute__((vector_size(16)));
    typedef uint8_t narrow __attribute__((vector_size(8)));
    uint64_t nibbles = (uint64_t) __builtin_convertvector((pairs)hits >> 4, narrow);
    return nibbles ? (size_t)__builtin_ctzll(nibbles) / 4 : 16;
#endif
}

/* Most strings end within one block, so only the long ones pay for a call. */
HOT_INLINE const char *scan_plain(const char *p)
{
    size_t n = scan_block(p);
    return n < 16 ? p + n : scan_long(p + 16);
}

#endif
