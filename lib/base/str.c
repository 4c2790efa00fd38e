#include "base/str.h"

#include <strings.h>

/* The compiler makes SSE2 or NEON of it. */
typedef unsigned char byte_block __attribute__((vector_size(16)));

/* Setting this bit folds the case of a letter. */
enum { CASE_BIT = 0x20 };

/* Where the 16 bytes from `p + index` on are `part.p[index]`, but for their case. */
HOT_INLINE byte_block equal_bytes(const char *p, struct str part, size_t index)
{
    byte_block block;
    memcpy(&block, p + index, sizeof block);
    return (byte_block)((block | CASE_BIT) == (unsigned char)(part.p[index] | CASE_BIT));
}

HOT_INLINE bool starts_at(const char *p, struct str part, bool any_case)
{
    if ((p[0] | CASE_BIT) != (part.p[0] | CASE_BIT))
        return false;
    return any_case ? strncasecmp(p, part.p, part.n) == 0 : memcmp(p, part.p, part.n) == 0;
}

/* Looks at the 16 starts from `p` on. The first, middle and last byte of `part` rule out nearly all. */
HOT_INLINE const char *find_in_block(const char *p, struct str part, bool any_case)
{
    byte_block hits =
        equal_bytes(p, part, 0) & equal_bytes(p, part, part.n / 2) & equal_bytes(p, part, part.n - 1);
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    if (!(halves[0] | halves[1]))
        return NULL;

    for (size_t i = 0; i < sizeof hits; i++)
        if (hits[i] && starts_at(p + i, part, any_case))
            return p + i;
    return NULL;
}

HOT_INLINE const char *find(struct str s, struct str part, bool any_case)
{
    if (s.n < part.n || !part.n)
        return s.n && !part.n ? s.p : NULL;

    size_t starts = s.n - part.n + 1;
    if (starts < sizeof(byte_block)) {
        for (const char *p = s.p; p < s.p + starts; p++)
            if (starts_at(p, part, any_case))
                return p;
        return NULL;
    }

    /* The last block overlaps the one before it. */
    const char *last = s.p + starts - sizeof(byte_block), *found;
    for (const char *p = s.p; p < last; p += sizeof(byte_block))
        if ((found = find_in_block(p, part, any_case)))
            return found;
    return find_in_block(last, part, any_case);
}

const char *str_find(struct str s, const char *part)
{
    /* In a shorter text, such as a name, memmem spends most of its time on its tables. */
    enum { MIN_FOR_MEMMEM = 1024 };
    if (s.n >= MIN_FOR_MEMMEM)
        return memmem(s.p, s.n, part, strlen(part));
    return find(s, str_of(part), false);
}

const char *str_find_nocase(struct str s, const char *part)
{
    return find(s, str_of(part), true);
}

int str_compare(struct str a, struct str b)
{
    int order = a.n && b.n ? memcmp(a.p, b.p, MIN(a.n, b.n)) : 0;

    if (order)
        return order;
    return (a.n > b.n) - (a.n < b.n);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct str str_trim(struct str s)
{
    while (s.n && is_blank(s.p[0]))
        s = str_after(s, 1);
    while (s.n && is_blank(s.p[s.n - 1]))
        s.n--;
    return s;
}

bool str_split(struct str *rest, const char *separator, struct str *piece)
{
    if (!rest->p)
        return false;

    const char *at = str_find(*rest, separator);
    if (at) {
        *piece = str_between(rest->p, at);
        *rest = str_after(*rest, piece->n + strlen(separator));
    } else {
        *piece = *rest;
        *rest = (struct str){0};
    }
    return true;
}

int str_choose(struct str s, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && str_is(s, words[i]))
            return (int)i;
    return -1;
}

char *str_copy(struct str s)
{
    char *copy = xcalloc(s.n + 1, 1);

    if (s.n)
        memcpy(copy, s.p, s.n);
    return copy;
}

/* The length of the sequence that this byte begins, if that is two bytes or more; else 0. */
static size_t length_by_lead(unsigned char lead)
{
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    if (lead < 0xe0)
        return 2;
    return lead < 0xf0 ? 3 : 4;
}

size_t utf8_length(const char *p, const char *end)
{
    const unsigned char *b = (const unsigned char *)p;
    size_t n = length_by_lead(b[0]);
    if (!n || (size_t)(end - p) < n)
        return 0;

    for (size_t i = 1; i < n; i++)
        if ((b[i] & 0xc0) != 0x80)
            return 0;

    bool overlong = (b[0] == 0xe0 && b[1] < 0xa0) || (b[0] == 0xf0 && b[1] < 0x90);
    bool no_character = (b[0] == 0xed && b[1] > 0x9f) || (b[0] == 0xf4 && b[1] > 0x8f);
    return overlong || no_character ? 0 : n;
}

static size_t length_by_code(uint32_t code)
{
    if (code < 0x80)
        return 1;
    if (code < 0x800)
        return 2;
    return code < 0x10000 ? 3 : 4;
}

size_t utf8_encode(uint32_t code, char *to)
{
    static const uint32_t lead_bits[] = {[1] = 0, [2] = 0xc0, [3] = 0xe0, [4] = 0xf0};

    /* Half of a surrogate pair is no character. */
    if (code >= 0xd800 && code < 0xe000)
        code = 0xfffd;

    size_t n = length_by_code(code);
    for (size_t i = n - 1; i > 0; i--, code >>= 6)
        to[i] = (char)(0x80 | (code & 0x3f));
    to[0] = (char)(lead_bits[n] | code);
    return n;
}
