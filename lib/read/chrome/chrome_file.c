/* The document around a Chrome trace's events: its members, finding the way on after a broken event, and
 * threads.
 *
 * A large file is cut into stretches, which threads read ahead. A thread guesses where the first event of its
 * stretch begins. Its work counts only if the stretch before ended exactly there, so the result never depends
 * on the guess. */
#include <inttypes.h>
#include <tracepipe/points.h>

#include "base/in_order.h"
#include "base/message.h"
#include "read/chrome/chrome.h"
#include "read/kineto/kineto.h"

enum { STRETCH_SIZE = 4 << 20, MAX_THREADS = 64 };

/* Why a step of the reading stopped. */
enum outcome { FAILED = -1, GO_ON, ARRAY_END, FILE_END, CUT };

static int refuse(const struct input *in, const struct json *j)
{
    uint64_t offset = input_offset(in, in->at);
    if (j->fault == JSON_TOO_DEEP)
        return fail("%s: byte %" PRIu64 ": nesting is deeper than the limit of %d", in->name, offset,
                    JSON_MAX_DEPTH);
    return fail("%s: byte %" PRIu64 ": a single event or value is over the limit of 64 MiB", in->name,
                offset);
}

static struct json tokenizer(const struct input *in)
{
    return (struct json){.end = in->end, .lenient = true};
}

/* After a fault: 1 if more bytes came and the same place is worth another try, 0 if the fault stands, or -1.
 */
static int extend(struct input *in, const struct json *j)
{
    if (j->fault == JSON_TOO_DEEP || (j->fault == JSON_CUT && input_window(in).n > INPUT_LIMIT))
        return refuse(in, j);
    if (j->fault != JSON_CUT || in->eof)
        return 0;
    /* Doubling keeps the retries on one huge event linear. */
    return input_want(in, MIN(input_window(in).n * 2, (size_t)INPUT_LIMIT) + 1) ? -1 : 1;
}

/* Moves to the next byte that is neither a space nor a comma. FILE_END when there is none. */
HOT_INLINE enum outcome skip_separators(struct input *in)
{
    for (;;) {
        const char *p = in->at;
        while (*p == ',' || *p == ' ' || *p == '\n' || *p == '\r' || *p == '\t')
            p++;
        in->at = p;
        if (p < in->end)
            return GO_ON;
        int more = input_more(in);
        if (more <= 0)
            return more ? FAILED : FILE_END;
    }
}

/* Whether the byte at `offset` into the window follows a comma, a line break or another object. */
static bool may_start_event(const struct input *in, size_t offset)
{
    while (offset && in->at[offset - 1] == ' ')
        offset--;
    return offset && in->at[offset - 1] && strchr(",\n\t}", in->at[offset - 1]);
}

/* Moves to the next whole event after the window's first byte, and counts the broken ones that it passes. At
 * FILE_END the window still starts where it did, unless that lies over 64 MiB back. */
static enum outcome find_event(struct input *in, size_t *passed)
{
    for (size_t offset = 1;;) {
        const char *brace =
            offset < input_window(in).n ? memchr(in->at + offset, '{', input_window(in).n - offset) : NULL;
        offset = brace ? (size_t)(brace - in->at) : input_window(in).n;
        struct json j = tokenizer(in);
        enum event_result result = EVENT_UNUSABLE;
        bool candidate = brace && may_start_event(in, offset);

        if (candidate && chrome_event(NULL, &j, brace, &result) && result == EVENT_READ) {
            in->at = brace;
            return GO_ON;
        }

        if (brace && (j.fault != JSON_CUT || in->eof)) {
            *passed += j.fault == JSON_BROKEN &&
                       (str_starts(str_between(brace, in->end), "{\"ph\"") || in->at[offset - 1] == '\n');
            offset++;
        } else if (in->eof) {
            return FILE_END;
        } else if (input_window(in).n > INPUT_LIMIT) {
            return refuse(in, &j);
        } else if (input_want(in, input_window(in).n * 2 + 1)) {
            return FAILED;
        }
    }
}

