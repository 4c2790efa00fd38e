#include "record/stream.h"

#include <inttypes.h>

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
    const struct json_value *given = record_get(r, F_epoch);
    int64_t epoch = parse_scaled(given->text, 0);
    if (given->type != JSON_NULL && epoch == NONE)
        record_refuse(r, STR("epoch"), given, "nanoseconds, as a string");
    if (record_check(r))
        return -1;

    if (version > FORMAT_VERSION)
        return fail("the records are of format version %" PRId64
                    ", and this release reads up to %d; upgrade tracepipe",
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

/* Goes on from the file that has ended, if any. Returns 1, 0 after the last file, or -1. */
static int next_file(struct stream *s)
{
    if (s->in.window && input_was_cut(&s->in))
        return fail("%s: the gzip stream is cut short or damaged after line %" PRIu64, s->in.name, s->line);
    if (!s->count)
        return 0;

    input_close(&s->in);
    if (input_open(&s->in, *s->paths))
        return -1;
    s->paths++;
    s->count--;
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

/* The next record of the files themselves, which may be a pack. */
HOT_INLINE enum stream_result next_stored(struct stream *s, struct record *r)
{
    struct str line;
    do {
        int got = next_line(s, &line);
        if (got <= 0)
            return got ? STREAM_FAILED : STREAM_END;
    } while (!has_content(&line));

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
    if (unpack_row(&s->pack) > 0 && record_parse(r, unpack_line(&s->pack)) == 0)
        return STREAM_RECORD;

    stream_locate(s);
    return STREAM_BAD_RECORD;
}

enum stream_result stream_next(struct stream *s, struct record *r)
{
    while (!s->pack.rows.n) {
        enum stream_result got = next_stored(s, r);
        if (got != STREAM_RECORD || s->gives_packs || !is_pack(r))
            return got;
        unpack_begin(&s->pack, r);
    }
    return next_unpacked(s, r);
}

void stream_close(struct stream *s)
{
    unpacker_free(&s->pack);
    input_close(&s->in);
    map_free(&s->epochs);
}
