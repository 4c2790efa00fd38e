#include "base/mem.h"

#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/spill.h"

enum {
    /* Smaller arrays hold too few huge pages to gain from them. */
    HUGE_ARRAY = 4 << 20,
    /* Smaller ones are not worth a part of the temporary file. */
    SMALLEST_SPILLED = 1 << 20,
};

/* Shares of the budget. The rest is for the program itself, and for holes in the heap. */
#define HEAP_SHARE 0.75
#define HEAP_SHARE_WHILE_SPILLING 0.3
#define SPILL_SHARE 0.125
/* Arrays that grow leave holes. Past this share, their memory goes back to the system. */
#define HEAP_SHARE_WITH_HOLES 0.5

static size_t budget; /* 0 when there is none */
static pthread_once_t spill_tried = PTHREAD_ONCE_INIT;
static atomic_bool is_spilling;
/* Counted only under a budget. It can fall below 0, since what was allocated before is freed here too. */
static _Atomic int64_t heap_bytes;

void out_of_memory(void)
{
    if (message_file)
        fprintf(stderr, "%s: %s: out of memory\n", message_command, message_file);
    else
        fprintf(stderr, "%s: out of memory\n", message_command);
    exit(1);
}

/* Adds a block of the heap to the count, or with a `sign` of -1 takes it off. */
static void count_block(void *memory, int64_t sign)
{
    if (budget && memory)
        atomic_fetch_add_explicit(&heap_bytes, sign * (int64_t)malloc_usable_size(memory),
                                  memory_order_relaxed);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();

    count_block(memory, 1);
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

/* Without a temporary file, all stays in memory. */
static void begin_spilling(void)
{
    int fd = file_scratch(NULL);
    if (fd < 0)
        return;

    /* From now on, what is freed goes back to the system. */
    mallopt(M_MMAP_THRESHOLD, SMALLEST_SPILLED);
    mallopt(M_TRIM_THRESHOLD, SMALLEST_SPILLED);
    malloc_trim(0);

    spill_begin(fd, (size_t)(SPILL_SHARE * (double)budget));
    is_spilling = true;
}

/* A new array of zeros in the temporary file, or NULL if it belongs on the heap. One that replaces an array
 * of `old_size` bytes needs room beside that. */
static void *spill_if_over_budget(size_t count, size_t size, size_t old_size)
{
    size_t bytes;
    if (!budget || size == 1 || __builtin_mul_overflow(count, size, &bytes) || bytes < SMALLEST_SPILLED ||
        bytes <= old_size)
        return NULL;

    double share = ((double)heap_bytes + (double)bytes) / (double)budget;
    if (old_size && share > HEAP_SHARE_WITH_HOLES && !is_spilling)
        malloc_trim(0);
    if (share <= (is_spilling ? HEAP_SHARE_WHILE_SPILLING : HEAP_SHARE))
        return NULL;

    pthread_once(&spill_tried, begin_spilling);
    return is_spilling ? spill_alloc(bytes) : NULL;
}

static void *move_to(void *memory, size_t size, void *old, size_t old_size)
{
    if (old)
        memcpy(memory, old, LEAST(size, old_size));
    xfree(old);
    return memory;
}

static void *resize_spilled(void *old, size_t count, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) && spill_grow(old, bytes))
        return old;
    return move_to(xrealloc(NULL, count, size), bytes, old, spill_size(old));
}

void *xrealloc(void *old, size_t count, size_t size)
{
    if (spill_holds(old))
        return resize_spilled(old, count, size);

    size_t old_size = old && budget ? malloc_usable_size(old) : 0;
    void *memory = spill_if_over_budget(count, size, old_size);
    if (memory)
        return move_to(memory, count * size, old, old_size);

    count_block(old, -1);
    memory = checked(reallocarray(old, MOST(count, 1), size));
    return with_huge_pages(memory, count * size);
}

void *xcalloc(size_t count, size_t size)
{
    void *memory = spill_if_over_budget(count, size, 0);
    if (memory)
        return memory;

    memory = checked(calloc(MOST(count, 1), size));
    return with_huge_pages(memory, count * size);
}

void xfree(void *memory)
{
    if (spill_holds(memory)) {
        spill_free(memory);
        return;
    }

    count_block(memory, -1);
    free(memory);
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