/* Whether all that follows the bracket at `p` is a proper end of the document. */
static bool closes_document(const struct input *in, const char *p)
{
    struct json j = tokenizer(in);
    struct json_value key, value;
    p = json_space(&j, p + 1);
    if (p == in->end)
        return true;
    for (p = json_next(&j, p); json_key(&j, &p, &key); p = json_next(&j, p))
        p = json_value(&j, p, &value, 1);
    return p && json_space(&j, p) == in->end;
}

/* The last event is broken, and not cut, if the array is closed after it. */
static bool find_array_end(struct input *in)
{
    char before = 0;
    for (const char *p = in->at; p < in->end; p++) {
        if (*p == ']' && (before == '}' || p[-1] == '\n') && closes_document(in, p)) {
            in->at = p;
            return true;
        }
        if ((unsigned char)*p > ' ' && *p != ',')
            before = *p;
    }
    return false;
}

static void note(size_t *count, uint64_t *first, size_t more, uint64_t offset)
{
    if (!*count)
        *first = offset;
    *count += more;
}

static enum outcome recover(struct chrome_part *part, struct input *in)
{
    uint64_t offset = input_offset(in, in->at);
    size_t passed = 1;
    enum outcome outcome = find_event(in, &passed);
    if (outcome == FAILED)
        return FAILED;
    if (outcome == FILE_END && !find_array_end(in))
        return CUT;

    note(&part->broken, &part->first_broken, passed, offset);
    return GO_ON;
}

/* An event may hold a stray bracket, so this one must be followed by what can follow the array. */
static enum outcome end_array(struct chrome_part *part, struct input *in)
{
    enum { LOOK_AHEAD = 256 };
    if (input_want(in, LOOK_AHEAD))
        return FAILED;

    struct json j = tokenizer(in);
    const char *p = json_space(&j, in->at + 1);
    if (*p == ',')
        p = json_space(&j, p + 1);
    return *p == '{' ? recover(part, in) : ARRAY_END;
}

HOT_INLINE enum outcome read_event(struct chrome_part *part, struct input *in)
{
    struct json j = tokenizer(in);
    enum event_result result;
    const char *end = *in->at == '{' ? chrome_event(part, &j, in->at, &result) : NULL;
    if (unlikely(!end)) {
        int more = extend(in, &j);
        if (more)
            return more < 0 ? FAILED : GO_ON;
        return *in->at == ']' ? end_array(part, in) : recover(part, in);
    }

    if (unlikely(end - in->at > INPUT_LIMIT))
        return refuse(in, &j);
    if (unlikely(j.flaws)) {
        note(&part->repaired, &part->first_repaired, 1, input_offset(in, in->at));
        part->misfit_bytes |= (j.flaws & JSON_NOT_UTF8) != 0;
    }
    /* Some writers close the array with an empty object. */
    if (unlikely(result != EVENT_READ) && *json_enter(&j, in->at) != '}')
        note(&part->broken, &part->first_broken, 1, input_offset(in, in->at));
    in->at = end;
    return GO_ON;
}

/* Reads events until one starts at `limit` or later, which gives GO_ON. */
static enum outcome read_events(struct chrome_part *part, struct input *in, uint64_t limit)
{
    TP_TASK_SCOPE(ParseEvents);
    enum outcome outcome;
    while ((outcome = skip_separators(in)) == GO_ON && input_offset(in, in->at) < limit &&
           (outcome = read_event(part, in)) == GO_ON)
        continue;
    return outcome;
}

void chrome_part_free(struct chrome_part *part)
{
    timeline_free(&part->timeline);
    buf_free(&part->scratch);
    buf_free(&part->ids);
    vec_free(&part->counters);
    map_free(&part->input_details);
    map_free(&part->rank_lists);
    vec_free(&part->needs_values);
    vec_free(&part->name_kinds);
}

/* What a thread has read ahead. */
struct stretch {
    struct chrome_part part;
    uint64_t begin, end; /* offsets; 0 if it found no event */
};

struct array_reading {
    struct chrome_part *part;
    struct input *in;
    enum outcome outcome;

    struct input file; /* a copy of `in` as it was at first, for the other threads */
    uint64_t start;
    size_t count;
    struct stretch **stretches; /* NULL for one that was not read ahead */
};

