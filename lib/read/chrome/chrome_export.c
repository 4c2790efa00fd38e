/* What `trace-write --to chrome` made. Its events carry their records, so ranks, links and times come back as
 * they were. */
#include "base/message.h"
#include "read/format.h"

#define EVENTS_KEY "\"traceEvents\""

/* A token that the window's end has cut, such as `fals` or `\u00`, is a fault within this many bytes of it.
 */
enum { LONGEST_CUT_TOKEN = 8 };

static int detect(struct profile *p, bool named)
{
    struct str head = str_trim(input_window(&p->in));
    (void)named;
    return str_starts(head, "{") && str_starts(str_trim(str_after(head, 1)), "\"tracepipe_export\"") &&
           str_find(head, EVENTS_KEY);
}

/* A counter has its record beside its `args`. An event that carries none was drawn from the others. */
static void pass_event(struct reading *run, const struct profile *p, const struct json_value *event,
                       struct record *r, struct buf *line)
{
    struct json_value record = json_member(event, "record");
    if (record.type == JSON_NULL)
        record = json_member(event, "args");
    if (json_member(&record, "type").type != JSON_STRING)
        return;

    line->n = 0;
    json_compact(line, &record);
    pad_for_parsing(line);
    if (record_parse(r, buf_str(line)) == 0)
        pass_record(run, p, r);
}

/* Returns 1 with the next event, 0 at the end of the array, or -1. */
static int next_event(struct reading *run, struct profile *p, struct json_value *event)
{
    struct input *in = &p->in;
    for (;;) {
        struct json j = {.end = in->end};
        const char *start = json_space(&j, in->at + strspn(in->at, " \t\r\n,"));
        if (*start == ']')
            return 0;

        const char *end = json_value(&j, start, event, 1);
        if (end && end < in->end) {
            in->at = end;
            return 1;
        }

        bool broken = !end && j.fault != JSON_CUT && in->end - j.fault_at > LONGEST_CUT_TOKEN;
        if (broken || input_window(in).n > INPUT_LIMIT)
            return fail("%s: byte %llu: not valid JSON, or over the limit of 64 MiB", in->name,
                        (unsigned long long)input_offset(in, start));

        if (in->eof)
            return report_cut(run, p, in->end_offset);
        if (input_more(in) < 0)
            return -1;
    }
}

static int read_export(struct reading *run, struct profile *p)
{
    struct json_value event;
    struct record r = {0};
    struct buf line = {0};
    int got;

    p->in.at = str_find(input_window(&p->in), EVENTS_KEY) + strlen(EVENTS_KEY);
    p->in.at += strspn(p->in.at, " \t\r\n:[");

    while ((got = next_event(run, p, &event)) > 0 && !run->out->error)
        pass_event(run, p, &event, &r, &line);

    record_free(&r);
    buf_free(&line);
    return got < 0 ? -1 : 0;
}

const struct format chrome_export_format = {"tracepipe-export", HOLDS_TABLE, detect, NULL, read_export, true};
