#include "base/bare_name.h"

#include <ctype.h>

#define UNNAMED "(anonymous namespace)"

static struct str without_namespace_at_end(struct str text)
{
    if (str_ends(text, UNNAMED))
        text.n -= strlen(UNNAMED);

    while (text.n && (isalnum((unsigned char)text.p[text.n - 1]) || text.p[text.n - 1] == '_'))
        text.n--;
    return text;
}

void buf_bare_name(struct buf *out, struct str name)
{
    const char *end = name.p + name.n, *colon = str_find(name, ": ");
    if (colon && str_find(str_between(name.p, colon), "::"))
        name = str_between(colon + 2, end);
    if (str_starts(name, "void "))
        name = str_after(name, strlen("void "));

    for (const char *scope; (scope = str_find(name, "::")); name = str_between(scope + 2, end))
        buf_add(out, without_namespace_at_end(str_between(name.p, scope)));
    buf_add(out, name);
}
