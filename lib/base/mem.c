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

static size_t budget = SIZE_MAX;

void out_of_memory(void)
{
    if (message_file)
        fprintf(stderr, "%s: %s: out of memory\n", message_command, message_file);
    else
        fprintf(stderr, "%s: out of memory\n", message_command);
    exit(1);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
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

void memory_set_budget(size_t bytes)
{
    budget = bytes;
}

size_t memory_budget(void)
{
    return budget;
}

void *xrealloc(void *old, size_t count, size_t size)
{
    return with_huge_pages(checked(reallocarray(old, MAX(count, 1), size)), count * size);
}

void *xcalloc(size_t count, size_t size)
{
    return with_huge_pages(checked(calloc(MAX(count, 1), size)), count * size);
}

void xfree(void *memory)
{
    free(memory);
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xvprintf(const char *format, va_list args)
{
    char *text = NULL;
    int length = vasprintf(&text, format, args);
    return checked(length < 0 ? NULL : text);
}

char *xprintf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvprintf(format, args);
    va_end(args);
    return text;
}

void *vec_grow(void *items, size_t *cap, size_t need, size_t size)
{
    /* Doubling copies least. A huge array grows by less, since its unused room may count against a limit. */
    size_t more = *cap * size < HUGE_ARRAY ? *cap : *cap / 2;

    *cap = MAX(need, *cap + more + 4);
    return xrealloc(items, *cap, size);
}
