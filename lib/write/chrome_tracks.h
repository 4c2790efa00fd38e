/* The processes and threads of a Chrome trace, and which record is drawn on which. The slices of a thread
 * must nest, or Perfetto drops them as errors; one that would not goes to an extra thread of its lane. */
#ifndef WRITE_CHROME_TRACKS_H
#define WRITE_CHROME_TRACKS_H

#include "record/record.h"

struct track {
    int64_t pid, tid;
};

/* Set the first two in one that is otherwise zero. */
struct tracks {
    struct buf *out;
    size_t rank_count;
    struct intern processes;
    MAP(struct lane_threads) lanes;
    int64_t thread_count;
    struct buf key, label;
};

/* The track for a timed record, whose rank is at `rank_place` from the top. A new track is named in `out`.
 * The records of one lane must come in order of their starts. */
struct track track_for(struct tracks *tracks, struct record *r, size_t rank_place);

/* Whether the record is one of the spans of `trace-overlap --lanes`. */
bool is_overlap_lane(const struct record *r);

/* Starts a metadata event, up to the value of its `args`. The caller adds that, and the closing brace. */
void begin_metadata(struct buf *out, const char *name, struct track track);

#endif
