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
#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum {
    WORDS = 32 << 10,
    STALE_NS = 200000000, /* about how much of a slow thread's past a kill may lose */
    SYSTEM_NAME_SIZE = 16
};

struct thread {
    uint32_t used; /* words; published last, for the thread that ends the process */
    uint32_t tid;
    uint64_t last_ticks;  /* of the event before; 0 makes the next a long one */
    uint64_t skipped;     /* a bit for each open task, the innermost lowest: its begin was not recorded */
    uint64_t begin_ticks; /* of the latest task */
    uint64_t written_ns;
    struct thread *next, **link; /* `link` is the pointer that leads here */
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
    if (tp_is_recording() && t->used)
        tp_sink_events(t->tid, t->words, t->used);

    STORE(t->used, 0);
    t->last_ticks = 0;
    t->written_ns = tp_nanoseconds(CLOCK_MONOTONIC_COARSE);
    tp_unlock(held);
}

static inline void make_room(struct thread *t)
{
    if (RARELY(t->used + TP_LONG_WORDS > WORDS))
        write_out(t);
}

/* Long events are rare, so this is also where a slow thread's events are brought to the file before a kill
 * could lose them. */
static void add_long(struct thread *t, enum tp_operation operation, uint32_t name, struct tp_values values)
{
    make_room(t);
    t->words[t->used] = 1U << TP_LONG_BIT | (uint32_t)operation << TP_NAME_BITS | name;
    memcpy(&t->words[t->used + 1], &values, sizeof values);
    t->last_ticks = values.ticks;
    __atomic_store_n(&t->used, t->used + TP_LONG_WORDS, __ATOMIC_RELEASE);

    if (operation != TP_BEGIN && tp_nanoseconds(CLOCK_MONOTONIC_COARSE) - t->written_ns > STALE_NS)
        write_out(t);
}

static inline void add_task(struct thread *t, enum tp_operation operation, uint32_t name, uint64_t ticks)
{
    uint64_t delta = ticks - t->last_ticks;
    bool too_wide = delta >> TP_DELTA_BITS | name >> TP_SHORT_NAME_BITS;
    if (RARELY(too_wide || t->used == WORDS)) {
        add_long(t, operation, name, (struct tp_values){.ticks = ticks});
        return;
    }

    t->words[t->used] = (uint32_t)operation << TP_END_BIT | name << TP_DELTA_BITS | (uint32_t)delta;
    t->last_ticks = ticks;
    __atomic_store_n(&t->used, t->used + 1, __ATOMIC_RELEASE);
}

static void add_thread_name(struct thread *t, const char *text, bool chosen)
{
    uint32_t name = tp_intern(TP_KIND_THREAD_, text);
    add_long(t, TP_THREAD, name, (struct tp_values){.ticks = tp_ticks(), .chosen = chosen});
}

/* These two need the lock. */
static void link_thread(struct thread *t)
{
    t->next = threads;
    t->link = &threads;
    if (threads)
        threads->link = &t->next;
    threads = t;
}

static void unlink_thread(const struct thread *t)
{
    *t->link = t->next;
    if (t->next)
        t->next->link = t->link;
}

static void end_thread(void *thread)
{
    struct thread *t = thread;
    write_out(t);

    struct tp_held held = tp_lock();
    unlink_thread(t);
    mine = NULL;
    munmap(t, sizeof *t);
    tp_unlock(held);
}

/* NULL for a thread that is ignored. Also for one that gets no memory, whose event then counts as dropped. */
__attribute__((noinline)) static struct thread *start_thread(void)
{
    char name[SYSTEM_NAME_SIZE + 1] = "";
    if (ignored)
        return NULL;

    struct tp_held held = tp_lock();
    mine = tp_pages(sizeof *mine);
    if (!mine) {
        tp_sink_dropped(1);
        tp_unlock(held);
        return NULL;
    }

    mine->tid = tp_thread_id_();
    mine->written_ns = tp_nanoseconds(CLOCK_MONOTONIC_COARSE);
    link_thread(mine);
    prctl(PR_GET_NAME, name);
    tp_unlock(held);

    pthread_setspecific(ending, mine);
    add_thread_name(mine, name, false);
    return mine;
}

static inline struct thread *this_thread(void)
{
    return RARELY(!mine) ? start_thread() : mine;
}

static inline uint32_t id_of(struct tp_site_ *site)
{
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    if (RARELY(!id)) {
        id = tp_intern(site->kind, site->text);
        __atomic_store_n(&site->id, id, __ATOMIC_RELEASE);
    }
    return id;
}

uint32_t tp_site_id(struct tp_site_ *site)
{
    return id_of(site);
}

void tp_emit(enum tp_operation operation, uint32_t name, struct tp_values values)
{
    if (!tp_is_recording() || LOAD(paused))
        return;

    struct thread *t = this_thread();
    if (t)
        add_long(t, operation, name, values);
}

/* These two return whether the task is recorded. One that begins in a pause is left out, and one that began
 * before it is recorded whole. */
static inline bool push_task(struct thread *t)
{
    t->skipped = t->skipped << 1 | (uint64_t)LOAD(paused);
    return !(t->skipped & 1);
}

