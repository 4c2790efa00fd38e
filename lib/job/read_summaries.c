#include "job/read_summaries.h"

#define TYPE_KEY "{\"type\":\""

enum taker { VERDICT = 1, TABLES = 2 };

/* The frequent types of record, which this thread need not parse. */
static const struct {
    struct str type;
    enum taker takers;
} routes[] = {
#define ROUTE(type, takers) \
    { \
        {type, sizeof type - 1}, takers \
    }
    ROUTE("span", VERDICT),
    ROUTE("comm_collective", TABLES),
    ROUTE("gap", TABLES),
    ROUTE("rank_activity", VERDICT),
    ROUTE("rank_kernel", VERDICT),
    ROUTE("rank_graph", VERDICT),
    ROUTE("rank_idle", VERDICT | TABLES),
    ROUTE("stat", TABLES),
    ROUTE("efficiency", TABLES),
    ROUTE("overlap", TABLES),
    ROUTE("launch", TABLES),
    ROUTE("counter", TABLES),
    ROUTE("comm_wait", VERDICT | TABLES),
    ROUTE("comm_time", TABLES),
    ROUTE("comm_bandwidth", TABLES),
    ROUTE("comm_packet", TABLES),
    ROUTE("comm_link", TABLES),
};

struct summary_reading {
    const struct summary_takers *to;
    struct stream stream;
    struct rows verdict;
};

static void send_line(struct summary_reading *s, struct str line, enum taker takers)
{
    if (takers & VERDICT)
        rows_send(&s->verdict, &s->stream, line);
    if (takers & TABLES)
        rows_send(s->to->tables, &s->stream, line);
}

static bool send_unparsed(void *reading, struct str line)
{
    if (!str_starts(line, TYPE_KEY))
        return false;

    struct str rest = str_after(line, strlen(TYPE_KEY));
    const char *quote = memchr(rest.p, '"', rest.n);
    for (size_t i = 0; quote && i < COUNT_OF(routes); i++) {
        if (str_equal(str_between(rest.p, quote), routes[i].type)) {
            send_line(reading, line, routes[i].takers);
            return true;
        }
    }
    return false;
}

static void send_record(struct summary_reading *s, struct record *r)
{
    if (record_is(r, "rank_step"))
        page_set_summary(s->to->page, record_rank(r), s->stream.paths[s->stream.opened - 1]);
    if (record_is(r, "utilization"))
        verdict_text_add(s->to->text, r);

    send_line(s, r->line, is_only_for_verdict(r) ? VERDICT : VERDICT | TABLES);
}

static int take_for_verdict(void *run, struct record *r)
{
    return verdict_run_take_record(run, r);
}

int read_summaries(const name_list *paths, struct str more, const struct summary_takers *takers)
{
    struct summary_reading s = {takers, {paths->v, paths->n, send_unparsed, &s}};
    struct record record = {0};
    enum stream_result got;

    rows_start(&s.verdict, take_for_verdict, takers->verdict);
    while ((got = stream_next(&s.stream, &record)) == STREAM_RECORD)
        send_record(&s, &record);
    record_free(&record);
    stream_close(&s.stream);

    rows_end_files(&s.verdict, more);
    rows_end_files(takers->tables, more);
    return rows_finish(&s.verdict, got == STREAM_END ? 0 : -1);
}
