/* Reading the record stream from a list of files. */
#ifndef RECORD_STREAM_H
#define RECORD_STREAM_H

#include "base/input.h"
#include "record/pack.h"

/* Set `paths` and `count` in one that is otherwise zero. */
struct stream {
    char *const *paths;
    size_t count;
    bool gives_packs; /* as they are, and not the records in them */

    struct input in;
    struct unpacker pack;
    uint64_t line;
    MAP(int64_t) epochs; /* by rank */
};

enum stream_result { STREAM_BAD_RECORD = -2, STREAM_FAILED = -1, STREAM_END, STREAM_RECORD };

/* Refills `r`, whose texts hold until the next call. After a bad record the stream can go on. */
MUST_CHECK enum stream_result stream_next(struct stream *s, struct record *r);
/* Puts the file and line of the last record before the failure's text. Returns -1. */
int stream_locate(const struct stream *s);
/* A rank's epoch in nanoseconds, or NONE. */
int64_t stream_epoch(const struct stream *s, int64_t rank);
void stream_close(struct stream *s);

#endif
