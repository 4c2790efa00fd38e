/* A byte buffer. All zero is an empty one in memory; with a file behind it, it drains there when full. */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include "base/number.h"

/* Takes a buffer's bytes on their way to its file, as gzip does. */
struct buf_sink {
    int (*write)(struct buf_sink *self, struct str bytes); /* returns 0 or an errno */
};

struct buf {
    char *p;
    size_t n, cap;
    const char *name; /* of the file, for messages; NULL in memory */
    int fd;
    int error;             /* errno of the first failed write; later bytes are dropped */
    struct buf_sink *sink; /* or NULL */
};

/* Puts the open file `fd` behind a new buffer of `size` bytes. A pipe is made as large as the system allows.
 */
struct buf buf_on_file(int fd, const char *name, size_t size);
/* Writes out what is held; -1 if this or any earlier write failed. */
MUST_CHECK int buf_flush(struct buf *b);
/* Neither flushes nor closes a file behind it. The buffer is empty afterwards. */
void buf_free(struct buf *b);

/* The slow part of buf_reserve. */
void buf_make_room(struct buf *b, size_t size);

/* Where `size` more bytes can be written; buf_commit then takes the end of those that were. */
HOT_INLINE char *buf_reserve(struct buf *b, size_t size)
{
    if (unlikely(b->cap - b->n <= size))
        buf_make_room(b, size);
    return b->p + b->n;
}

HOT_INLINE void buf_commit(struct buf *b, const char *end)
{
    b->n = (size_t)(end - b->p);
}

HOT_INLINE void buf_add(struct buf *b, struct str bytes)
{
    if (bytes.n)
        memcpy(buf_reserve(b, bytes.n), bytes.p, bytes.n);
    b->n += bytes.n;
}

HOT_INLINE void buf_text(struct buf *b, const char *text)
{
    buf_add(b, (struct str){text, strlen(text)});
}

HOT_INLINE void buf_char(struct buf *b, char c)
{
    *buf_reserve(b, 1) = c;
    b->n++;
}

HOT_INLINE void buf_int(struct buf *b, int64_t value)
{
    buf_commit(b, format_int(buf_reserve(b, NUMBER_SIZE), value));
}

/* As format_double and format_scaled write them. */
void buf_double(struct buf *b, double value);
void buf_scaled(struct buf *b, int64_t value, int scale);
void buf_repeat(struct buf *b, const char *text, size_t times);
/* Sorted numbers as "0-3, 7". */
void buf_ranges(struct buf *b, const int64_t *sorted, size_t count);
/* The text as one word for a shell, quoted where it must be. */
void buf_shell_word(struct buf *b, struct str text);
void buf_printf(struct buf *b, const char *format, ...) PRINTF(2, 3);

/* What a buffer in memory holds, followed by a NUL. It holds until the next change. */
struct str buf_str(struct buf *b);

#endif
