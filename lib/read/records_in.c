/* Records as input to trace-read, which passes them on. */
#include "base/message.h"
#include "read/format.h"
#include "record/put.h"
#include "record/stream.h"

static int detect(struct profile *p, bool named)
{
    struct str rest = str_trim(input_window(&p->in)), line;
    struct record r = {0};
    if (p->db || !str_split(&rest, "\n", &line) || record_parse(&r, line)) {
        record_free(&r);
        return 0;
    }
    bool typed = record_get(&r, F_type)->type == JSON_STRING,
         trace = record_field(&r, "traceEvents")->type != JSON_NULL;
    bool lines = rest.p && str_starts(str_trim(rest), "{") && record_field(&r, "ph")->type == JSON_NULL;
    record_free(&r);
    return !trace && (typed || (named && lines));
}

static bool is_kept(const struct record *r, unsigned keep)
{
    if (keep == KEEP_ALL || record_is(r, "source"))
        return true;
    return keep & (record_is(r, "span") ? 1U << record_kind(r) : keep_bits(record_get(r, F_type)->text));
}

static void put_with_rank(struct buf *out, const struct record *r, int64_t rank)
{
    buf_char(out, '{');
    vec_each (member, &r->members) {
        if (str_is(member->key.text, "rank"))
            continue;
        json_compact(out, &member->key);
        buf_char(out, ':');
        json_compact(out, &member->value);
        buf_char(out, ',');
    }
    buf_printf(out, "\"rank\":%lld}\n", (long long)rank);
}

void pass_record(const struct reading *run, const struct profile *p, const struct record *r)
{
    if (!is_kept(r, run->keep))
        return;
    if (p->rank == NONE || p->rank == parse_int(record_get(r, F_rank)->text))
        put_line(run->out, r->line);
    else
        put_with_rank(run->out, r, p->rank);
}

static int read_records(struct reading *run, struct profile *p)
{
    struct stream stream = {.in = p->in};
    struct record r = {0};
    enum stream_result result;
    p->in = (struct input){0};
    while ((result = stream_next(&stream, &r)) == STREAM_RECORD && !run->out->error)
        pass_record(run, p, &r);
    stream_close(&stream);
    record_free(&r);
    return result < 0 ? -1 : 0;
}

const struct format records_format = {"records", HOLDS_TABLE, detect, NULL, read_records, true};
