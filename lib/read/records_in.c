/* Records as input to trace-read, which passes them on. */
#include "base/message.h"
#include "read/format.h"
#include "record/put.h"
#include "record/stream.h"

/* The ranks whose marks were given the user's tick rate. */
typedef MAP(bool) rank_set;

static int detect(struct profile *p, bool named)
{
    struct str rest = str_trim(input_window(&p->in)), line;
    struct record r = {0};
    bool fits = false;

    if (!p->db && str_split(&rest, "\n", &line) && !record_parse(&r, line)) {
        bool has_type = record_get(&r, F_type)->type == JSON_STRING;
        bool is_trace = record_field(&r, "traceEvents")->type != JSON_NULL;
        bool is_event = record_field(&r, "ph")->type != JSON_NULL;
        bool more_follow = rest.p && str_starts(str_trim(rest), "{");

        fits = !is_trace && (has_type || (named && more_follow && !is_event));
    }

    record_free(&r);
    return fits;
}

static bool is_kept(const struct record *r, unsigned keep)
{
    if (keep == KEEP_ALL || record_is(r, "source"))
        return true;
    if (record_is(r, "span"))
        return keep & 1U << record_kind(r);
    return keep & keep_bits(record_get(r, F_type)->text);
}

/* Writes the record with another rank, unless that is NONE, and another tick rate, unless that is 0. */
static void put_changed(struct buf *out, const struct record *r, int64_t rank, double tick_mhz)
{
    char separator = '{';

    vec_each (member, &r->members) {
        if (rank != NONE && str_is(member->key.text, "rank"))
            continue;

        buf_char(out, separator);
        json_compact(out, &member->key);
        buf_char(out, ':');
        if (tick_mhz > 0 && str_is(member->key.text, "tick_mhz"))
            buf_double(out, tick_mhz);
        else
            json_compact(out, &member->value);
        separator = ',';
    }

    if (rank != NONE)
        buf_printf(out, "%c\"rank\":%lld", separator, (long long)rank);
    put_end(out);
}

void pass_record(const struct reading *run, const struct profile *p, const struct record *r)
{
    if (!is_kept(r, run->keep))
        return;

    bool keeps_rank = p->rank == NONE || p->rank == parse_int(record_get(r, F_rank)->text);
    bool keeps_rate =
        !(run->tick_mhz > 0) || !record_is(r, "source") || record_field(r, "tick_mhz")->type == JSON_NULL;

    if (keeps_rank && keeps_rate)
        put_line(run->out, r->line);
    else
        put_changed(run->out, r, keeps_rank ? NONE : p->rank, keeps_rate ? 0 : run->tick_mhz);
}

/* The tick rate travels in a `source`, and marks that come as records may have none that states it. */
static void state_tick_rate(struct reading *run, const struct profile *p, const struct record *r,
                            rank_set *stated)
{
    bool states_rate = record_is(r, "source") && record_field(r, "tick_mhz")->type != JSON_NULL;
    if (!states_rate && !record_is(r, "mark"))
        return;

    int64_t rank = p->rank != NONE ? p->rank : parse_scaled(record_get(r, F_rank)->text, 0);
    if (rank == NONE)
        rank = 0;

    bool *is_stated = map_at(stated, KEY(rank));
    if (!*is_stated && !states_rate) {
        put_begin(run->out, "source", rank);
        put_int(run->out, "format_version", FORMAT_VERSION);
        put_text(run->out, "path", p->path);
        put_text(run->out, "format", "marks-records");
        put_int_if(run->out, "device", parse_scaled(record_get(r, F_device)->text, 0));
        put_real(run->out, "tick_mhz", run->tick_mhz);
        put_end(run->out);
    }
    *is_stated = true;
}

static int read_records(struct reading *run, struct profile *p)
{
    struct stream stream = {.in = p->in};
    struct record r = {0};
    rank_set stated = {0};
    enum stream_result result;

    /* The stream owns the file from here on. */
    p->in = (struct input){0};
    while ((result = stream_next(&stream, &r)) == STREAM_RECORD && !run->out->error) {
        if (run->tick_mhz > 0)
            state_tick_rate(run, p, &r, &stated);
        pass_record(run, p, &r);
    }

    stream_close(&stream);
    record_free(&r);
    map_free(&stated);
    return result < 0 ? -1 : 0;
}

const struct format records_format = {
    .name = "records", .content = HOLDS_TABLE, .detect = detect, .read = read_records, .has_ranks = true};
