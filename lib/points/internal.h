/* The inside of the recorder. It lives in other people's processes, so it never prints, never exits, keeps
 * errno, and takes its memory from mmap: a program may have marked its own malloc. */
#ifndef POINTS_INTERNAL_H
#define POINTS_INTERNAL_H

#include <time.h>
#include <tracepipe/points_recorder.h>

#include "points/layout.h"

#pragma GCC visibility push(hidden)

/* names.c */

enum { TP_MAX_NAMES = 1 << 18, TP_LONGEST_NAME = 1000 };

/* It stays in place as long as the process lives. */
struct tp_name {
    const char *text; /* ends with a NUL */
    uint16_t kind, length;

    /* Of a counter: */
    int busy; /* while its value and its time are taken together */
    int64_t value;
    uint64_t changed; /* in ticks */
};

/* The id for a kind and a text, from 1; 0 when there is no room for more. A long text is cut. It takes the
 * lock. */
uint32_t tp_intern(uint32_t kind, const char *text);
/* These two need the lock, but for the names that the caller already has an id of. */
struct tp_name *tp_name_of(uint32_t id);
uint32_t tp_name_count(void);

/* Memory full of zeros, or NULL. Pages that are never touched cost nothing. */
void *tp_pages(size_t size);

/* 24 bits that depend on all of the key's, by Fibonacci hashing. */
static inline uint64_t tp_spread(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15U >> 40;
}

/* One lock for names, the file and the list of threads. It also keeps errno, and holds off cancellation. */
struct tp_held {
    int saved_errno, cancel_state;
};
struct tp_held tp_lock(void);
void tp_unlock(struct tp_held held);

/* sink.c; all but the clocks need the lock. */

extern bool tp_use_counter;

static inline uint64_t tp_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static inline uint64_t tp_ticks(void)
{
#ifdef __x86_64__
    if (__builtin_expect(tp_use_counter, 1))
        return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    if (__builtin_expect(tp_use_counter, 1)) {
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
        return ticks;
    }
#endif
    return tp_nanoseconds(CLOCK_MONOTONIC);
}

/* False when the path cannot be written. `appends` keeps what the file holds. */
bool tp_sink_open(const char *pattern, bool appends);
void tp_sink_forked(void);
/* Writes a thread's events, or counts them as dropped. */
void tp_sink_events(uint32_t tid, const uint32_t *words, size_t count);
void tp_sink_dropped(uint64_t events);
void tp_sink_close(void);

/* recorder.c, for the collectors. */

/* When an event happened: `shift` nanoseconds after `ticks`. */
struct tp_moment {
    uint64_t ticks;
    int64_t shift;
};

static inline struct tp_moment tp_now(void)
{
    return (struct tp_moment){.ticks = tp_ticks()};
}

static inline bool tp_is_recording(void)
{
    return __atomic_load_n(&tp_state_, __ATOMIC_RELAXED) != TP_OFF_;
}

/* Starts recording, unless TP_RECORD is set and does not list `source`. Returns whether it records. */
bool tp_start(const char *source);
/* The id of the site's name, or 0. */
uint32_t tp_site_id(struct tp_site_ *site);
/* Adds an event to this thread's, unless recording is off or paused. */
void tp_emit(enum tp_operation operation, uint32_t name, struct tp_values values);
/* As tp_begin_ and tp_end_(NULL), at another time than now. */
void tp_begin_at(struct tp_site_ *site, struct tp_moment moment);
void tp_end_at(struct tp_moment moment);

#pragma GCC visibility pop
#endif
