/* The stretches in which a device idles, and what the profile shows of their causes. */
#ifndef ANALYSIS_IDLE_H
#define ANALYSIS_IDLE_H

#include "model/steps.h"

enum { IDLE_WANTS = WANT_WORK | WANT_HOST | WANT_SLICES };

/* When a rank does what. It is also busy while it waits for communication that its host runs. */
struct device_time {
    cover computing, busy; /* copies and fetches are not busy time */
    cover copying, fetching;
};

/* Moves one that began all zero on to the rank's current window. It then holds the time from `needed_from` to
 * the window's end. */
void device_time_advance(struct device_time *time, const struct rank *rank);
void device_time_free(struct device_time *time);
/* Drops the intervals that have ended by `time`. */
void forget_before(cover *c, int64_t time);

/* Time in which nothing is busy, within one step or outside all. */
struct idle_stretch {
    struct interval time;
    struct rank_step *step; /* or NULL */
};
typedef VEC(struct idle_stretch) idle_list;

/* All of the window that `busy` does not cover, from the rank's first step to the end of its last, and within
 * `extent` unless that is NULL. Steps that records gave do not count. The caller frees the list. */
idle_list idle_stretches(const struct rank *rank, const cover *busy, const struct interval *extent);

/* Whether two stretches are one gap that a window's end has cut. */
static inline bool idle_goes_on(const struct idle_stretch *before, const struct idle_stretch *after)
{
    return before->time.end == after->time.start && before->step == after->step;
}

/* A part of an idle stretch. */
struct idle_piece {
    enum idle_cause cause;
    enum idle_cause activity; /* what the host does, whether or not that is the cause */
    int64_t length;
    const struct host_state *host; /* NULL where the host is in no span */
    const struct span *next;       /* the next work to start, or NULL */
};

typedef void idle_visit(void *context, const struct idle_piece *piece);

/* Visits the parts of `idle` in time order. They add up to it. */
void explain_idle_time(const struct rank *rank, const struct device_time *time, struct interval idle,
                       idle_visit *visit, void *context);

#endif
