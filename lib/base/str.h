/* A borrowed run of bytes. It may hold NULs, and need not end in one. */
#ifndef BASE_STR_H
#define BASE_STR_H

#include "base/mem.h"

struct str {
    const char *p;
    size_t n;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})
/* The two arguments of "%.*s". */
#define STR_ARG(s) (int)(s).n, (s).p

/* NULL gives an empty one. */
HOT_INLINE struct str str_of(const char *text)
{
    if (!text)
        return STR("");
    return (struct str){text, strlen(text)};
}

HOT_INLINE struct str str_between(const char *from, const char *to)
{
    return (struct str){from, (size_t)(to - from)};
}

HOT_INLINE struct str str_after(struct str s, size_t skip)
{
    return (struct str){s.p + skip, s.n - skip};
}

HOT_INLINE bool str_equal(struct str a, struct str b)
{
    if (a.n != b.n || a.n > 16)
        return a.n == b.n && memcmp(a.p, b.p, a.n) == 0;

    /* Two words that may overlap cover a short text, without a call. */
    if (a.n >= 8)
        return memcmp(a.p, b.p, 8) == 0 && memcmp(a.p + a.n - 8, b.p + a.n - 8, 8) == 0;
    if (a.n >= 4)
        return memcmp(a.p, b.p, 4) == 0 && memcmp(a.p + a.n - 4, b.p + a.n - 4, 4) == 0;
    return !a.n || (a.p[0] == b.p[0] && a.p[a.n / 2] == b.p[a.n / 2] && a.p[a.n - 1] == b.p[a.n - 1]);
}

HOT_INLINE bool str_is(struct str s, const char *text)
{
    return s.n == strlen(text) && memcmp(s.p, text, strlen(text)) == 0;
}

HOT_INLINE bool str_starts(struct str s, const char *prefix)
{
    return s.n >= strlen(prefix) && memcmp(s.p, prefix, strlen(prefix)) == 0;
}

HOT_INLINE bool str_ends(struct str s, const char *suffix)
{
    return s.n >= strlen(suffix) && memcmp(s.p + s.n - strlen(suffix), suffix, strlen(suffix)) == 0;
}

HOT_INLINE bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* The first occurrence, or NULL. */
const char *str_find(struct str s, const char *part);
/* As str_find, in any letter case; `part` is in lower case. */
const char *str_find_nocase(struct str s, const char *part);
/* Below, at or above 0, by bytes, as strcmp. */
int str_compare(struct str a, struct str b);
/* Without the spaces, tabs and line ends at both ends. */
struct str str_trim(struct str s);
/* Takes what stands before the next separator off `rest`; false once all is taken. */
bool str_split(struct str *rest, const char *separator, struct str *piece);
/* The index of `s` among `count` words, or -1. */
int str_choose(struct str s, const char *const *words, size_t count);
/* A copy with a final NUL, which the caller frees. */
char *str_copy(struct str s);

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"
/* U+FFFD, which stands for bytes that are no character. */
#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the valid UTF-8 sequence of two bytes or more at `p`, or 0. */
size_t utf8_length(const char *p, const char *end);
/* Writes up to four bytes, and returns how many. */
size_t utf8_encode(uint32_t code, char *to);

#endif
