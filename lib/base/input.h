/* A window that moves over a file. Gzip is undone on the way, and text becomes UTF-8. */
#ifndef BASE_INPUT_H
#define BASE_INPUT_H

#include <sys/types.h>

#include "base/buf.h"

enum {
    /* Scanners may read this far past the window's end, where they find NULs. */
    INPUT_PADDING = 64,
    /* The longest line, event or stretch of blanks. */
    INPUT_LIMIT = 64 << 20,
};

/* Gives a text in memory the same padding, so that the tokenizer can read it. */
static inline void pad_for_parsing(struct buf *text)
{
    memset(buf_reserve(text, INPUT_PADDING), 0, INPUT_PADDING);
}

/* The encoding of text that has no byte-order mark, by any name that iconv knows. NULL is UTF-8. */
extern const char *input_encoding;

/* What turns the bytes of an inner input into those of an outer one. */
struct decoder {
    /* Returns the count of bytes made, 0 at the end, or -1. */
    ssize_t (*read)(struct decoder *self, char *to, size_t size);
    void (*close)(struct decoder *self);
    struct input *from;
    bool cut; /* the stream ended too soon, or is damaged from here on */

    const char *encoding; /* of the text that it converts, or NULL */
    bool misfits;         /* some bytes were not of that encoding */
};

struct input {
    const char *name;
    const char *at, *end; /* the unread bytes; readers move `at` */
    bool eof;             /* nothing lies beyond `end` */
    bool quiet;           /* shows no progress */
    uint64_t size;        /* of a regular file, else 0 */
    uint64_t end_offset;  /* of `end`, counted after decoding */
    uint64_t blanks;      /* how many bytes of the latest reads were nothing but blanks */

    char *window;
    size_t cap;
    int fd;
    struct decoder *decoder; /* or NULL */
};

/* Opens `path`, or standard input for "-", with the first bytes in the window. `path` must outlive it. Text
 * is converted from the encoding that its byte-order mark or else `input_encoding` names, and the mark is
 * skipped. After a failure there is nothing to close. */
MUST_CHECK int input_open(struct input *in, const char *path);

/* The same for binary data: only gzip is undone. */
MUST_CHECK int input_open_bytes(struct input *in, const char *path);

/* Reads the open file `fd` from where it stands, and closes it in the end. Nothing is undone. */
void input_adopt(struct input *in, int fd, const char *name);

/* A second window on a file for which input_can_seek holds, for another thread. */
void input_fork(struct input *in, const struct input *of, uint64_t offset);

/* A window on a copy of the bytes. */
void input_from_bytes(struct input *in, struct str bytes, const char *name);

/* Also safe on one that is closed or all zero. Warns if text that was read did not fit its encoding. */
void input_close(struct input *in);

/* Adds bytes to the window, and moves it. Returns 1, 0 at the end of the file, or -1. It fails at more than
 * INPUT_LIMIT blanks in a row, of which a small gzip file can hold gigabytes. */
MUST_CHECK int input_more(struct input *in);

/* Makes the window hold `size` bytes, or all that is left. */
MUST_CHECK int input_want(struct input *in, size_t size);

/* Takes the next line, without its line feed. It holds until the window moves. Returns 1, 0 at the end, or
 * -1. */
MUST_CHECK int input_line(struct input *in, struct str *line);

bool input_can_seek(const struct input *in);

/* Empties the window, and goes on at `offset`. Only where input_can_seek holds. */
void input_seek(struct input *in, uint64_t offset);

/* At the end: whether a gzip stream was cut short. */
bool input_was_cut(const struct input *in);

static inline struct str input_window(const struct input *in)
{
    return str_between(in->at, in->end);
}

/* The offset of a place in the window, counted after decoding. */
static inline uint64_t input_offset(const struct input *in, const char *index)
{
    return in->end_offset - (uint64_t)(in->end - index);
}

#endif
