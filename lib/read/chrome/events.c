#include "read/chrome/events.h"

#include <inttypes.h>
#include <tracepipe/points.h>

#include "base/message.h"
#include "read/chrome/repeats.h"

static int refuse(const struct input *in, const struct json *j)
{
    uint64_t offset = input_offset(in, in->at);
    if (j->fault == JSON_TOO_DEEP)
        return fail("%s: byte %" PRIu64 ": nesting is deeper than the limit of %d", in->name, offset,
                    JSON_MAX_DEPTH);
    return fail("%s: byte %" PRIu64 ": a single event or value is over the limit of 64 MiB", in->name,
                offset);
}

int extend_window(struct input *in, const struct json *j)
{
    if (j->fault == JSON_TOO_DEEP || (j->fault == JSON_CUT && input_window(in).n > INPUT_LIMIT))
        return refuse(in, j);
    if (j->fault != JSON_CUT || in->eof)
        return 0;
    /* Doubling keeps the retries on one huge event linear. */
    return input_want(in, MIN(input_window(in).n * 2, (size_t)INPUT_LIMIT) + 1) ? -1 : 1;
}

/* Whether the byte at `offset` into the window follows a comma, a line break or another object. */
static bool may_start_event(const struct input *in, size_t offset)
{
    while (offset && in->at[offset - 1] == ' ')
        offset--;
    return offset && in->at[offset - 1] && strchr(",\n\t}", in->at[offset - 1]);
}

enum outcome find_event(struct input *in, size_t *passed)
{
    for (size_t offset = 1;;) {
        const char *brace =
            offset < input_window(in).n ? memchr(in->at + offset, '{', input_window(in).n - offset) : NULL;
        offset = brace ? (size_t)(brace - in->at) : input_window(in).n;
        struct json j = window_tokenizer(in);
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
    struct json j = window_tokenizer(in);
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

static enum outcome recover(struct chrome_part *part, struct input *in)
{
    uint64_t offset = input_offset(in, in->at);
    size_t passed = 1;
    enum outcome outcome = find_event(in, &passed);
    if (outcome == FAILED)
        return FAILED;
    if (outcome == FILE_END && !find_array_end(in))
        return CUT;

    note_flaws(&part->flaws.broken, passed, offset);
    return GO_ON;
}

/* An event may hold a stray bracket, so this one must be followed by what can follow the array. */
static enum outcome end_array(struct chrome_part *part, struct input *in)
{
    enum { LOOK_AHEAD = 256 };
    if (input_want(in, LOOK_AHEAD))
        return FAILED;

    struct json j = window_tokenizer(in);
    const char *p = json_space(&j, in->at + 1);
    if (*p == ',')
        p = json_space(&j, p + 1);
    return *p == '{' ? recover(part, in) : ARRAY_END;
}

HOT_INLINE enum outcome read_event(struct chrome_part *part, struct input *in)
{
    struct json j = window_tokenizer(in);
    enum event_result result;
    const char *end = part->repeats ? repeats_take(part, in->at, in->end, &result) : NULL;
    if (!end && *in->at == '{')
        end = chrome_event(part, &j, in->at, &result);
    if (unlikely(!end)) {
        int more = extend_window(in, &j);
        if (more)
            return more < 0 ? FAILED : GO_ON;
        return *in->at == ']' ? end_array(part, in) : recover(part, in);
    }

    if (unlikely(end - in->at > INPUT_LIMIT))
        return refuse(in, &j);
    if (unlikely(j.flaws)) {
        note_flaws(&part->flaws.repaired, 1, input_offset(in, in->at));
        part->flaws.misfit_bytes |= (j.flaws & JSON_NOT_UTF8) != 0;
    }
    /* Some writers close the array with an empty object. */
    if (unlikely(result != EVENT_READ) && *json_enter(&j, in->at) != '}')
        note_flaws(&part->flaws.broken, 1, input_offset(in, in->at));
    in->at = end;
    return GO_ON;
}

enum outcome read_events(struct chrome_part *part, struct input *in, uint64_t limit)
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
    repeats_free(part->repeats);
    buf_free(&part->scratch);
    buf_free(&part->ids);
    vec_free(&part->counters);
    map_free(&part->input_details);
    map_free(&part->rank_lists);
    vec_free(&part->needs_values);
    vec_free(&part->name_kinds);
}
