/* The device's own ts_track.data.N.slice_K files: records of 40 bytes, which may span two slices. */
#include <dirent.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/message.h"
#include "base/sort.h"
#include "read/format.h"
#include "record/mark.h"

enum { RECORD_SIZE = 40, MARK_TYPE = 10 };

struct slice {
    int64_t number;
    char *path;
};

typedef VEC(struct slice) slice_list;

struct joiner {
    struct reading *run;
    const struct profile *p;
    unsigned char record[RECORD_SIZE];
    uint64_t bytes; /* so far */
};

size_t slice_family(const char *path)
{
    const char *name = path_base(path), *slice = strstr(name, ".slice_");
    if (!str_starts(str_of(name), "ts_track.data.") || !slice)
        return 0;
    const char *number = slice + strlen(".slice_"), *rest = number + strspn(number, "0123456789");
    return rest > number && (!*rest || strcmp(rest, ".gz") == 0) ? (size_t)(number - path) : 0;
}

SORT_DEFINE(sort_slices, struct slice, a->number < b->number)

static slice_list find_slices(const char *path)
{
    slice_list slices = {0};
    char *folder = path_folder(path);
    const char *name = path_base(path);
    size_t family = slice_family(name);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (slice_family(entry->d_name) == family && strncmp(entry->d_name, name, family) == 0)
            vec_push(&slices, (struct slice){parse_leading(str_of(entry->d_name + family)),
                                             xprintf("%s/%s", folder, entry->d_name)});
    if (listing)
        closedir(listing);
    else
        vec_push(&slices, (struct slice){0, xstrdup(path)});
    free(folder);
    sort_slices(slices.v, slices.n);
    return slices;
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
    const unsigned char *b = j->record;
    bool swapped = j->run->new_marks;
    if (j->run->out && b[1] == MARK_TYPE && (j->run->keep & KEEP_MARKS))
        put_mark(j->run->out,
                 &(struct mark){j->p->rank, j->p->device, little_endian(b + 24, 8), little_endian(b + 16, 8),
                                swapped ? little_endian(b + 34, 2) : little_endian(b + 32, 2) & 0x7ff,
                                little_endian(b + (swapped ? 32 : 36), 2), little_endian(b + 8, 8)});
}

/* A slice can start with any bytes, so only its name says that it is packed. */
static int read_slice(struct joiner *j, const char *path)
{
    struct input in = {0};
    int fd, more = 1;
    if (str_ends(str_of(path), ".gz"))
        more = input_open_bytes(&in, path) ? -1 : 1;
    else if ((fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0)
        input_adopt(&in, fd, path);
    else
        more = fail_errno(path);
    for (; more > 0; more = input_more(&in)) {
        for (size_t size; in.at < in.end; in.at += size) {
            size = LEAST(input_window(&in).n, RECORD_SIZE - j->bytes % RECORD_SIZE);
            memcpy(j->record + j->bytes % RECORD_SIZE, in.at, size);
            if ((j->bytes += size) % RECORD_SIZE == 0)
                put_record(j);
        }
    }
    more = !more && input_was_cut(&in) ? fail("%s: the gzip stream is cut short or damaged", path) : more;
    input_close(&in);
    return more;
}

/* Joins the slices up to the first that is missing, after which no record could be found. Returns how many,
 * or -1. */
static ptrdiff_t join_slices(struct joiner *j, const slice_list *slices)
{
    size_t i = 0;
    for (; i < slices->n && slices->v[i].number == (int64_t)i; i++)
        if (read_slice(j, slices->v[i].path))
            return -1;
    return (ptrdiff_t)i;
}

static int read_marks(struct reading *run, struct profile *p)
{
    slice_list slices = find_slices(p->path);
    /* The source comes first and says whether the data is whole, so a pass without output goes before. */
    struct joiner trial = {&(struct reading){0}, p}, real = {run, p};
    ptrdiff_t joined = join_slices(&trial, &slices);
    bool gap = joined >= 0 && (size_t)joined < slices.n, cut = trial.bytes % RECORD_SIZE;
    put_source(run, p, (struct source){.earliest = NONE, .truncated = joined < 0 || gap || cut});
    int status = join_slices(&real, &slices) < 0 ? -1 : 0;
    if (!status && gap) {
        fail("%.*s%td: this slice is missing, so those after it were not read", (int)slice_family(p->path),
             p->path, joined);
        status = report_loss(run);
    } else if (!status && cut) {
        status = report_cut(run, p, real.bytes);
    }
    vec_each (slice, &slices)
        free(slice->path);
    vec_free(&slices);
    return status;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    return slice_family(p->path) ? RICH_MARKS_RAW : 0;
}

const struct format marks_raw_format = {"marks-raw", HOLDS_MARKS, detect, NULL, read_marks};
