/* Each thread's buffer of events. A thread adds to its own without a lock; only writing one out takes the
 * lock. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "points/internal.h"

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)

enum { WORDS = 32 << 10, STALE_NS = 200000000 };

struct thread {
    uint32_t used; /* published last, for the thread that ends the process */
    uint32_t tid;
    uint64_t last;    /* the ticks of the event before; 0 makes the next a long one */
    uint64_t skipped; /* a bit for each open task, the innermost lowest: its begin was not recorded */
    uint64_t began;   /* the latest task */
    uint64_t written_ns;
    struct thread *next, **link;
    uint32_t words[WORDS];
};

int tp_state_;
static int paused;
static struct thread *threads;
static pthread_key_t ending;
static struct tp_held held_over_fork;
static _Thread_local struct thread *mine;
static _Thread_local bool ignored;

uint32_t tp_thread_id_(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

static void write_out(struct thread *t)
{
    struct tp_held held = tp_lock();
    if (LOAD(tp_state_) && t->used)
        tp_sink_events(t->tid, t->words, t->used);
    STORE(t->used, 0);
    t->last = 0;
    t->written_ns = tp_nanoseconds(CLOCK_MONOTONIC_COARSE);
    tp_unlock(held);
}

/* Long events are rare, so this is also where a slow thread's events are brought to the file before a kill
 * could. */
static void add_long(struct thread *t, enum tp_operation operation, uint32_t name, uint64_t ticks,
                     uint64_t first, uint64_t second)
{
    const uint64_t values[] = {ticks, first, second};
    if (t->used + TP_LONG_WORDS > WORDS)
        write_out(t);
    t->words[t->used] = 1U << 31 | (uint32_t)operation << TP_NAME_BITS | name;
    memcpy(&t->words[t->used + 1], values, sizeof values);
    t->last = ticks;
    __atomic_store_n(&t->used, t->used + TP_LONG_WORDS, __ATOMIC_RELEASE);
    if (operation != TP_BEGIN && tp_nanoseconds(CLOCK_MONOTONIC_COARSE) - t->written_ns > STALE_NS)
        write_out(t);
}

static inline void add_task(struct thread *t, enum tp_operation operation, uint32_t name, uint64_t ticks)
{
    uint64_t delta = ticks - t->last;
    if (__builtin_expect((delta >> TP_DELTA_BITS | name >> TP_SHORT_NAME_BITS) || t->used == WORDS, 0)) {
        add_long(t, operation, name, ticks, 0, 0);
        return;
    }
    t->words[t->used] = (uint32_t)operation << 30 | name << TP_DELTA_BITS | (uint32_t)delta;
    t->last = ticks;
    __atomic_store_n(&t->used, t->used + 1, __ATOMIC_RELEASE);
}

static void end_thread(void *thread)
{
    struct thread *t = thread;
    write_out(t);
    struct tp_held held = tp_lock();
    if ((*t->link = t->next))
        t->next->link = t->link;
    mine = NULL;
    munmap(t, sizeof *t);
    tp_unlock(held);
}

static void add_thread_name(struct thread *t, const char *text, bool given)
{
    add_long(t, TP_THREAD, tp_intern(TP_KIND_THREAD_, text, strlen(text)), tp_ticks(), given, 0);
}

/* NULL for a thread that is ignored, or has no memory; the event then counts as dropped. */
__attribute__((noinline)) static struct thread *start_thread(void)
{
    char name[17] = "";
    if (ignored)
        return NULL;
    struct tp_held held = tp_lock();
    struct thread *t = mine = tp_pages(sizeof *t);
    if (t) {
        t->tid = tp_thread_id_();
        t->written_ns = tp_nanoseconds(CLOCK_MONOTONIC_COARSE);
        t->link = &threads;
        if ((t->next = threads))
            threads->link = &t->next;
        threads = t;
        prctl(PR_GET_NAME, name);
    }
    tp_sink_dropped(!t);
    tp_unlock(held);
    if (t) {
        pthread_setspecific(ending, t);
        add_thread_name(t, name, false);
    }
    return t;
}

static inline struct thread *this_thread(void)
{
    return __builtin_expect(mine != NULL, 1) ? mine : start_thread();
}

static inline uint32_t id_of(struct tp_site_ *site)
{
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!id, 0))
        __atomic_store_n(&site->id, id = tp_intern(site->kind, site->text, strlen(site->text)),
                         __ATOMIC_RELEASE);
    return id;
}

void tp_emit_at(enum tp_operation operation, uint32_t name, uint64_t ticks, uint64_t first, uint64_t second)
{
    struct thread *t = LOAD(tp_state_) && !LOAD(paused) ? this_thread() : NULL;
    if (t)
        add_long(t, operation, name, ticks, first, second);
}

/* A task that begins in a pause is left out, and one that began before it is recorded whole. */
void tp_begin_(struct tp_site_ *site)
{
    struct thread *t = this_thread();
    uint32_t name = id_of(site);
    if (!t)
        return;
    t->skipped = t->skipped << 1 | (uint64_t)LOAD(paused);
    if (t->skipped & 1)
        return;
    if (__builtin_expect(t->used + TP_LONG_WORDS > WORDS,
                         0)) /* before the time is taken, so that it is not the task's */
        write_out(t);
    add_task(t, TP_BEGIN, name, t->began = tp_ticks());
}

