/* The document around a Chrome trace's events. */
#include <inttypes.h>

#include "base/message.h"
#include "read/chrome/events.h"
#include "read/kineto/kineto.h"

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
    note_flaws(&part->flaws.repaired, 1, input_offset(in, in->at));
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
    struct json j = window_tokenizer(in);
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
        note_flaws(&file->part.flaws.repaired, j.flaws != 0, input_offset(in, in->at));
        in->at = p;
        return GO_ON;
    }

    if (p)
        json_fault(&j, p);
    int more = extend_window(in, &j);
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
