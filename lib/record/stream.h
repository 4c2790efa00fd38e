/* Reading the record stream from a list of files. Two types of record stand for others, which the stream
 * gives in their place: `bulk` names a file of records beside this one, and `packed` holds many in one line.
 */
#ifndef RECORD_STREAM_H
#define RECORD_STREAM_H

#include "base/input.h"
#include "record/packed.h"

/* While `in` is a bulk file: the summary that named it, and where to go on there. */
struct bulk_detour {
    char *path; /* of the bulk file; NULL at other times */
    struct input summary;
    uint64_t line;
};

/* Set `paths` and `count`, and maybe `divert`, in one that is otherwise zero. */
struct stream {
    char *const *paths;
    size_t count;

    /* Sees each stored line before it is parsed. If it returns true, the stream passes over the line. */
    bool (*divert)(void *context, struct str line);
    void *context;

    struct input in;
    uint64_t line;
    struct unpacker pack;
    struct bulk_detour bulk;
    size_t opened;          /* how many of the paths */
    struct intern operands; /* their devices and inodes, from the first bulk record on */
    MAP(int64_t) epochs;    /* by rank */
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
