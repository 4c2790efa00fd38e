#include "base/mem.h"

#include <limits.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/message.h"

/* Smaller arrays hold too few huge pages to gain from them. */
enum { HUGE_ARRAY = 4 << 20 };

static void *checked(void *memory)
{
    if (memory)
        return memory;

    if (message_file)
        fprintf(stderr, "%s: %s: out of memory\n", message_command, message_file);
    else
        fprintf(stderr, "%s: out of memory\n", message_command);
    exit(1);
}

/* Faulting in a large array page by page costs more than filling it, so it gets huge pages where the system
 * has them. */
static void *with_huge_pages(void *memory, size_t size)
{
    if (size >= HUGE_ARRAY) {
        size_t lead = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
    return memory;
}

void memory_keep_freed(void)
{
#ifdef M_TRIM_THRESHOLD
    /* The most that the C library allows. Larger arrays are mapped one by one, and go back when freed. */
    enum { LARGEST_IN_HEAP = 32 << 20 };

    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
}

void *xrealloc(void *old, size_t count, size_t size)
{
    void *memory = checked(reallocarray(old, MOST(count, 1), size));

    return with_huge_pages(memory, count * size);
}

void *xcalloc(size_t count, size_t size)
{
    void *memory = checked(calloc(MOST(count, 1), size));

    return with_huge_pages(memory, count * size);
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
    /* Doubling copies least. A huge array grows by less, since its unused room may count against a limit. */
    size_t more = *cap * size < HUGE_ARRAY ? *cap : *cap / 2;

    *cap = MOST(need, *cap + more + 4);
    return xrealloc(items, *cap, size);
}
