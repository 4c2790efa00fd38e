#include "record/stream.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/manifest.h"
#include "base/message.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int stream_locate(const struct stream *s)
{
    return fail("%s:%" PRIu64 ": %s", s->in.name, s->line, failure());
}

int64_t stream_epoch(const struct stream *s, int64_t rank)
{
    const int64_t *epoch = map_find(&s->epochs, KEY(rank));
    return epoch ? *epoch : NONE;
}

static int check_source(struct stream *s, struct record *r)
{
    int64_t rank = record_rank(r);
    int64_t version = record_int_named(r, "format_version");
    const struct json_value *given = record_field(r, "epoch");
    int64_t epoch = parse_scaled(given->text, 0);
    if (given->type != JSON_NULL && epoch == NONE)
        record_refuse(r, STR("epoch"), given, "nanoseconds, as a string");
    if (record_check(r))
        return -1;

    if (version > FORMAT_VERSION)
        return fail("the records are of format version %" PRId64
                    ", and this version reads up to %d; upgrade tracepipe",
                    version, FORMAT_VERSION);
    if (epoch == NONE)
        return 0;

    int64_t known = stream_epoch(s, rank);
    if (known != NONE && known != epoch)
        return fail("rank %" PRId64 " has two epochs, %" PRId64 " and %" PRId64
                    "; read its files with one trace-read, or give both the same --epoch",
                    rank, known, epoch);
    *map_at(&s->epochs, KEY(rank)) = epoch;
    return 0;
}

static bool is_bulk_record(const struct record *r)
{
    return record_is(r, "bulk") && record_field(r, "bulk_file")->type == JSON_STRING;
}

/* By the file itself, however its path is spelled. */
static bool is_operand(struct stream *s, const char *path)
{
    struct stat info;
    if (!s->operands.items.n) {
        for (size_t i = 0; i < s->count; i++)
            if (stat(s->paths[i], &info) == 0)
                intern_add(&s->operands, KEY((int64_t)info.st_dev, (int64_t)info.st_ino));
    }

    if (stat(path, &info))
        return false;
    return intern_find(&s->operands, KEY((int64_t)info.st_dev, (int64_t)info.st_ino)) != NO_ID;
}

/* Every job has files of the same names, so a summary that was copied may lie beside another's. */
static int check_bulk(const char *path, int64_t crc)
{
    struct fingerprint print;
    if (fingerprint_file(path, &print))
        return fail("the rest of this summary is in %s; keep the two files together", failure());
    if (crc != NONE && crc != print.crc)
        return fail("%s is damaged, or belongs to another summary; copy the two files again", path);
    return 0;
}

/* Takes over `path`. */
static int open_bulk(struct stream *s, char *path)
{
    struct input bulk;
    if (input_open_bytes(&bulk, path)) {
        xfree(path);
        return -1;
    }

    s->bulk = (struct bulk_detour){.path = path, .summary = s->in, .line = s->line};
    s->in = bulk;
    s->line = 0;
    return 0;
}

/* Goes on in the file that a `bulk` record names, unless that is an operand too, and so is read anyway. */
static int enter_bulk(struct stream *s, struct record *r)
{
    struct str name = record_text(r, record_field(r, "bulk_file"));
    if (s->bulk.path || !name.n || memchr(name.p, '/', name.n))
        return fail("a bulk record must be in a summary, and name a file in the same folder");

    /* A pipe has no folder, and a file of that name in the working folder may be another job's. */
    struct stat info;
    if (stat(s->in.name, &info) || !S_ISREG(info.st_mode))
        return fail(
            "the rest of this summary is in %.*s, which cannot be found from a pipe; name the summary "
            "as a file, or pipe it from trace-write --to ndjson FILE",
            STR_ARG(name));

    struct str folder = str_between(s->in.name, path_base(s->in.name));
    char *path = xprintf("%.*s%.*s", STR_ARG(folder), STR_ARG(name));
    int status = check_bulk(path, record_int_named(r, "crc32"));
    if (!status && !is_operand(s, path))
        return open_bulk(s, path);

    xfree(path);
    return status;
}

static void leave_bulk(struct stream *s)
{
    input_close(&s->in);
    xfree(s->bulk.path);
    s->in = s->bulk.summary;
    s->line = s->bulk.line;
    s->bulk = (struct bulk_detour){0};
}

/* Goes on from the file that has ended, if any. Returns 1, 0 after the last file, or -1. */
static int next_file(struct stream *s)
{
    if (s->in.window && input_was_cut(&s->in))
        return fail("%s: the gzip stream is cut short or damaged after line %" PRIu64, s->in.name, s->line);
    if (s->bulk.path) {
        leave_bulk(s);
        return 1;
    }
    if (s->opened == s->count)
        return 0;

    input_close(&s->in);
    if (input_open(&s->in, s->paths[s->opened]))
        return -1;
    s->opened++;
    s->line = 0;
    return 1;
}

/* Returns 1 with the next line of any file, 0 after the last file, or -1. */
static int next_line(struct stream *s, struct str *line)
{
    for (;;) {
        int got = s->in.window ? input_line(&s->in, line) : 0;
        if (got > 0)
            s->line++;
        if (got)
            return got;

        got = next_file(s);
        if (got <= 0)
            return got;
    }
}

/* Whether a line holds more than spaces. It loses its byte-order mark, which `cat` leaves in mid-stream. */
static bool has_content(struct str *line)
{
    if (*line->p == '{')
        return true;

    if (str_starts(*line, BYTE_ORDER_MARK))
        *line = str_after(*line, strlen(BYTE_ORDER_MARK));
    return str_trim(*line).n > 0;
}

/* The next record of the files themselves, which may stand for others. */
HOT_INLINE enum stream_result next_stored(struct stream *s, struct record *r)
{
    struct str line;
    do {
        int got = next_line(s, &line);
        if (got <= 0)
            return got ? STREAM_FAILED : STREAM_END;
    } while (!has_content(&line) || (s->divert && s->divert(s->context, line)));

    if (unlikely(record_parse(r, line))) {
        stream_locate(s);
        return STREAM_BAD_RECORD;
    }
    if (line.p[line.n - 1] == '\r')
        r->line.n--;

    if (unlikely(record_is(r, "source")) && check_source(s, r)) {
        stream_locate(s);
        return r->faulty ? STREAM_BAD_RECORD : STREAM_FAILED;
    }
    return STREAM_RECORD;
}

static enum stream_result next_unpacked(struct stream *s, struct record *r)
{
    if (unpack_next(&s->pack, r) == 0)
        return STREAM_RECORD;

    stream_locate(s);
    return STREAM_BAD_RECORD;
}

enum stream_result stream_next(struct stream *s, struct record *r)
{
    while (!s->pack.rows.n) {
        enum stream_result got = next_stored(s, r);
        if (got != STREAM_RECORD)
            return got;

        if (is_packed(r)) {
            unpack_begin(&s->pack, r);
        } else if (!is_bulk_record(r)) {
            return STREAM_RECORD;
        } else if (enter_bulk(s, r)) {
            stream_locate(s);
            return STREAM_BAD_RECORD;
        }
    }
    return next_unpacked(s, r);
}

void stream_close(struct stream *s)
{
    if (s->bulk.path)
        leave_bulk(s);
    intern_free(&s->operands);
    unpacker_free(&s->pack);
    input_close(&s->in);
    map_free(&s->epochs);
}
