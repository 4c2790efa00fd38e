/* A stable merge sort with its comparison inlined. Input that is nearly in order, as traces are, costs one
 * pass. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include "base/mem.h"

/* Up to this many items, insertion is quicker than merging. */
enum { SORT_BY_INSERTION = 16 };

/* Defines name(items, count). `before` is an expression that says whether *a must come before *b. */
#define SORT_DEFINE(name, type, before) \
    SORT_DEFINE_WITH(name##_with, type, void, before) \
    static inline void name(type *items, size_t count) \
    { \
        name##_with(items, count, NULL); \
    }

/* Defines name(items, count, context), for a comparison that also reads `context`. */
#define SORT_DEFINE_WITH(name, type, context_type, before) \
    static inline bool name##_before(type const *a, type const *b, const context_type *context) \
    { \
        (void)context; \
        return (before); \
    } \
    static void name##_range(type *v, size_t n, type *spare, const context_type *context) \
    { \
        if (n <= SORT_BY_INSERTION) { \
            for (size_t i = 1, j; i < n; i++) { \
                if (!name##_before(&v[i], &v[i - 1], context)) \
                    continue; \
\
                type item = v[i]; \
                for (j = i; j && name##_before(&item, &v[j - 1], context); j--) \
                    v[j] = v[j - 1]; \
                v[j] = item; \
            } \
            return; \
        } \
\
        size_t half = n / 2; \
        name##_range(v, half, spare, context); \
        name##_range(v + half, n - half, spare, context); \
        if (!name##_before(&v[half], &v[half - 1], context)) \
            return; \
\
        /* What stands before all of the second half stays where it is. */ \
        size_t settled; \
        FIRST_WHERE(settled, half, name##_before(&v[half], &v[settled], context)); \
        v += settled; \
        half -= settled; \
        n -= settled; \
\
        size_t left = 0, right = half, to = 0; \
        memcpy(spare, v, half * sizeof *v); \
        while (left < half && right < n) { \
            if (name##_before(&v[right], &spare[left], context)) \
                v[to++] = v[right++]; \
            else \
                v[to++] = spare[left++]; \
        } \
        memcpy(v + to, spare + left, (half - left) * sizeof *v); \
    } \
    static inline void name(type *items, size_t count, const context_type *context) \
    { \
        type *spare = count > SORT_BY_INSERTION ? xrealloc(NULL, count / 2, sizeof *items) : NULL; \
        name##_range(items, count, spare, context); \
        xfree(spare); \
    }

/* Binary search: sets `index` to the first below `count` for which `holds`, an expression in `index`, is
 * true; else to `count`. */
#define FIRST_WHERE(index, count, holds) \
    do { \
        size_t low_ = 0, high_ = (count); \
        while (low_ < high_) { \
            (index) = low_ + (high_ - low_) / 2; \
            if (holds) \
                high_ = (index); \
            else \
                low_ = (index) + 1; \
        } \
        (index) = low_; \
    } while (0)

enum { SEARCH_MEMORIES = 64 };

/* Which of SEARCH_MEMORIES serves the list whose items stand here. The product's top bits are well mixed. */
static inline size_t search_memory_of(const void *items)
{
    return (size_t)((uintptr_t)items * UINT64_C(0x9e3779b97f4a7c15) / (UINT64_MAX / SEARCH_MEMORIES + 1));
}

/* The same in a VEC, for questions that mostly come in order. It starts at its last answer for that list, and
 * takes ever longer strides from there. `holds` must stay true from the answer on, since only then does the
 * answer not depend on the start. */
#define FIRST_WHERE_NEAR(index, list, holds) \
    do { \
        static _Thread_local size_t answers_[SEARCH_MEMORIES]; \
        size_t *last_ = &answers_[search_memory_of((list)->v)]; \
        size_t low_ = 0, high_ = (list)->n, next_ = MIN(*last_, high_ - 1); \
        for (size_t stride_ = 1; low_ < high_; stride_ *= 2) { \
            (index) = next_ >= low_ && next_ < high_ ? next_ : low_ + (high_ - low_) / 2; \
            if (holds) { \
                high_ = (index); \
                next_ = (index)-stride_; \
            } else { \
                low_ = (index) + 1; \
                next_ = (index) + stride_; \
            } \
        } \
        (index) = *last_ = low_; \
    } while (0)

void sort_ints(int64_t *values, size_t count);
void sort_doubles(double *values, size_t count);
/* Sorts the values, and drops those that repeat. */
void sort_unique(int_vec *values);

/* The value at position p(count - 1) of sorted values, by linear interpolation; p is 0 to 1, and count is not
 * 0. */
double quantile(const double *sorted, size_t count, double p);
/* Sorts the values, and gives their median; 0 when there are none. */
double median(double *values, size_t count);

#endif
