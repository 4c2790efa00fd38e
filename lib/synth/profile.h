/* One simulated rank, written as its vendor's profiler would. */
#ifndef SYNTH_PROFILE_H
#define SYNTH_PROFILE_H

#include "base/buf.h"
#include "synth/model.h"

/* When the simulated job starts, in nanoseconds since 1970. */
#define SYNTH_BASE INT64_C(1750000000000000000)
#define SYNTH_LOADER "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"

struct synth_rank {
    const struct model *model;
    const struct run *run;
    const act_list *acts;
    int64_t rank, pid, device;
    const char *folder;
    bool gzip;
    int64_t level; /* Ascend's: 0 has no runtime calls and no sub-tasks */
};

MUST_CHECK int synth_write_kineto(const struct synth_rank *r);
MUST_CHECK int synth_write_ascend(const struct synth_rank *r);
MUST_CHECK int synth_write_ascend_db(const struct synth_rank *r);

/* For the three writers. */

/* Writes FOLDER/`name`, and the folders on its way. With `gzip` it is packed, and ".gz" is added. It frees
 * `name` and `text`. */
MUST_CHECK int synth_save(const struct synth_rank *r, char *name, struct buf *text, bool gzip);
/* Starts a complete event of a Chrome trace, up to the inside of its `args`. */
void synth_event(struct buf *out, const char *cat, const char *name, int64_t pid, int64_t tid, int64_t ts,
                 int64_t dur);
/* A time in microseconds. */
void synth_time(struct buf *out, const char *key, int64_t nanoseconds);
/* How long the Python frame that starts at this act lasts; 0 when the act goes on in the frame of the last.
 */
int64_t synth_frame_length(const act_list *acts, const struct act *act);

/* What Ascend's two formats share. */

struct subtask {
    const char *name, *transport, *link;
    int64_t plane, ts, dur, src, dst, size;
};

enum { MOST_SUBTASKS = 2 * MOST_PLANES };

/* Returns how many. */
size_t synth_subtasks(const struct synth_rank *r, const struct act *act, struct subtask *tasks);
struct synth_name {
    char text[64];
};
struct synth_name synth_operator_name(const struct act *act);
struct synth_name synth_group_name(struct group group);
/* The rank's parallel_group_info, as JSON. */
void synth_groups(const struct synth_rank *r, struct buf *out);
/* Writes the rank's profiler_info and profiler_metadata. */
MUST_CHECK int synth_ascend_metadata(const struct synth_rank *r);

#endif
