/* The device's own ts_track.data.N.slice_K files: records of 40 bytes, which may span two slices. */
#include <fcntl.h>

#include "base/file.h"
#include "base/message.h"
#include "read/format.h"
#include "record/mark.h"

enum {
    RECORD_SIZE = 40,
    MARK_TYPE = 10,

    /* Where the little-endian fields of a record begin. */
    TYPE_AT = 1,
    TIME_AT = 8,
    INDEX_AT = 16,
    MODEL_AT = 24,
    STREAM_AT = 32,
    TAG_AT = 36,
    STREAM_BITS = 0x7ff, /* the higher ones are flags */

    /* The same on the newest chips. */
    NEW_TAG_AT = 32,
    NEW_STREAM_AT = 34,
};

/* One pass over the slices, as if they were one file. */
struct joiner {
    const struct reading *run; /* NULL in a pass that only counts */
    const struct profile *p;
    unsigned char record[RECORD_SIZE];
    uint64_t bytes;   /* so far */
    int64_t expected; /* the number of the next slice */
    bool gap;         /* that one is missing, and later ones are there */
};

size_t slice_family(const char *path)
{
    const char *name = path_base(path);
    const char *slice = strstr(name, ".slice_");
    if (!str_starts(str_of(name), "ts_track.data.") || !slice)
        return 0;

    const char *number = slice + strlen(".slice_");
    const char *rest = number + strspn(number, "0123456789");
    if (rest == number || (*rest && strcmp(rest, ".gz") != 0))
        return 0;
    return (size_t)(number - path);
}

static int64_t slice_number(const char *path)
{
    const char *number = path + slice_family(path);

    return parse_leading((struct str){number, strlen(number)});
}

static uint64_t little_endian(const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;

    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static void put_record(const struct joiner *j)
{
    const unsigned char *record = j->record;
    if (!j->run || !(j->run->keep & KEEP_MARKS) || record[TYPE_AT] != MARK_TYPE)
        return;

    struct mark mark = {.rank = j->p->rank,
                        .device = j->p->device,
                        .model = little_endian(record + MODEL_AT, sizeof(uint64_t)),
                        .index = little_endian(record + INDEX_AT, sizeof(uint64_t)),
                        .time = little_endian(record + TIME_AT, sizeof(uint64_t))};
    if (j->run->new_marks) {
        mark.stream = little_endian(record + NEW_STREAM_AT, sizeof(uint16_t));
        mark.tag = little_endian(record + NEW_TAG_AT, sizeof(uint16_t));
    } else {
        mark.stream = little_endian(record + STREAM_AT, sizeof(uint16_t)) & STREAM_BITS;
        mark.tag = little_endian(record + TAG_AT, sizeof(uint16_t));
    }

    put_mark(j->run->out, &mark);
}

static void take_window(struct joiner *j, struct input *in)
{
    while (in->at < in->end) {
        size_t held = j->bytes % RECORD_SIZE;
        size_t size = MIN(input_window(in).n, RECORD_SIZE - held);

        memcpy(j->record + held, in->at, size);
        in->at += size;
        j->bytes += size;
        if (held + size == RECORD_SIZE)
            put_record(j);
    }
}

/* A slice can start with any bytes, so only its name says that it is packed. */
static int open_slice(struct input *in, const char *path)
{
    if (str_ends((struct str){path, strlen(path)}, ".gz"))
        return input_open_bytes(in, path);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(path);
    input_adopt(in, fd, path);
    return 0;
}

static int read_slice(struct joiner *j, const char *path)
{
    struct input in = {0};
    if (open_slice(&in, path))
        return -1;

    int status;
    do
        take_window(j, &in);
    while ((status = input_more(&in)) > 0);
    if (!status && input_was_cut(&in))
        status = fail("%s: the gzip stream is cut short or damaged", path);

    input_close(&in);
    return status;
}

/* Joins the slices up to the first that is missing, after which no record could be found. */
static int join_slices(struct joiner *j)
{
    vec_each (path, &j->p->slices) {
        int64_t number = slice_number(*path);

        /* A slice and its packed copy count once. */
        if (number != NONE && number < j->expected)
            continue;
        j->gap = number != j->expected;
        if (j->gap)
            return 0;

        if (read_slice(j, *path))
            return -1;
        j->expected++;
    }
    return 0;
}

static int read_marks(struct reading *run, struct profile *p)
{
    /* Planning lists a file's slices; one that was not planned stands alone. */
    if (!p->slices.n)
        vec_push(&p->slices, xstrdup(p->path));

    /* The source comes first and says whether the data is whole, so a pass without output goes before. */
    struct joiner trial = {.p = p};
    bool whole = join_slices(&trial) == 0 && !trial.gap && trial.bytes % RECORD_SIZE == 0;
    put_source(run, p, (struct source){.earliest = NONE, .truncated = !whole});

    struct joiner joiner = {.run = run, .p = p};
    if (join_slices(&joiner))
        return -1;

    if (joiner.gap) {
        fail("%.*s%lld: this slice is missing, so those after it were not read", (int)slice_family(p->path),
             p->path, (long long)joiner.expected);
        return report_loss(run);
    }
    if (joiner.bytes % RECORD_SIZE)
        return report_cut(run, p, joiner.bytes);
    return 0;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return slice_family(p->path) ? RICH_MARKS_RAW : 0;
}

const struct format marks_raw_format = {
    .name = "marks-raw", .content = HOLDS_MARKS, .detect = detect, .read = read_marks};
