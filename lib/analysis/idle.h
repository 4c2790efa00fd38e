/* The stretches in which a device idles, and what its host was doing meanwhile. */
#ifndef ANALYSIS_IDLE_H
#define ANALYSIS_IDLE_H

#include "analysis/cover.h"
#include "analysis/job.h"

enum { IDLE_WANTS = WANT_COMPUTE | WANT_COMM | WANT_COPIES | WANT_HOST | WANT_ORIGINS };

/* Where two happen at once, the earlier here counts. DOING_PYTHON is all the rest. */
enum doing { DOING_DATA, DOING_GC, DOING_COMPILE, DOING_COPY, DOING_SYNC, DOING_PYTHON, DOING_COUNT };
extern const char *const doing_names[DOING_COUNT];

/* A stretch of a Python frame's own time. A built-in function has no line, so its time is its caller's. */
struct frame_time {
    struct interval time;
    uint32_t frame, users_frame; /* the second is the innermost of the user's own around it */
};

typedef VEC(struct frame_time) frame_times;

/* What the threads that feed the device do. Others, such as watchdogs, would only mislead. */
struct host {
    cover doing[DOING_PYTHON]; /* they do not overlap */
    cover blocked;             /* in a call that waits for the device */
    int_vec blocking_calls;    /* their starts, in order */
    VEC(frame_times) threads;
};

struct host host_of(const struct job *job, const struct rank *rank);
void host_free(struct host *host);

struct gap {
    struct interval time;
    const struct work *next;
};

/* A pass over a rank's gaps in time order. Set the first three in one that is otherwise zero. */
struct gap_pass {
    const struct rank *rank;
    int64_t device;     /* or ALL_DEVICES */
    int64_t busy_until; /* NONE, or a time from which the stretch before the first work counts too */
    size_t place;
};

#define ALL_DEVICES INT64_MAX

bool gap_next(struct gap_pass *pass, struct gap *gap);
void host_split(const struct host *host, struct interval time, int64_t by[DOING_COUNT]);
/* Calls `visit` with each frame that has time of its own within `time`, and how much. */
void host_frames(const struct host *host, struct interval time,
                 void (*visit)(void *context, const struct frame_time *frame, int64_t time), void *context);
/* Whether the host was waiting for the device when that ran dry, so that nothing was queued. */
bool host_was_blocked(const struct host *host, int64_t time);

bool is_upload(const struct job *job, const struct work *copy);
/* Whether a runtime call waits for the device. */
bool is_blocking_call(struct str name);

#endif
