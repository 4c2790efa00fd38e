/* The layout of a recording, format version 1; tracepipe-points(3) describes it. All numbers are
 * little-endian. */
#ifndef POINTS_LAYOUT_H
#define POINTS_LAYOUT_H

#include <stdint.h>

#define TP_FILE_MAGIC "tracepipe-points"
#define TP_CHUNK_MAGIC "TPck"
enum { TP_FILE_VERSION = 1 };

struct tp_file_header {
    char magic[16];
    uint32_t version, reserved;
    uint64_t dropped; /* events; rewritten in place, so that a full disk can still count them */
};

enum tp_chunk_type { TP_CHUNK_NAMES, TP_CHUNK_EVENTS, TP_CHUNK_EXIT };

/* Followed by `size` bytes, and then by `size` again as 32 bits, which shows that the chunk is whole. */
struct tp_chunk {
    char magic[4];
    uint32_t type, size, pid, tid, reserved;
    uint64_t recorder; /* names and clocks belong to one recorder in one process */
    /* The tick counter and the monotonic clock, when the recorder started and now; and the wall clock at that
     * start. */
    uint64_t start_ticks, start_ns, ticks, ns, start_wall_ns;
};

/* Events are 32-bit words. A short one is a task's begin or end: 0, an end bit, a 12-bit name, and 18 bits of
 * ticks since the event before. A long one is 1, a 7-bit operation and a 24-bit name, then the ticks and two
 * values, of 64 bits each. A chunk starts with a long one. */
enum { TP_DELTA_BITS = 18, TP_SHORT_NAME_BITS = 12, TP_NAME_BITS = 24, TP_LONG_WORDS = 7 };
enum tp_operation {
    TP_BEGIN,
    TP_END,
    TP_FRAME_BEGIN,
    TP_FRAME_END,
    TP_INSTANT,
    TP_VALUE,
    TP_REAL_VALUE,
    TP_TAKE,
    TP_GIVE,
    TP_THREAD
};

/* In a chunk of names: this, then the text, padded to four bytes. */
struct tp_name_header {
    uint32_t id;
    uint16_t kind, length;
};

#endif
