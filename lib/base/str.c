#include "base/str.h"

#include <strings.h>

const char *str_find(struct str s, const char *part)
{
    return s.n ? memmem(s.p, s.n, part, strlen(part)) : NULL;
}

const char *str_find_nocase(struct str s, const char *part)
{
    size_t n = strlen(part);

    /* Setting bit 0x20 folds the case of a letter, which rules out most places without a call. */
    for (size_t i = 0; i + n <= s.n; i++)
        if ((s.p[i] | 0x20) == (part[0] | 0x20) && strncasecmp(s.p + i, part, n) == 0)
            return s.p + i;
    return NULL;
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
