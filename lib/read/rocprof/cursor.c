#include "read/rocprof/cursor.h"

#include <inttypes.h>

#include "base/message.h"

#define BROKEN "the JSON is broken"
#define TOO_DEEP "the JSON nests deeper than 256"

static bool refuse(struct cursor *c, const char *at, const char *cause)
{
    if (c->state == CURSOR_READING) {
        fail("%s: %s at byte %" PRIu64 "; all that is whole before it was read", c->in->name, cause,
             input_offset(c->in, at));
        c->state = CURSOR_FAILED;
    }
    return false;
}

/* Doubles what the window holds, so that a long value is not tokenized too often. */
static bool read_more(struct cursor *c)
{
    size_t held = input_window(c->in).n;

    if (c->in->eof)
        c->state = CURSOR_CUT;
    else if (held > INPUT_LIMIT)
        refuse(c, c->in->at, "a record is over 64 MiB");
    else if (input_want(c->in, 2 * held + 1))
        c->state = CURSOR_FAILED;
    return c->state == CURSOR_READING;
}

char cursor_peek(struct cursor *c)
{
    struct input *in = c->in;

    while (c->state == CURSOR_READING) {
        while (in->at < in->end && (*in->at == ' ' || *in->at == '\n' || *in->at == '\r' || *in->at == '\t'))
            in->at++;
        if (in->at < in->end)
            return *in->at;
        read_more(c);
    }
    return 0;
}

static bool take(struct cursor *c, char byte)
{
    if (cursor_peek(c) != byte)
        return false;
    c->in->at++;
    return true;
}

HOT_INLINE bool parse_value(struct cursor *c, cursor_parser *parse, void *context)
{
    char first = cursor_peek(c);
    bool shows_its_end = first == '"' || first == '[' || first == '{';

    while (c->state == CURSOR_READING) {
        struct json json = {.end = c->in->end, .lenient = true};
        const char *after = parse(&json, c->in->at, c->depth, context);

        /* A number that touches the end of the window may go on. */
        if (after && (after < json.end || shows_its_end)) {
            c->in->at = after;
            c->flaws |= json.flaws;
            c->wants_comma = true;
            return true;
        }

        if (after || json.fault == JSON_CUT)
            read_more(c);
        else if (json.fault == JSON_TOO_DEEP)
            refuse(c, c->in->at, TOO_DEEP);
        else
            refuse(c, json.fault_at, BROKEN);
    }
    return false;
}

bool cursor_parse(struct cursor *c, cursor_parser *parse, void *context)
{
    return parse_value(c, parse, context);
}

static const char *tokenize(struct json *j, const char *p, unsigned depth, void *value)
{
    return json_value(j, p, value, depth);
}

bool cursor_value(struct cursor *c, struct json_value *value)
{
    return parse_value(c, tokenize, value);
}

bool cursor_enter(struct cursor *c, char bracket)
{
    if (c->depth == JSON_MAX_DEPTH)
        return refuse(c, c->in->at, TOO_DEEP);
    if (!take(c, bracket)) {
        cursor_skip(c);
        return false;
    }

    c->depth++;
    c->wants_comma = false;
    return true;
}

static bool next_before(struct cursor *c, char closing)
{
    bool is_divided = !c->wants_comma || take(c, ',');

    if (take(c, closing)) {
        c->depth--;
        c->wants_comma = true;
        return false;
    }
    if (!is_divided)
        return refuse(c, c->in->at, BROKEN);
    return c->state == CURSOR_READING;
}

bool cursor_item(struct cursor *c)
{
    return next_before(c, ']');
}

bool cursor_member(struct cursor *c, struct str *key)
{
    struct json_value name;

    if (!next_before(c, '}'))
        return false;
    if (cursor_peek(c) != '"' || !cursor_value(c, &name))
        return refuse(c, c->in->at, BROKEN);

    *key = (struct str){c->key, MIN(name.text.n, sizeof c->key)};
    memcpy(c->key, name.text.p, key->n);
    return take(c, ':') || refuse(c, c->in->at, BROKEN);
}

void cursor_skip(struct cursor *c)
{
    char first = cursor_peek(c);
    struct json_value value;
    struct str key;

    if (first == '{') {
        for (bool more = cursor_enter(c, '{'); more && cursor_member(c, &key);)
            cursor_skip(c);
    } else if (first == '[') {
        for (bool more = cursor_enter(c, '['); more && cursor_item(c);)
            cursor_skip(c);
    } else {
        cursor_value(c, &value);
    }
}
