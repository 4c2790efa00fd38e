#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <tracepipe/points.h>
#include <unistd.h>

#include "base/gunzip.h"
#include "base/message.h"
#include "base/transcode.h"

const char *input_encoding;

enum {
    /* The window starts small, since many files are only looked at, and grows to what fits a core's cache. */
    FIRST_WINDOW = 32 << 10,
    USUAL_WINDOW = 256 << 10,
    /* Uploads and archives pack a packed file again; more layers than this are no accident. */
    MAX_GZIP_LAYERS = 4,
    LONGEST_BYTE_ORDER_MARK = 4,
};

_Static_assert((size_t)USUAL_WINDOW == GUNZIP_BLOCK, "else every block is copied");

/* How the binary files begin that come in by the same way as text: databases, and recordings. */
static const char *const binary_starts[] = {"SQLite format 3", "tracepipe-points"};

static void make_window(struct input *in, size_t size)
{
    in->cap = size;
    in->window = xrealloc(NULL, size + INPUT_PADDING, 1);
    in->at = in->end = memset(in->window, 0, INPUT_PADDING);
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

    char *end = mempcpy(in->window, bytes.p, bytes.n);
    in->end = memset(end, 0, INPUT_PADDING);
}

/* Moves the input inward, and puts a decoder between it and its readers. */
static void wrap(struct input *in, struct decoder *decoder)
{
    decoder->from = xrealloc(NULL, 1, sizeof *in);
    *decoder->from = *in;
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
        if (input_want(in, LONGEST_BYTE_ORDER_MARK))
            return give_up(in);
        if (layer == MAX_GZIP_LAYERS || !str_starts(input_window(in), GZIP_MAGIC))
            return 0;
        wrap(in, gunzip_new());
    }
}

/* The encoding to convert from, or NULL for UTF-8 and for what is no text. */
static const char *foreign_encoding(struct str head)
{
    for (size_t i = 0; i < COUNT_OF(binary_starts); i++)
        if (str_starts(head, binary_starts[i]))
            return NULL;

    const char *encoding = encoding_by_mark(head);
    if (!encoding)
        encoding = input_encoding;
    if (!encoding || strcasecmp(encoding, "UTF-8") == 0)
        return NULL;
    return encoding;
}

int input_open(struct input *in, const char *path)
{
    if (input_open_bytes(in, path))
        return -1;

    const char *encoding = foreign_encoding(input_window(in));
    if (encoding) {
        struct decoder *transcoder = transcoder_new(encoding);
        if (!transcoder) {
            fail("%s: this system cannot convert from '%s'; `iconv -l` lists the encodings", in->name,
                 encoding);
            return give_up(in);
        }

        wrap(in, transcoder);
        if (input_want(in, LONGEST_BYTE_ORDER_MARK))
            return give_up(in);
    }

    if (str_starts(input_window(in), UTF8_BYTE_ORDER_MARK))
        in->at += strlen(UTF8_BYTE_ORDER_MARK);
    return 0;
}

void input_close(struct input *in)
{
    if (in->decoder) {
        /* A file that was only looked at, to tell its format, gets no warning. */
        if (in->decoder->misfits && input_offset(in, in->at) > LONGEST_BYTE_ORDER_MARK)
            warn_of_misfit_bytes(in->name, in->decoder->encoding);

        struct input *inner = in->decoder->from;
        in->decoder->close(in->decoder);
        input_close(inner);
        xfree(inner);
    }

    if (in->window && in->fd >= 0)
        close(in->fd);
    xfree(in->window);
    *in = (struct input){.fd = -1};
}

static ssize_t read_some(struct input *in, char *to, size_t size)
{
    TP_TASK_SCOPE(ReadInput);
    if (in->decoder)
        return in->decoder->read(in->decoder, to, size);

    for (;;) {
        ssize_t got = in->size ? pread(in->fd, to, size, (off_t)in->end_offset) : read(in->fd, to, size);
        if (got >= 0)
            return got;
        if (errno != EINTR)
            return fail_errno(in->name);
    }
}

/* Moves the unread bytes to the window's start, so that at least half of it is free. */
static void make_room(struct input *in)
{
    size_t kept = input_window(in).n;
    if (in->at != in->window)
        memmove(in->window, in->at, kept);

    bool is_read_on = in->end_offset >= in->cap * 2;
    if (kept > in->cap / 2 || (is_read_on && in->cap < USUAL_WINDOW)) {
        in->cap *= 2;
        in->window = xrealloc(in->window, in->cap + INPUT_PADDING, 1);
    }

    in->at = in->window;
    in->end = in->window + kept;
}

/* Reads into the window's free part, which starts at `end`. Returns as a decoder does. */
static ssize_t fill_window(struct input *in)
{
    struct str kept = input_window(in);
    size_t size = in->decoder && in->cap == GUNZIP_BLOCK ? gunzip_trade(in->decoder, &in->window, kept) : 0;
    if (size) {
        in->end = in->window + GUNZIP_HEADROOM;
        in->at = in->end - kept.n;
        return (ssize_t)size;
    }

    make_room(in);
    return read_some(in, in->window + kept.n, in->cap - kept.n);
}

/* `added` is followed by a NUL. */
static int limit_blanks(struct input *in, struct str added)
{
    if (strspn(added.p, " \t\r\n") < added.n)
        in->blanks = 0;
    else
        in->blanks += added.n;

    if (in->blanks > INPUT_LIMIT)
        return fail("%s: the stretch of blanks before byte %" PRIu64 " is over the limit of 64 MiB", in->name,
                    in->end_offset);
    return 0;
}

int input_more(struct input *in)
{
    if (in->eof)
        return 0;

    ssize_t got = fill_window(in);
    struct str added = {in->end, (size_t)MAX(got, 0)};

    in->end = memset(in->window + (in->end - in->window) + added.n, 0, INPUT_PADDING);
    in->end_offset += added.n;
    in->eof = got == 0;
    if (got < 0 || limit_blanks(in, added))
        return -1;

    /* In a pipeline only the command that reads the file reports. */
    if (!in->quiet && (in->size || in->decoder))
        progress(in->name, in->end_offset, in->size);
    return got > 0;
}

int input_want(struct input *in, size_t size)
{
    while (!in->eof && input_window(in).n < size)
        if (input_more(in) < 0)
            return -1;
    return 0;
}

void input_seek(struct input *in, uint64_t offset)
{
    in->at = in->end = memset(in->window, 0, INPUT_PADDING);
    in->end_offset = offset;
    in->blanks = 0;
    in->eof = false;
}

int input_line(struct input *in, struct str *line)
{
    const char *feed = memchr(in->at, '\n', input_window(in).n);
    while (!feed && !in->eof && input_window(in).n <= INPUT_LIMIT) {
        size_t seen = input_window(in).n;
        if (input_more(in) < 0)
            return -1;
        feed = memchr(in->at + seen, '\n', input_window(in).n - seen);
    }

    *line = str_between(in->at, feed ? feed : in->end);
    if (line->n > INPUT_LIMIT)
        return fail("%s: the line at byte %" PRIu64 " is over the limit of 64 MiB", in->name,
                    input_offset(in, in->at));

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