void tp_end_(struct tp_site_ *site)
{
    uint64_t now = tp_ticks();
    struct thread *t = this_thread();
    if (!t)
        return;
    bool skipped = t->skipped & 1;
    t->skipped = (uint64_t)((int64_t)t->skipped >> 1);
    if (!skipped)
        add_task(t, TP_END, site ? id_of(site) : 0, now);
}

void tp_frame_(struct tp_site_ *site, uint64_t id, int ends)
{
    tp_emit_at(ends ? TP_FRAME_END : TP_FRAME_BEGIN, id_of(site), tp_ticks(), id, 0);
}

void tp_event_(struct tp_site_ *site)
{
    tp_emit_at(TP_INSTANT, id_of(site), tp_ticks(), 0, 0);
}

static uint64_t later_than(uint64_t ticks)
{
    uint64_t now = tp_ticks();
    return now > ticks ? now : ticks + 1;
}

/* A counter's times always rise, so that its last value is the last in the file even when two cores race. */
int64_t tp_counter_(struct tp_site_ *site, int64_t n, int adds)
{
    uint32_t id = id_of(site);
    if (!id)
        return n;
    struct tp_name *name = tp_name_of(id);
    while (__atomic_exchange_n(&name->busy, 1, __ATOMIC_ACQUIRE))
        sched_yield();
    int64_t value = name->value = adds ? (int64_t)((uint64_t)name->value + (uint64_t)n) : n;
    uint64_t now = name->changed = LOAD(tp_state_) ? later_than(name->changed) : 0;
    __atomic_store_n(&name->busy, 0, __ATOMIC_RELEASE);
    tp_emit_at(TP_VALUE, id, now, (uint64_t)value, 0);
    return value;
}

/* Another thread may take the same address before this call has ended, so it counts as given back at the
 * call's start. */
void tp_memory_(struct tp_site_ *site, uintptr_t given, uintptr_t taken, size_t size)
{
    const struct thread *t = this_thread();
    if (t && given && (taken || !size))
        tp_emit_at(TP_GIVE, id_of(site), t->began ? t->began : tp_ticks(), given, 0);
    if (t && taken)
        tp_emit_at(TP_TAKE, id_of(site), tp_ticks(), taken, size);
}

void tp_pause_(int pause)
{
    STORE(paused, pause != 0);
}

void tp_flush_(void)
{
    if (mine)
        write_out(mine);
}

void tp_thread_name_(const char *text, int for_system)
{
    struct tp_held held = tp_lock();
    if (for_system)
        prctl(PR_SET_NAME, text);
    tp_unlock(held);
    struct thread *t = LOAD(tp_state_) ? this_thread() : NULL;
    if (t)
        add_thread_name(t, text, true);
}

void tp_thread_ignore_(void)
{
    ignored = true;
    if (mine) {
        pthread_setspecific(ending, NULL);
        end_thread(mine);
    }
}

static void before_fork(void)
{
    struct tp_held held = tp_lock();
    held_over_fork = held;
}

static void after_fork(void)
{
    tp_unlock(held_over_fork);
}

/* What is buffered is the parent's to write, and so are the tasks that are open. */
static void in_child(void)
{
    for (struct thread *t = threads, *next; t; t = next) {
        next = t->next;
        if (t != mine)
            munmap(t, sizeof *t);
    }
    if ((threads = mine)) {
        mine->tid = tp_thread_id_();
        mine->used = 0;
        mine->last = 0;
        mine->skipped = UINT64_MAX;
        mine->next = NULL;
        mine->link = &threads;
    }
    for (uint32_t id = tp_name_count(); id; id--)
        tp_name_of(id)->busy = 0;
    tp_sink_forked();
    after_fork();
}

bool tp_start(const char *source)
{
    const char *path = secure_getenv("TP_TRACE"), *sources = secure_getenv("TP_RECORD");
    static bool tried;
    if (!path || !*path || (sources && !strstr(sources, source)))
        return false;
    struct tp_held held = tp_lock();
    bool starts =
        !tried && tp_sink_open(path, sources != NULL) && pthread_key_create(&ending, end_thread) == 0;
    tried = true;
    tp_unlock(held);
    if (starts && pthread_atfork(before_fork, after_fork, in_child) == 0)
        STORE(tp_state_, sources ? TP_RECORDING_ALONE_ : TP_RECORDING_);
    return LOAD(tp_state_);
}

#ifndef TP_COLLECTOR
__attribute__((constructor(101))) static void start(void)
{
    tp_start("points");
}
#endif

/* After the program's own destructors. Threads that still run may go on adding, but nothing more is written.
 */
__attribute__((destructor(101))) static void stop(void)
{
    struct tp_held held = tp_lock();
    if (LOAD(tp_state_)) {
        for (const struct thread *t = threads; t; t = t->next) {
            uint32_t used = __atomic_load_n(&t->used, __ATOMIC_ACQUIRE);
            if (used)
                tp_sink_events(t->tid, t->words, used);
        }
        tp_sink_close();
        pthread_key_delete(ending); /* the library may be unloaded before its threads end */
    }
    STORE(tp_state_, TP_OFF_);
    tp_unlock(held);
}