static inline bool pop_task(struct thread *t)
{
    bool recorded = !(t->skipped & 1);
    /* The top bit stays, so that a forked child skips the ends of all its parent's tasks. */
    t->skipped = (uint64_t)((int64_t)t->skipped >> 1);
    return recorded;
}

void tp_begin_(struct tp_site_ *site)
{
    struct thread *t = this_thread();
    uint32_t name = id_of(site);
    if (!t || !push_task(t))
        return;

    /* Before the time is taken, so that writing is not counted as the task's. */
    make_room(t);
    t->begin_ticks = tp_ticks();
    add_task(t, TP_BEGIN, name, t->begin_ticks);
}

void tp_end_(struct tp_site_ *site)
{
    uint64_t now = tp_ticks();
    struct thread *t = this_thread();
    if (t && pop_task(t))
        add_task(t, TP_END, site ? id_of(site) : 0, now);
}

void tp_begin_at(struct tp_site_ *site, struct tp_moment moment)
{
    struct thread *t = this_thread();
    if (t && push_task(t))
        add_long(t, TP_BEGIN, id_of(site), (struct tp_values){.ticks = moment.ticks, .shift = moment.shift});
}

void tp_end_at(struct tp_moment moment)
{
    struct thread *t = this_thread();
    if (t && pop_task(t))
        add_long(t, TP_END, 0, (struct tp_values){.ticks = moment.ticks, .shift = moment.shift});
}

void tp_frame_(struct tp_site_ *site, uint64_t id, int ends)
{
    uint32_t name = id_of(site);
    tp_emit(ends ? TP_FRAME_END : TP_FRAME_BEGIN, name, (struct tp_values){.ticks = tp_ticks(), .id = id});
}

void tp_event_(struct tp_site_ *site)
{
    uint32_t name = id_of(site);
    tp_emit(TP_INSTANT, name, (struct tp_values){.ticks = tp_ticks()});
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

    struct tp_name *counter = tp_name_of(id);
    while (__atomic_exchange_n(&counter->busy, 1, __ATOMIC_ACQUIRE))
        sched_yield();

    counter->value = adds ? (int64_t)((uint64_t)counter->value + (uint64_t)n) : n;
    if (tp_is_recording())
        counter->changed = later_than(counter->changed);
    struct tp_values sample = {.ticks = counter->changed, .integer = counter->value};
    __atomic_store_n(&counter->busy, 0, __ATOMIC_RELEASE);

    tp_emit(TP_VALUE, id, sample);
    return sample.integer;
}

void tp_memory_(struct tp_site_ *site, uintptr_t given, uintptr_t taken, size_t size)
{
    const struct thread *t = this_thread();
    if (!t)
        return;

    /* Another thread may take the same address before this call has ended, so it counts as given back at the
     * call's start. */
    bool failed_to_resize = size && !taken;
    if (given && !failed_to_resize) {
        uint64_t start = t->begin_ticks ? t->begin_ticks : tp_ticks();
        tp_emit(TP_GIVE, id_of(site), (struct tp_values){.ticks = start, .address = given});
    }

    if (taken)
        tp_emit(TP_TAKE, id_of(site),
                (struct tp_values){.ticks = tp_ticks(), .address = taken, .size = size});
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
    if (for_system) {
        struct tp_held held = tp_lock(); /* to keep errno */
        prctl(PR_SET_NAME, text);
        tp_unlock(held);
    }

    if (tp_is_recording() && this_thread())
        add_thread_name(mine, text, true);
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
    while (threads) {
        struct thread *t = threads;
        threads = t->next;
        if (t != mine)
            munmap(t, sizeof *t);
    }

    if (mine) {
        mine->tid = tp_thread_id_();
        mine->used = 0;
        mine->last_ticks = 0;
        mine->skipped = UINT64_MAX;
        link_thread(mine);
    }

    for (uint32_t id = 1; id <= tp_name_count(); id++)
        tp_name_of(id)->busy = 0;

    tp_sink_forked();
    after_fork();
}

bool tp_start(const char *source)
{
    static bool tried;
    const char *path = secure_getenv("TP_TRACE");
    const char *sources = secure_getenv("TP_RECORD");
    if (!path || !*path || (sources && !strstr(sources, source)))
        return false;

    struct tp_held held = tp_lock();
    bool starts =
        !tried && tp_sink_open(path, sources != NULL) && pthread_key_create(&ending, end_thread) == 0;
    tried = true;
    tp_unlock(held);

    if (starts && pthread_atfork(before_fork, after_fork, in_child) == 0)
        STORE(tp_state_, sources ? TP_RECORDING_ALONE_ : TP_RECORDING_);
    return tp_is_recording();
}

#ifndef TP_COLLECTOR
__attribute__((constructor(101))) static void start(void)
{
    tp_start("points");
}
#endif

/* It runs after the program's own destructors. Threads that still run may go on adding, but nothing more is
 * written. */
__attribute__((destructor(101))) static void stop(void)
{
    struct tp_held held = tp_lock();

    if (tp_is_recording()) {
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
