#include "base/buf.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <tracepipe/points.h>
#include <unistd.h>

#include "base/message.h"

struct buf buf_on_file(int fd, const char *name, size_t size)
{
    fcntl(fd, F_SETPIPE_SZ, 1 << 20); /* fails harmlessly on what is no pipe */
    return (struct buf){.p = xrealloc(NULL, size, 1), .cap = size, .name = name, .fd = fd};
}

static void drain(struct buf *b)
{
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
    return b->error ? fail("%s: %s", b->name, strerror(b->error)) : 0;
}

void buf_free(struct buf *b)
{
    free(b->p);
    *b = (struct buf){0};
}

void buf_make_room(struct buf *b, size_t size)
{
    if (b->name)
        drain(b);
    if (b->cap - b->n <= size)
        b->p = vec_grow(b->p, &b->cap, b->n + size + 64, 1);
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
        buf_printf(b, last > first ? "%s%lld-%lld" : "%s%lld", first ? ", " : "", (long long)sorted[first],
                   (long long)sorted[last]);
    }
}

void buf_shell_word(struct buf *b, struct str text)
{
    bool plain = text.n > 0;
    for (size_t i = 0; i < text.n; i++)
        plain &= isalnum((unsigned char)text.p[i]) || (text.p[i] && strchr("/._-+,:@", text.p[i]));
    buf_text(b, plain ? "" : "'");
    for (size_t i = 0; i < text.n; i++)
        buf_add(b, text.p[i] == '\'' ? STR("'\\''") : (struct str){text.p + i, 1});
    buf_text(b, plain ? "" : "'");
}

void buf_printf(struct buf *b, const char *format, ...)
{
    for (size_t room = 256;;) {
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
