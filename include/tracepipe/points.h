/* Profiling points for C11 and C++17: one set of marks for tracepipe, VTune and Nsight. See
 * tracepipe-points(3).
 *
 * Without TP_PROFILE they leave no code and no symbol, and their arguments are not evaluated. Names that end
 * in an underscore are not for users. */
#ifndef TRACEPIPE_POINTS_H
#define TRACEPIPE_POINTS_H

/* Stands for a use of the value, so that a variable that only a point reads gets no warning. */
#define TP_UNUSED_(value) ((void)sizeof(!(value)))

#ifndef TP_PROFILE

#define TP_PAUSE() ((void)0)
#define TP_RESUME() ((void)0)
#define TP_FLUSH() ((void)0)
#define TP_THREAD_NAME(text) ((void)sizeof((text)[0]))
#define TP_THREAD_IGNORE() ((void)0)
#define TP_TASK_SCOPE(name) ((void)0)
#define TP_TASK_IN(name) ((void)0)
#define TP_TASK_OUT(name) ((void)0)
#define TP_FRAME_IN(name, id) TP_UNUSED_(id)
#define TP_FRAME_OUT(name, id) TP_UNUSED_(id)
#define TP_EVENT(name) ((void)0)
#define TP_COUNTER_SET(name, n) TP_UNUSED_(n)
#define TP_COUNTER_ADD(name, n) TP_UNUSED_(n)
#define TP_SYNC_WAIT_SCOPE(name) ((void)0)
#define TP_ALLOC_BEGIN(pool) ((void)0)
#define TP_ALLOC_END(pool, pointer, size) TP_UNUSED_(size)
#define TP_FREE_BEGIN(...) ((void)0)
#define TP_FREE_END(...) ((void)0)
#define TP_REALLOC_BEGIN(...) ((void)0)
#define TP_REALLOC_END(pool, old_pointer, pointer, size) TP_UNUSED_(size)
#ifdef __cplusplus
#define TP_TASK(name)
#define TP_SYNC_WAIT(name)
#endif

#else

#include <tracepipe/points_backends.h>

#define TP_JOIN_AGAIN_(a, b) a##b
#define TP_JOIN_(a, b) TP_JOIN_AGAIN_(a, b)
/* The names of one point, looked up once. */
#define TP_SITE_(variable, text, kind) static struct tp_site_ variable = {text, kind, 0, 0, 0}
#define TP_AT_(text, kind, call) \
    do { \
        TP_SITE_(tp_here_, text, kind); \
        call; \
    } while (0)

#define TP_PAUSE() tp_pause_point_(1)
#define TP_RESUME() tp_pause_point_(0)
#define TP_FLUSH() tp_flush_()
#define TP_THREAD_NAME(text) tp_thread_name_point_(text)
#define TP_THREAD_IGNORE() tp_thread_ignore_point_()
#define TP_TASK_IN(name) TP_AT_(#name, TP_KIND_TASK_, tp_begin_point_(&tp_here_))
#define TP_TASK_OUT(name) TP_AT_(#name, TP_KIND_TASK_, tp_end_point_(&tp_here_))
#define TP_FRAME_IN(name, id) TP_AT_(#name, TP_KIND_FRAME_, tp_frame_point_(&tp_here_, (uint64_t)(id), 0))
#define TP_FRAME_OUT(name, id) TP_AT_(#name, TP_KIND_FRAME_, tp_frame_point_(&tp_here_, (uint64_t)(id), 1))
#define TP_EVENT(name) TP_AT_(#name, TP_KIND_EVENT_, tp_event_point_(&tp_here_))
#define TP_COUNTER_SET(name, n) TP_AT_(#name, TP_KIND_COUNTER_, tp_counter_point_(&tp_here_, (int64_t)(n), 0))
#define TP_COUNTER_ADD(name, n) TP_AT_(#name, TP_KIND_COUNTER_, tp_counter_point_(&tp_here_, (int64_t)(n), 1))

/* Addresses go as integers: the compiler need not fear that freed or fresh memory is read. */
#define TP_POOL_BEGIN_(kind, pool, ...) TP_AT_(#pool, kind, tp_begin_point_(&tp_here_))
#define TP_POOL_END_(text, kind, given, taken, size) \
    TP_AT_(text, kind, tp_pool_point_(&tp_here_, (uintptr_t)(given), (uintptr_t)(taken), (size_t)(size)))
#define TP_FREE_END_(pool, pointer, ...) TP_POOL_END_(#pool, TP_KIND_FREE_, pointer, 0, 0)
#define TP_ALLOC_BEGIN(pool) TP_AT_(#pool, TP_KIND_ALLOC_, tp_begin_point_(&tp_here_))
#define TP_ALLOC_END(pool, pointer, size) TP_POOL_END_(#pool, TP_KIND_ALLOC_, 0, pointer, size)
#define TP_FREE_BEGIN(...) TP_POOL_BEGIN_(TP_KIND_FREE_, __VA_ARGS__, 0)
#define TP_FREE_END(...) TP_FREE_END_(__VA_ARGS__, 0)
#define TP_REALLOC_BEGIN(...) TP_POOL_BEGIN_(TP_KIND_REALLOC_, __VA_ARGS__, 0)
#define TP_REALLOC_END(pool, old_pointer, pointer, size) \
    TP_POOL_END_(#pool, TP_KIND_REALLOC_, old_pointer, pointer, size)

#define TP_SCOPE_(text, kind, n) \
    TP_SITE_(TP_JOIN_(tp_site_, n), text, kind); \
    struct tp_site_ *TP_JOIN_(tp_scope_, n) __attribute__((cleanup(tp_leave_), unused)) = \
        tp_enter_(&TP_JOIN_(tp_site_, n))
#define TP_TASK_SCOPE(name) TP_SCOPE_(#name, TP_KIND_TASK_, __COUNTER__)
#define TP_SYNC_WAIT_SCOPE(name) TP_SCOPE_(#name, TP_KIND_WAIT_, __COUNTER__)

#ifdef __cplusplus
struct tp_block_ {
    tp_site_ *site;
    explicit tp_block_(tp_site_ *at) : site(tp_enter_(at))
    {
    }
    tp_block_(const tp_block_ &) = delete;
    tp_block_ &operator=(const tp_block_ &) = delete;
    ~tp_block_()
    {
        tp_leave_(&site);
    }
};

/* An `if` and no loop, so that `break` keeps its meaning; the `else` keeps a user's own from binding to it.
 */
#define TP_BLOCK_(text, kind, n) \
    if (tp_block_ TP_JOIN_(tp_block_, n){[] { \
            TP_SITE_(tp_here_, text, kind); \
            return &tp_here_; \
        }()}; \
        false) { \
    } else
#define TP_TASK(name) TP_BLOCK_(#name, TP_KIND_TASK_, __COUNTER__)
#define TP_SYNC_WAIT(name) TP_BLOCK_(#name, TP_KIND_WAIT_, __COUNTER__)
#endif

#endif
#endif
