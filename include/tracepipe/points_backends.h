/* Sends each point to the built-in recorder, and to ITT and NVTX where the program was built for them. Part
 * of points.h. */
#ifndef TRACEPIPE_POINTS_BACKENDS_H
#define TRACEPIPE_POINTS_BACKENDS_H

#include <tracepipe/points_recorder.h>

#define TP_INLINE_ static inline __attribute__((unused))
#define TP_STATE_ __atomic_load_n(&tp_state_, __ATOMIC_RELAXED)
#define TP_RECORD_(call) (__builtin_expect(TP_STATE_ != TP_OFF_, 0) ? (void)(call) : (void)0)

#ifdef TP_HAVE_ITT
#include <tracepipe/points_itt.h>
#define TP_ITT_(call) (TP_STATE_ != TP_RECORDING_ALONE_ ? (void)(tp_itt_##call) : (void)0)
#else
#define TP_ITT_(call) ((void)0)
#endif

#ifdef TP_HAVE_NVTX
#include <tracepipe/points_nvtx.h>
#define TP_NVTX_(call) (TP_STATE_ != TP_RECORDING_ALONE_ ? (void)(tp_nvtx_##call) : (void)0)
#else
#define TP_NVTX_(call) ((void)0)
#endif

#define TP_OTHERS_(call) (TP_ITT_(call), TP_NVTX_(call))

TP_INLINE_ void tp_begin_point_(struct tp_site_ *site)
{
    TP_OTHERS_(begin_(site));
    TP_RECORD_(tp_begin_(site));
}

TP_INLINE_ void tp_end_point_(struct tp_site_ *site)
{
    TP_RECORD_(tp_end_(site));
    TP_OTHERS_(end_(site));
}

TP_INLINE_ struct tp_site_ *tp_enter_(struct tp_site_ *site)
{
    tp_begin_point_(site);
    return site;
}

TP_INLINE_ void tp_leave_(struct tp_site_ **site)
{
    tp_end_point_(*site);
}

TP_INLINE_ void tp_frame_point_(struct tp_site_ *site, uint64_t id, int ends)
{
    TP_RECORD_(tp_frame_(site, id, ends));
    TP_OTHERS_(frame_(site, id, ends));
}

TP_INLINE_ void tp_event_point_(struct tp_site_ *site)
{
    TP_RECORD_(tp_event_(site));
    TP_OTHERS_(event_(site));
}

TP_INLINE_ void tp_counter_point_(struct tp_site_ *site, int64_t n, int adds)
{
#if defined(TP_HAVE_ITT) || defined(TP_HAVE_NVTX)
    int64_t value = tp_counter_(site, n, adds);
    TP_OTHERS_(counter_(site, value));
#else
    TP_RECORD_(tp_counter_(site, n, adds));
#endif
}

TP_INLINE_ void tp_pool_point_(struct tp_site_ *site, uintptr_t given, uintptr_t taken, size_t size)
{
    TP_RECORD_((tp_memory_(site, given, taken, size), tp_end_(site)));
    TP_OTHERS_(pool_(site, given, taken, size));
}

TP_INLINE_ void tp_pause_point_(int paused)
{
    TP_RECORD_(tp_pause_(paused));
    TP_ITT_(pause_(paused));
}

TP_INLINE_ void tp_thread_name_point_(const char *text)
{
    tp_thread_name_(text, 1);
    TP_OTHERS_(thread_name_(text));
}

TP_INLINE_ void tp_thread_ignore_point_(void)
{
    TP_RECORD_(tp_thread_ignore_());
    TP_ITT_(thread_ignore_());
}

#endif