/* The events of a stretch begin before this offset. */
static uint64_t limit_of(const struct array_reading *a, size_t index)
{
    return index + 1 < a->count ? a->start + STRETCH_SIZE * (index + 1) : UINT64_MAX;
}

/* Stops at whatever is unusual. The main thread goes on from there, and meets it again. */
static void read_ahead(void *reading, size_t index)
{
    const struct array_reading *a = reading;
    struct stretch *s = a->stretches[index] = xcalloc(1, sizeof *s);
    s->part.keep_args = a->part->keep_args;
    s->part.only_clock = a->part->only_clock;
    s->part.in_object = a->part->in_object;
    timeline_init(&s->part.timeline);

    struct input in;
    size_t passed = 0;
    input_fork(&in, &a->file, limit_of(a, index - 1));
    if (find_event(&in, &passed) == GO_ON) {
        s->begin = input_offset(&in, in.at);
        read_events(&s->part, &in, limit_of(a, index));
        s->end = input_offset(&in, in.at);
    }
    input_close(&in);
}

static void drop_stretch(struct array_reading *a, size_t index)
{
    if (a->stretches[index])
        chrome_part_free(&a->stretches[index]->part);
    xfree(a->stretches[index]);
    a->stretches[index] = NULL;
}

/* Room for as many events as the stretches so far suggest spares copying them as they grow. The first
 * stretches may hold other sorts of event than the rest, so it looks only so far ahead. */
static void make_room(struct timeline *t, size_t done, size_t count)
{
    enum { FURTHEST = 64 };
    size_t by_stretch = t->events.n / done + 1;
    if (t->stored || t->events.cap - t->events.n >= 2 * by_stretch || done == count)
        return;

    size_t expected = t->events.n + by_stretch * MIN(count - done, (size_t)FURTHEST);
    vec_reserve(&t->events, MIN(expected, timeline_max_held()) + 2 * by_stretch);
}

/* Does what needs only the new events, while they are in the cache, and then lets them leave the memory. */
static void settle(struct chrome_part *part)
{
    struct timeline *t = &part->timeline;
    for (size_t i = part->settled; i < t->events.n; i++) {
        part->forms |= 1U << t->events.v[i].form;
        part->categories |= 1U << t->events.v[i].category;
    }
    kineto_classify(part);

    timeline_store(t);
    part->settled = t->events.n;
}

static bool finish_stretch(void *reading, size_t index)
{
    struct array_reading *a = reading;
    struct chrome_part *part = a->part;
    struct stretch *s = a->stretches[index];

    if (s && s->begin == input_offset(a->in, a->in->at)) {
        note(&part->repaired, &part->first_repaired, s->part.repaired, s->part.first_repaired);
        note(&part->broken, &part->first_broken, s->part.broken, s->part.first_broken);
        part->misfit_bytes |= s->part.misfit_bytes;
        timeline_append(&part->timeline, &s->part.timeline);
        input_seek(a->in, s->end);
        progress(a->in->name, s->end, a->in->size);
    }
    drop_stretch(a, index);

    /* A pipe or a gzip file is all one stretch. */
    do {
        uint64_t offset = input_offset(a->in, a->in->at);
        if (offset < limit_of(a, index))
            a->outcome = read_events(part, a->in, MIN(limit_of(a, index), offset + STRETCH_SIZE));
        settle(part);
    } while (a->outcome == GO_ON && input_offset(a->in, a->in->at) < limit_of(a, index));

    make_room(&part->timeline, index + 1, a->count);
    return a->outcome == GO_ON;
}

static enum outcome read_array(struct chrome_part *part, struct input *in, size_t threads)
{
    uint64_t start = input_offset(in, ++in->at), length = in->size > start ? in->size - start : 0;
    struct array_reading a = {part, in, GO_ON, .file = *in, .start = start, .count = 1};
    if (input_can_seek(in))
        a.count = MAX(length / STRETCH_SIZE, 1);
    a.stretches = xcalloc(a.count, sizeof(struct stretch *));

