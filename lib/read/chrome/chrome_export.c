/* What `trace-write --to chrome` made. Its events carry their records, so ranks, links and times come back as
 * they were. */
#include "base/message.h"
#include "read/format.h"

static int detect(struct profile *p, bool named)
{
    struct str head = str_trim(input_window(&p->in));
    (void)named;
    return str_starts(head, "{") && str_starts(str_trim(str_after(head, 1)), "\"tracepipe_export\"") &&
           str_find(head, "\"traceEvents\"");
}

static void pass_event(struct reading *run, const struct profile *p, const struct json_value *event,
                       struct record *r, struct buf *line)
{
    struct json_value record = json_member(event, "record");
    record = record.type ? record : json_member(event, "args");
    if (json_member(&record, "type").type != JSON_STRING)
        return;
    line->n = 0;
    json_compact(line, &record);
    memset(buf_reserve(line, INPUT_PADDING), 0, INPUT_PADDING);
    if (record_parse(r, buf_str(line)) == 0)
        pass_record(run, p, r);
}

/* Returns 1 with the next event, 0 at the end of the array, or -1. */
static int next_event(struct reading *run, struct profile *p, struct json_value *event)
{
    for (struct input *in = &p->in;;) {
        struct json j = {.end = in->end};
        const char *start = json_space(&j, in->at + strspn(in->at, " \t\r\n,")),
                   *end = *start == ']' ? start : json_value(&j, start, event, 1);
        if (end && end < in->end) {
            in->at = end;
            return *start != ']';
        }
        if ((!end && j.fault != JSON_CUT && in->end - j.fault_at > 8) || input_window(in).n > INPUT_LIMIT)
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
    p->in.at = str_find(input_window(&p->in), "\"traceEvents\"") + strlen("\"traceEvents\"");
    p->in.at += strspn(p->in.at, " \t\r\n:[");
    while ((got = next_event(run, p, &event)) > 0 && !run->out->error)
        pass_event(run, p, &event, &r, &line);
    record_free(&r);
    buf_free(&line);
    return got < 0 ? -1 : 0;
}

const struct format chrome_export_format = {"tracepipe-export", HOLDS_TABLE, detect, NULL, read_export, true};
