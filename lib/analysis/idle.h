/* The stretches in which a device idles, and what the profile shows of their causes. */
#ifndef ANALYSIS_IDLE_H
#define ANALYSIS_IDLE_H

#include "model/job.h"

enum { IDLE_WANTS = WANT_WORK | WANT_HOST | WANT_SLICES };

/* When a rank does what. With no device, it is busy while it computes or waits for communication. */
struct device_time {
    cover computing, busy; /* copies and fetches are not busy time */
    cover copying, fetching;
    bool has_launches; /* the profile ties some of the work to its launch */
};

struct device_time device_time_of(const struct rank *rank);
void device_time_free(struct device_time *time);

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
