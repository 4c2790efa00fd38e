#include "base/mem.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/message.h"

static void *checked(void *memory)
{
    if (!memory) {
        fprintf(stderr, "%s: out of memory\n", message_command);
        exit(1);
    }
    return memory;
}

void *xrealloc(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xprintf(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *vec_grow(void *items, size_t *cap, size_t need, size_t size)
{
    *cap = MOST(need, *cap + *cap / 2 + 4);
    return xrealloc(items, *cap, size);
}
