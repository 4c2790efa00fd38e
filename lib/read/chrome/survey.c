/* A look at the first and the last events of a Chrome trace, and at the members around them. */
#include "read/survey.h"

#include "json/token.h"

enum {
    LONGEST_ENVELOPE = 1 << 20, /* what may stand before or after the events; lists of groups make it long */
    SAMPLE_SIZE = 64 << 10,     /* at each end: some hundred events */
    SCAN_SIZE = 1 << 20,
    LONGEST_SIGN = 64, /* of device work, so that none is lost between two windows */
    FIRST_EVENTS = 8,  /* with times: enough to meet one of the host's */
};

/* No span of a profile lasts an hour; a longer one is the profiler's error. */
#define LONGEST_SPAN (INT64_C(3600) * 1000000000)

struct sampler {
    struct survey *s;
    size_t events, events_with_rank;
    int64_t args_rank;        /* of the first event that has one */
    uint64_t label, launcher; /* hashes of the first such pids; 0 before */
};

/* The members of an event that matter here. */
struct sampled_event {
    struct json_value ph, cat, pid, ts, dur, args;
};

static struct json tokenizer(struct str text)
{
    return (struct json){.end = text.p + text.n, .lenient = true};
}

static bool is_launch(struct str category)
{
    return str_ends(category, "_runtime") || str_ends(category, "_driver") || str_is(category, "Runtime");
}

static bool is_frameworks(struct str category)
{
    static const char *const names[] = {"cpu_op", "Operator", "user_annotation", "python_function"};
    return is_launch(category) || str_choose(category, names, COUNT_OF(names)) >= 0;
}

static bool is_device_work(struct str category)
{
    static const char *const names[] = {"kernel", "Kernel", "gpu_memcpy", "Memcpy", "mtia_ccp_events"};
    return str_choose(category, names, COUNT_OF(names)) >= 0;
}

/* The value after the quoted `key` at `p`; null if there is none. */
static struct json_value value_at(struct str text, const char *p)
{
    struct json j = tokenizer(text);
    struct json_value key, value;

    if (json_key(&j, &p, &key) && json_value(&j, p, &value, 1))
        return value;
    return (struct json_value){0};
}

static bool has_device_work(struct str text)
{
    const char *end = text.p + text.n;

    for (const char *p = text.p; (p = str_find(str_between(p, end), "\"cat\"")); p++)
        if (is_device_work(value_at(text, p).text))
            return true;
    return str_find(text, "\"Ascend Hardware\"") || str_find(text, "\"Task Type\"");
}

/* Goes member by member, since a long list of groups may follow and be cut by the window's end. */
static void take_distributed_info(struct survey *s, struct str text)
{
    struct json j = tokenizer(text);
    struct json_value key, value;

    const char *p = str_find(text, "\"distributedInfo\"");
    if (!json_key(&j, &p, &key) || *p != '{')
        return;

    for (p = json_enter(&j, p); json_key(&j, &p, &key); p = json_next(&j, p)) {
        p = json_value(&j, p, &value, 1);
        if (p && p < j.end && str_is(key.text, "rank"))
            s->rank = parse_scaled(value.text, 0);
        if (p && p < j.end && str_is(key.text, "world_size"))
            s->world_size = parse_scaled(value.text, 0);
        if (s->rank != NONE && s->world_size != NONE)
            return;
    }
}

static void take_envelope(struct survey *s, struct str text)
{
    if (s->rank == NONE)
        take_distributed_info(s, text);
    if (s->base == NONE)
        s->base = parse_scaled(value_at(text, str_find(text, "\"baseTimeNanoseconds\"")).text, 0);
}

/* Keeps the first text's hash in `first`, and returns whether this one is another. */
static bool differs(uint64_t *first, struct str text)
{
    if (!*first)
        *first = hash_bytes(text);
    return *first != hash_bytes(text);
}

/* Mergers write the rank into each event's arguments, or before its pid as in "[TP01] 501", or leave the
 * processes as they are. */
static void take_signs_of_merging(struct sampler *sampler, const struct sampled_event *event)
{
    struct survey *s = sampler->s;
    struct str pid = event->pid.text;

    const char *label_end = str_starts(pid, "[") ? str_find(pid, "]") : NULL;
    if (label_end)
        s->several_ranks |= differs(&sampler->label, str_between(pid.p, label_end));
    if (is_launch(event->cat.text))
        s->several_ranks |= differs(&sampler->launcher, pid);

    int64_t rank = parse_int(json_member(&event->args, "rank").text);
    if (rank != NONE && !sampler->events_with_rank++)
        sampler->args_rank = rank;
    s->several_ranks |= rank != NONE && rank != sampler->args_rank;
}

static void take_event(struct sampler *sampler, const struct sampled_event *event)
{
    struct survey *s = sampler->s;
    int64_t ts = parse_scaled(event->ts.text, 3), dur = parse_scaled(event->dur.text, 3);

    if (ts == NONE || str_is(event->ph.text, "M"))
        return;
    sampler->events++;

    /* Events that were never timed stand at 0. */
    if (ts > 0 || dur > 0)
        survey_cover(s, ts, dur > 0 && dur < LONGEST_SPAN ? ts + dur : ts);
    if (s->pid == NONE && is_frameworks(event->cat.text))
        s->pid = parse_int(event->pid.text);
    take_signs_of_merging(sampler, event);
}

