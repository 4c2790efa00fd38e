/* The calls of the built-in recorder, which the macros of points.h make. Not for use on their own. */
#ifndef TRACEPIPE_POINTS_RECORDER_H
#define TRACEPIPE_POINTS_RECORDER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These numbers are in recordings. */
enum {
    TP_KIND_TASK_,
    TP_KIND_WAIT_,
    TP_KIND_FRAME_,
    TP_KIND_EVENT_,
    TP_KIND_COUNTER_,
    TP_KIND_ALLOC_,
    TP_KIND_FREE_,
    TP_KIND_REALLOC_,
    TP_KIND_THREAD_
};

/* One point in the source. The last three are filled in at its first use, by the recorder and the two back
 * ends. */
struct tp_site_ {
    const char *text;
    uint32_t kind, id;
    void *itt;
    uint64_t nvtx;
};

/* Under trace-record a point goes to the recorder alone, or its collector would record it a second time. */
enum { TP_OFF_, TP_RECORDING_, TP_RECORDING_ALONE_ };
extern int tp_state_;

void tp_begin_(struct tp_site_ *site);
/* NULL ends the innermost, whatever its name. */
void tp_end_(struct tp_site_ *site);
void tp_frame_(struct tp_site_ *site, uint64_t id, int ends);
void tp_event_(struct tp_site_ *site);
/* Returns the counter's new value; it counts even when nothing is recorded. */
int64_t tp_counter_(struct tp_site_ *site, int64_t n, int adds);
/* What a pool was given back and what was taken from it; 0 for neither. */
void tp_memory_(struct tp_site_ *site, uintptr_t given, uintptr_t taken, size_t size);
void tp_pause_(int paused);
void tp_flush_(void);
void tp_thread_name_(const char *text, int for_system);
void tp_thread_ignore_(void);
uint32_t tp_thread_id_(void);
/* Keeps NVTX's id of an open frame; with `range` 0, takes it back. */
uint64_t tp_frame_range_(struct tp_site_ *site, uint64_t id, uint64_t range);

#ifdef __cplusplus
}
#endif
#endif
