/* One simulated rank, written as its vendor's profiler would. */
#ifndef SYNTH_PROFILE_H
#define SYNTH_PROFILE_H

#include "base/buf.h"
#include "synth/names.h"
#include "synth/run.h"

/* When the simulated job starts, in nanoseconds since 1970. */
#define SYNTH_BASE INT64_C(1750000000000000000)

/* Where the profiles go, and what the profiler records. */
struct synth_output {
    const char *folder;
    bool gzip;
    int64_t level;        /* Ascend's: 0 has no runtime calls and no sub-tasks */
    bool sync_events;     /* Kineto's cuda_sync records */
    bool autograd_thread; /* Kineto's backward pass on a thread of its own */
};

struct synth_rank {
    const struct model *model;
    const struct synth_output *output;
    const struct synth_run *run;
    const act_list *acts;
    int64_t rank, pid, device;
};

/* Each returns 0, or -1 with failure() set. */
MUST_CHECK int synth_write_kineto(const struct synth_rank *r);
MUST_CHECK int synth_write_ascend(const struct synth_rank *r);
MUST_CHECK int synth_write_ascend_db(const struct synth_rank *r);

/* The rest is for those three. */

enum {
    OP_CLOSING = 500,              /* an operator ends this long before its act */
    CALL_CLOSING = MICROSECOND,    /* and its last runtime call this long */
    CALL_OPENING = 2 * MICROSECOND /* before the call of a copy or a synchronization */
};

struct synth_lane {
    int64_t pid, tid;
};

/* Writes FOLDER/`name`, and the folders on its way. With `gzip` it is compressed, and ".gz" is added. It
 * frees `name` and `text`. */
MUST_CHECK int synth_save(const struct synth_rank *r, char *name, struct buf *text, bool gzip);

/* Starts a complete event of a Chrome trace, up to the inside of its `args`. `cat` may be NULL. */
void synth_open_event(struct buf *out, const char *cat, const char *name, struct synth_lane lane, int64_t ts,
                      int64_t dur);
void synth_close_event(struct buf *out);
/* Adds a member whose value is a time in microseconds. */
void synth_time(struct buf *out, const char *key, int64_t nanoseconds);

/* The length of the Python frame that starts at this act; 0 if none does. */
int64_t synth_frame_length(const act_list *acts, const struct act *act);

#endif
