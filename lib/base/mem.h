/* Allocation that cannot return NULL, and growable arrays. */
#ifndef BASE_MEM_H
#define BASE_MEM_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))
#define HOT_INLINE static inline __attribute__((always_inline))
#define unlikely(x) __builtin_expect(!!(x), 0)
/* Under -std=c11 the compiler would not know it, and could not inline it. */
#define mempcpy __builtin_mempcpy
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Running out of memory is the one error that the library does not return: it ends the process with status 1.
 */
__attribute__((returns_nonnull)) void *xrealloc(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xprintf(const char *format, ...) PRINTF(1, 2);
__attribute__((returns_nonnull)) char *xvprintf(const char *format, va_list args) PRINTF(1, 0);
void xfree(void *memory);
_Noreturn void out_of_memory(void);

/* What -S allows this process, in bytes; SIZE_MAX until it is set. Nothing enforces it: what grows with the
 * input goes into spools (base/spool.h), and each is given a share. */
void memory_set_budget(size_t bytes);
size_t memory_budget(void);

/* For a process that frees much and then needs as much again: it keeps what it frees, which spares the system
 * clearing new pages. */
void memory_keep_freed(void);

/* An array that grows. All zero is empty; growing moves the items. */
#define VEC(item) \
    struct { \
        item *v; \
        size_t n, cap; \
    }

/* Makes room for `need` items at least, sets `cap`, and returns where the items are then. */
__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t *cap, size_t need, size_t size);

#define vec_reserve(a, need) \
    ((void)((need) > (a)->cap && ((a)->v = vec_grow((a)->v, &(a)->cap, (need), sizeof *(a)->v))))
/* The value must not mention the array itself. */
#define vec_push(a, ...) (vec_reserve(a, (a)->n + 1), (void)((a)->v[(a)->n++] = (__VA_ARGS__)))
#define vec_last(a) (&(a)->v[(a)->n - 1])
#define vec_free(a) (xfree((a)->v), (a)->v = NULL, (void)((a)->n = (a)->cap = 0))
#define vec_each(it, a) for (__typeof__(&*(a)->v) it = (a)->v; it && it < (a)->v + (a)->n; it++)

typedef VEC(int64_t) int_vec;
typedef VEC(uint32_t) id_vec;
typedef VEC(double) double_vec;

#endif