    work_in_order(
        &(struct ordered_work){a.count, MIN(threads, (size_t)MAX_THREADS), &a, read_ahead, finish_stretch});

    for (size_t i = 0; i < a.count; i++)
        drop_stretch(&a, i);
    xfree(a.stretches);
    return a.outcome;
}

static void take_member(struct chrome_file *file, struct str key, const struct json_value *value)
{
    if (str_is(key, "baseTimeNanoseconds") && parse_scaled(value->text, 0) != NONE)
        file->base = parse_scaled(value->text, 0);
    else
        kineto_take_member(file, key, value);
}

/* A broken member costs only itself: the reading goes on at the next one that matters. */
static enum outcome skip_member(struct chrome_part *part, struct input *in)
{
    static const char *const wanted[] = {"\"traceEvents\"", "\"baseTimeNanoseconds\"", "\"distributedInfo\""};
    note(&part->repaired, &part->first_repaired, 1, input_offset(in, in->at));
    if (input_want(in, INPUT_LIMIT / 16))
        return FAILED;

    struct str rest = str_after(input_window(in), 1);
    const char *next = in->end;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const char *at = str_find(rest, wanted[i]);
        if (at && at < next)
            next = at;
    }
    if (next == in->end && in->eof)
        return str_ends(str_trim(rest), "}") ? ARRAY_END : CUT;

    /* The window may end inside a wanted key. */
    enum { LONGEST_KEY = 32 };
    in->at = next == in->end ? next - LONGEST_KEY : next;
    return GO_ON;
}

static enum outcome read_member(struct chrome_file *file, struct input *in, size_t threads, bool *has_events)
{
    struct json j = tokenizer(in);
    struct json_value key = {0}, value;
    const char *p = in->at;
    if (json_key(&j, &p, &key) && str_is(key.text, "traceEvents") && *p == '[') {
        *has_events = file->part.in_object = true;
        in->at = p;
        enum outcome outcome = read_array(&file->part, in, threads);
        in->at += outcome == ARRAY_END;
        return outcome == ARRAY_END ? GO_ON : outcome;
    }

    if (p && (p = json_value(&j, p, &value, 1)) && p < in->end) {
        take_member(file, key.text, &value);
        note(&file->part.repaired, &file->part.first_repaired, j.flaws != 0, input_offset(in, in->at));
        in->at = p;
        return GO_ON;
    }

    if (p)
        json_fault(&j, p);
    int more = extend(in, &j);
    if (more)
        return more < 0 ? FAILED : GO_ON;
    return skip_member(&file->part, in);
}

static enum outcome read_object(struct chrome_file *file, struct input *in, size_t threads)
{
    enum outcome outcome;
    bool has_events = false;
    for (in->at++; (outcome = skip_separators(in)) == GO_ON && *in->at != '}';)
        if ((outcome = read_member(file, in, threads, &has_events)) != GO_ON)
            break;

    if (outcome == FILE_END || outcome == CUT || outcome == FAILED)
        return outcome == FAILED ? FAILED : CUT;
    if (!has_events)
        return fail("%s: this JSON has no traceEvents array, so it is no trace", in->name);
    if (outcome != GO_ON)
        in->at = in->end - 1;
    return ARRAY_END;
}

int chrome_parse(struct chrome_file *file, struct input *in, size_t threads)
{
    timeline_init(&file->part.timeline);
    file->rank = file->world_size = NONE;
    enum outcome outcome = skip_separators(in);
    if (outcome == GO_ON)
        outcome = *in->at == '[' ? read_array(&file->part, in, threads) : read_object(file, in, threads);
    if (outcome == ARRAY_END) { /* reading to the end also checks a gzip stream's sum */
        in->at++;
        outcome = skip_separators(in);
    }

    if (outcome == GO_ON && *in->at)
        warning(
            1, "%s: ignored what follows the trace, from byte %" PRIu64 "; give each trace a file of its own",
            in->name, input_offset(in, in->at));

    file->cut = outcome == CUT || (in->eof && input_was_cut(in));
    file->cut_at = in->end_offset;
    return outcome == FAILED ? -1 : 0;
}
