/* The layout of a recording; tracepipe-points(3) describes it. All numbers are little-endian. Version 1 is
 * version 2 without domains and shifts, so one reader serves both. */
#ifndef POINTS_LAYOUT_H
#define POINTS_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TP_FILE_MAGIC "tracepipe-points"
#define TP_CHUNK_MAGIC "TPck"
enum { TP_FILE_VERSION = 2 };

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

    uint64_t start_ticks, start_ns; /* the tick counter and the monotonic clock, when the recorder started */
    uint64_t ticks, ns;             /* the same, when the chunk was written */
    uint64_t start_wall_ns;
};

/* In a chunk of names: this, then the text, padded to four bytes. */
struct tp_name_header {
    uint32_t id;
    uint16_t kind, length;
};

/* In the name of a counter or a pool, this starts the name of its domain. */
enum { TP_DOMAIN_SEPARATOR = 0x1f };

static inline size_t tp_name_size(uint16_t length)
{
    return sizeof(struct tp_name_header) + ((size_t)length + 3) / 4 * 4;
}

/* Events are 32-bit words. A short one is a task's begin or end: 0, an end bit, a 12-bit name, and 18 bits of
 * ticks since the event before. A long one is 1, a 7-bit operation and a 24-bit name, and then tp_values. A
 * chunk starts with a long one. */
enum {
    TP_LONG_BIT = 31,
    TP_END_BIT = 30,
    TP_DELTA_BITS = 18,
    TP_SHORT_NAME_BITS = 12,
    TP_NAME_BITS = 24,
    TP_OPERATION_BITS = 7,
    TP_LONG_WORDS = 7
};

static inline bool tp_is_long(uint32_t word)
{
    return word >> TP_LONG_BIT;
}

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

struct tp_values {
    uint64_t ticks;
    union {
        uint64_t stack;   /* of a begin or an end; a thread's ordinary tasks are on stack 0 */
        uint64_t id;      /* of a frame */
        int64_t integer;  /* a value */
        double real;      /* a real value */
        uint64_t address; /* of a block that is taken or given */
        uint64_t chosen;  /* 1 for a thread's name that the program chose, 0 for the system's */
    };
    union {
        int64_t shift; /* of all before TP_TAKE: nanoseconds from its ticks to when it happened */
        uint64_t size; /* of a block that is taken */
        uint64_t tid;  /* of the thread that is named; 0 for the chunk's own */
    };
};

#endif