/* Returns the end of the object at `p`, or NULL if it is no event. */
static const char *parse_event(struct str text, const char *p, struct sampled_event *event)
{
    static const char *const keys[] = {"ph", "cat", "pid", "ts", "dur", "args"};
    struct json_value *members[] = {&event->ph, &event->cat, &event->pid,
                                    &event->ts, &event->dur, &event->args};
    struct json j = tokenizer(text);
    struct json_value key, value;

    *event = (struct sampled_event){0};
    for (p = json_enter(&j, p); json_key(&j, &p, &key); p = json_next(&j, p)) {
        p = json_value(&j, p, &value, 1);
        int member = str_choose(key.text, keys, COUNT_OF(keys));
        if (p && member >= 0)
            *members[member] = value;
    }
    return event->ph.type == JSON_STRING ? p : NULL;
}

/* Takes up to `most` events with times, of those that start from `p` on and before `limit`. */
static void sample(struct sampler *sampler, struct str text, const char *p, const char *limit, size_t most)
{
    size_t before = sampler->events;

    while (p < limit && sampler->events - before < most && (p = memchr(p, '{', (size_t)(limit - p)))) {
        struct sampled_event event;
        const char *end = parse_event(text, p, &event);
        if (end)
            take_event(sampler, &event);
        p = end ? end : p + 1;
    }
}

/* The bracket that opens the events, or NULL. */
static const char *find_events(struct str head)
{
    struct str text = str_trim(head);
    return str_starts(text, "[") ? text.p : str_find(text, "\"traceEvents\"");
}

static void survey_head(struct sampler *sampler, struct input *in, size_t max_events)
{
    if (!find_events(input_window(in)) && input_want(in, LONGEST_ENVELOPE))
        return;

    struct str head = input_window(in);
    const char *events = find_events(head);
    take_envelope(sampler->s, head);
    if (events)
        sample(sampler, head, events, in->end, max_events);
}

/* Moves on until the window holds the end of the file. While no device work is known, it looks for some on
 * the way, and with `hurry` stops at the first. */
static int scan(struct survey *s, struct input *in, bool hurry)
{
    size_t kept = hurry ? LONGEST_SIGN : LONGEST_ENVELOPE;

    for (size_t seen = 0;; seen = kept - LONGEST_SIGN) {
        if (input_want(in, kept + SCAN_SIZE))
            return -1;
        if (s->device_work != DEVICE_WORK_PRESENT && has_device_work(str_after(input_window(in), seen)))
            s->device_work = DEVICE_WORK_PRESENT;
        if (in->eof || (hurry && s->device_work == DEVICE_WORK_PRESENT))
            return 0;
        in->at = in->end - kept;
    }
}

static void survey_tail(struct sampler *sampler, struct str tail)
{
    take_envelope(sampler->s, tail);

    /* The envelope may be longer than a sample. */
    size_t before = sampler->events;
    for (size_t limit = tail.n; limit && sampler->events - before < FIRST_EVENTS;) {
        size_t from = limit - MIN(limit, (size_t)SAMPLE_SIZE);
        sample(sampler, tail, tail.p + from, tail.p + limit, SIZE_MAX);
        limit = from;
    }
}

static uint64_t hash_end(struct str text)
{
    return hash_bytes(str_after(text, text.n - MIN(text.n, (size_t)SAMPLE_SIZE)));
}

static void survey_whole(struct sampler *sampler, struct input *in)
{
    struct survey *s = sampler->s;
    uint64_t first_byte = input_offset(in, in->at);

    if (input_want(in, SAMPLE_SIZE))
        return;
    uint64_t head_hash = hash_bytes((struct str){in->at, MIN(input_window(in).n, (size_t)SAMPLE_SIZE)});
    survey_head(sampler, in, SIZE_MAX);

    bool skips_middle = input_can_seek(in) && in->size > first_byte + LONGEST_ENVELOPE;
    if (skips_middle)
        input_seek(in, in->size - LONGEST_ENVELOPE);
    if (scan(s, in, false))
        return;
    survey_tail(sampler, input_window(in));
    s->fingerprint =
        hash_bytes(KEY((int64_t)head_hash, (int64_t)hash_end(input_window(in)), (int64_t)in->end_offset));

    /* A cut file may have lost its events, which is for reading to report. */
    struct str end = str_trim(input_window(in));
    bool is_closed = !input_was_cut(in) && (str_ends(end, "}") || str_ends(end, "]"));
    s->is_empty = is_closed && !sampler->events && in->end_offset < LONGEST_ENVELOPE;

    if (skips_middle && s->device_work != DEVICE_WORK_PRESENT) {
        input_seek(in, first_byte);
        if (scan(s, in, true))
            return;
    }
    if (is_closed && s->device_work != DEVICE_WORK_PRESENT)
        s->device_work = DEVICE_WORK_ABSENT;

    if (s->rank == NONE && !s->several_ranks && sampler->events_with_rank > sampler->events / 2)
        s->rank = sampler->args_rank;
}

void chrome_survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    struct sampler sampler = {.s = s};

    if (depth == SURVEY_WHOLE) {
        survey_whole(&sampler, &p->in);
        return;
    }

    survey_head(&sampler, &p->in, FIRST_EVENTS);
    bool has_envelope = !str_starts(str_trim(input_window(&p->in)), "[");
    s->wants_whole = (has_envelope && s->rank == NONE) || sampler.label || sampler.events_with_rank;
}
