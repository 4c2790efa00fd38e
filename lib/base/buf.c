#include "base/buf.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <tracepipe/points.h>
#include <unistd.h>

#include "base/message.h"

enum {
    /* The most that Linux grants a pipe without privileges. */
    PIPE_SIZE = 1 << 20,
    /* Room beyond what was asked for, so that a new buffer does not grow at every byte. */
    SPARE_ROOM = 64,
    /* Most formatted texts fit, and are then formatted only once. */
    USUAL_TEXT = 256,
};

struct buf buf_on_file(int fd, const char *name, size_t size)
{
    fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); /* fails harmlessly on what is no pipe */
    return (struct buf){.p = xrealloc(NULL, size, 1), .cap = size, .name = name, .fd = fd};
}

static void drain(struct buf *b)
{
    if (b->sink) {
        if (!b->error)
            b->error = b->sink->write(b->sink, (struct str){b->p, b->n});
        b->n = 0;
        return;
    }

    TP_TASK_SCOPE(WriteOutput);

    for (size_t done = 0; done < b->n && !b->error;) {
        ssize_t written = write(b->fd, b->p + done, b->n - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            b->error = errno;
    }
    b->n = 0;
}

int buf_flush(struct buf *b)
{
    if (b->name)
        drain(b);

    if (b->error)
        return fail("%s: %s", b->name, strerror(b->error));
    return 0;
}

void buf_free(struct buf *b)
{
    xfree(b->p);
    *b = (struct buf){0};
}

void buf_make_room(struct buf *b, size_t size)
{
    if (b->name)
        drain(b);
    if (b->cap - b->n <= size)
        b->p = vec_grow(b->p, &b->cap, b->n + size + SPARE_ROOM, 1);
}

void buf_double(struct buf *b, double value)
{
    buf_commit(b, format_double(buf_reserve(b, NUMBER_SIZE), value));
}

void buf_scaled(struct buf *b, int64_t value, int scale)
{
    buf_commit(b, format_scaled(buf_reserve(b, NUMBER_SIZE), value, scale));
}

void buf_repeat(struct buf *b, const char *text, size_t times)
{
    while (times--)
        buf_text(b, text);
}

void buf_ranges(struct buf *b, const int64_t *sorted, size_t count)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && sorted[last + 1] <= sorted[last] + 1)
            last++;

        if (first)
            buf_text(b, ", ");
        buf_int(b, sorted[first]);
        if (last > first) {
            buf_char(b, '-');
            buf_int(b, sorted[last]);
        }
    }
}

static bool needs_shell_quotes(struct str text)
{
    for (size_t i = 0; i < text.n; i++)
        if (!isalnum((unsigned char)text.p[i]) && !(text.p[i] && strchr("/._-+,:@", text.p[i])))
            return true;
    return !text.n;
}

void buf_shell_word(struct buf *b, struct str text)
{
    if (!needs_shell_quotes(text)) {
        buf_add(b, text);
        return;
    }

    buf_char(b, '\'');
    for (size_t i = 0; i < text.n; i++) {
        if (text.p[i] == '\'')
            buf_text(b, "'\\''");
        else
            buf_char(b, text.p[i]);
    }
    buf_char(b, '\'');
}

void buf_printf(struct buf *b, const char *format, ...)
{
    for (size_t room = USUAL_TEXT;;) {
        va_list args;
        va_start(args, format);
        size_t length = (size_t)vsnprintf(buf_reserve(b, room), room, format, args);
        va_end(args);

        if (length < room) {
            b->n += length;
            return;
        }
        room = length + 1;
    }
}

struct str buf_str(struct buf *b)
{
    *buf_reserve(b, 1) = 0;
    return (struct str){b->p, b->n};
}
