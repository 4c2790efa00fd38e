#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <tracepipe/points.h>
#include <unistd.h>

#include "base/gunzip.h"
#include "base/message.h"
#include "base/utf16.h"

const char *input_encoding;

/* The window starts small, since many files are only looked at, and grows to what fits a core's cache. */
enum { FIRST_WINDOW = 32 << 10, USUAL_WINDOW = 256 << 10, MOST_GZIP_LAYERS = 4 };

static void make_window(struct input *in, size_t size)
{
    in->cap = size;
    in->at = in->end = in->window = xrealloc(NULL, size + INPUT_PADDING, 1);
    memset(in->window, 0, INPUT_PADDING);
}

void input_adopt(struct input *in, int fd, const char *name)
{
    struct stat info;
    *in = (struct input){.name = name, .fd = fd};
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && lseek(fd, 0, SEEK_CUR) == 0)
        in->size = (uint64_t)info.st_size;
    make_window(in, in->size ? FIRST_WINDOW : USUAL_WINDOW);
}

void input_fork(struct input *in, const struct input *of, uint64_t offset)
{
    *in = (struct input){
        .name = of->name, .fd = dup(of->fd), .size = of->size, .end_offset = offset, .quiet = true};
    make_window(in, USUAL_WINDOW);
}

void input_from_bytes(struct input *in, struct str bytes, const char *name)
{
    *in = (struct input){.name = name, .fd = -1, .eof = true, .end_offset = bytes.n};
    make_window(in, bytes.n);
    memset(mempcpy(in->window, bytes.p, bytes.n), 0, INPUT_PADDING);
    in->end += bytes.n;
}

/* Moves the input inward, and puts a decoder between it and its readers. */
static void wrap(struct input *in, struct decoder *decoder)
{
    decoder->from = memcpy(xrealloc(NULL, 1, sizeof *in), in, sizeof *in);
    decoder->from->quiet = true;
    *in = (struct input){.name = in->name, .fd = -1, .decoder = decoder};
    make_window(in, FIRST_WINDOW);
}

static int give_up(struct input *in)
{
    input_close(in);
    return -1;
}

int input_open_bytes(struct input *in, const char *path)
{
    bool standard = strcmp(path, "-") == 0;
    int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        *in = (struct input){.fd = -1};
        return fail_errno(path);
    }
    input_adopt(in, fd, standard ? "standard input" : path);
    for (int layer = 0;; layer++) {
        if (input_want(in, 4))
            return give_up(in);
        if (layer == MOST_GZIP_LAYERS || !str_starts(input_window(in), "\x1f\x8b"))
            return 0;
        wrap(in, gunzip_new());
    }
}

int input_open(struct input *in, const char *path)
{
    bool big_endian;
    if (input_open_bytes(in, path))
        return -1;
    if (utf16_detect(input_window(in), &big_endian)) {
        wrap(in, utf16_new(big_endian));
        if (input_want(in, 4))
            return give_up(in);
    }
    if (str_starts(input_window(in), "\xef\xbb\xbf"))
        in->at += 3;
    return 0;
}

void input_close(struct input *in)
{
    if (in->decoder) {
        struct input *inner = in->decoder->from;
        in->decoder->close(in->decoder);
        input_close(inner);
        free(inner);
    }
    if (in->window && in->fd >= 0)
        close(in->fd);
    free(in->window);
    *in = (struct input){.fd = -1};
}

static ssize_t read_some(struct input *in, char *to, size_t size)
{
    TP_TASK_SCOPE(ReadInput);
    if (in->decoder)
        return in->decoder->read(in->decoder, to, size);
    ssize_t got;
    do
        got = in->size ? pread(in->fd, to, size, (off_t)in->end_offset) : read(in->fd, to, size);
    while (got < 0 && errno == EINTR);
    return got < 0 ? fail_errno(in->name) : got;
}

int input_more(struct input *in)
{
    if (in->eof)
        return 0;
    size_t kept = (size_t)(in->end - in->at);
    if (in->at != in->window)
        memmove(in->window, in->at, kept);
    if (kept > in->cap / 2 || (in->cap < USUAL_WINDOW && in->end_offset >= in->cap * 2)) {
        in->cap *= 2;
        in->window = xrealloc(in->window, in->cap + INPUT_PADDING, 1);
    }
    ssize_t got = read_some(in, in->window + kept, in->cap - kept);
    size_t added = got > 0 ? (size_t)got : 0;
    in->at = in->window;
    in->end = memset(in->window + kept + added, 0, INPUT_PADDING);
    in->end_offset += added;
    in->eof = got == 0;
    /* In a pipeline only the command that reads the file reports. */
    if (!in->quiet && (in->size || in->decoder))
        progress(in->name, in->end_offset, in->size);
    return got < 0 ? -1 : got > 0;
}

int input_want(struct input *in, size_t size)
{
    while (!in->eof && (size_t)(in->end - in->at) < size)
        if (input_more(in) < 0)
            return -1;
    return 0;
}

void input_seek(struct input *in, uint64_t offset)
{
    in->at = in->end = memset(in->window, 0, INPUT_PADDING);
    in->end_offset = offset;
    in->eof = false;
}

int input_line(struct input *in, struct str *line)
{
    const char *feed;
    for (size_t seen = 0; !(feed = memchr(in->at + seen, '\n', input_window(in).n - seen)) && !in->eof;) {
        seen = input_window(in).n;
        if (seen > INPUT_LIMIT)
            break;
        if (input_more(in) < 0)
            return -1;
    }
    *line = str_between(in->at, feed ? feed : in->end);
    if (line->n > INPUT_LIMIT)
        return fail("%s: the line at byte %llu is over the limit of 64 MiB", in->name,
                    (unsigned long long)input_offset(in, in->at));
    in->at = feed ? feed + 1 : in->end;
    return feed || line->n;
}

bool input_can_seek(const struct input *in)
{
    return in->size > 0;
}

bool input_was_cut(const struct input *in)
{
    return in->decoder && (in->decoder->cut || input_was_cut(in->decoder->from));
}
