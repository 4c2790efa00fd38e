#include "json/token.h"

#include <ctype.h>

const char *json_fault(struct json *j, const char *p)
{
    j->fault = p >= j->end ? JSON_CUT : JSON_BROKEN;
    j->fault_at = p;
    return NULL;
}

const char *json_spaces(const struct json *j, const char *p)
{
    while (p < j->end && (*p == ' ' || *p == '\n' || *p == '\r' || *p == '\t'))
        p++;
    return p;
}

/* The length of the escape at `p`, or 0 when it is invalid. */
static size_t escape_length(const char *p)
{
    switch (p[1]) {
    case '"':
    case '\\':
    case '/':
    case 'b':
    case 'f':
    case 'n':
    case 'r':
    case 't':
        return 2;
    case 'u':
        for (size_t i = 2; i < 6; i++)
            if (!isxdigit((unsigned char)p[i]))
                return 0;
        return 6;
    default:
        return 0;
    }
}

/* In a string whose backslashes are no escapes, "C:\dir\" ends at its last quote. */
static bool ends_after_backslash(const char *p, unsigned flags)
{
    return (flags & JSON_BAD_ESCAPE) && p[1] == '"' && (p[2] == ',' || p[2] == '}');
}

const char *json_string_rest(struct json *j, const char *p, struct json_value *value)
{
    unsigned flags = 0;
    for (size_t n; *p != '"'; p = scan_plain(p + (n ? n : 1))) {
        if (p >= j->end)
            return json_fault(j, j->end);
        if (*p == '\\') {
            n = ends_after_backslash(p, flags) ? 0 : escape_length(p);
            flags |= n ? JSON_ESCAPES : JSON_BAD_ESCAPE;
        } else {
            n = utf8_length(p, j->end);
            flags |= n ? 0 : (unsigned char)*p < ' ' ? JSON_CONTROL : JSON_NOT_UTF8;
        }
        if (!n && !j->lenient)
            return json_fault(j, p);
    }
    value->text = str_between(value->text.p, p);
    value->flags = flags;
    j->flaws |= flags & ~(unsigned)JSON_ESCAPES;
    return p + 1;
}

/* The end of the number at `p`, or NULL. */
static const char *number_end(const char *p)
{
    p += *p == '-';
    if (!is_digit(*p))
        return NULL;
    p = *p == '0' ? p + 1 : json_digits(p);
    if (*p == '.' && is_digit(p[1]))
        p = json_digits(p + 1);
    if ((*p | 0x20) == 'e') {
        p += p[1] == '+' || p[1] == '-' ? 2 : 1;
        return is_digit(*p) ? json_digits(p) : NULL;
    }
    return p;
}

static bool ends_word(char c)
{
    return c == ',' || c == '}' || c == ']' || (unsigned char)c <= ' ';
}

/* inf, nan, None, several words, or nothing at all: null. */
static const char *bare_word(struct json *j, const char *p, struct json_value *value)
{
    if (!j->lenient)
        return json_fault(j, p);
    while ((*p == ' ' || !ends_word(*p)) && *p != '"' && *p != '{' && *p != '[')
        p++;
    j->flaws |= JSON_BARE_WORD;
    *value = (struct json_value){STR("null"), JSON_NULL, JSON_BARE_WORD};
    return p < j->end && ends_word(*p) ? p : json_fault(j, p);
}

static const char *scalar(struct json *j, const char *p, struct json_value *value)
{
    const char *stop = number_end(p);
    enum json_type type = stop ? JSON_NUMBER : *p == 'n' ? JSON_NULL : JSON_BOOL;
    if (!stop && (memcmp(p, "null", 4) == 0 || memcmp(p, "true", 4) == 0))
        stop = p + 4;
    else if (!stop && memcmp(p, "false", 5) == 0)
        stop = p + 5;
    if (!stop || !ends_word(*stop))
        return bare_word(j, p, value);
    *value = (struct json_value){str_between(p, stop), type, 0};
    return stop;
}

static const char *skip_object(struct json *j, const char *p, unsigned depth)
{
    struct json_value key, value;
    for (p = json_enter(j, p); json_key(j, &p, &key); p = json_next(j, p))
        p = json_value(j, p, &value, depth);
    return p;
}

static const char *skip_array(struct json *j, const char *p, unsigned depth)
{
    struct json_value value;
    for (p = json_enter(j, p); *p != ']';) {
        if (!(p = json_value(j, p, &value, depth)))
            return NULL;
        p = json_space(j, p);
        if (*p != ',')
            return *p == ']' ? p + 1 : json_fault(j, p);
        p = json_space(j, p + 1);
        if (*p == ']' && !j->lenient)
            return json_fault(j, p);
    }
    return p + 1;
}

const char *json_other(struct json *j, const char *p, struct json_value *value, unsigned depth)
{
    if (*p != '{' && *p != '[')
        return scalar(j, p, value);
    if (depth >= JSON_MOST_DEPTH) {
        j->fault = JSON_TOO_DEEP;
        j->fault_at = p;
        return NULL;
    }
    const char *stop = *p == '{' ? skip_object(j, p, depth + 1) : skip_array(j, p, depth + 1);
    if (stop)
        *value = (struct json_value){str_between(p, stop), *p == '{' ? JSON_OBJECT : JSON_ARRAY, 0};
    return stop;
}

struct json_walk json_walk(const struct json_value *container)
{
    struct json_walk walk = {.object = container->type == JSON_OBJECT};
    if (container->type >= JSON_ARRAY) {
        walk.json = (struct json){.end = container->text.p + container->text.n, .lenient = true};
        walk.p = json_enter(&walk.json, container->text.p);
    }
    return walk;
}

bool json_step(struct json_walk *walk, struct json_value *key, struct json_value *value)
{
    struct json *j = &walk->json;
    struct json_value name = {0};
    const char *p = walk->p;
    walk->p = NULL;
    if (!p || (walk->object ? !json_key(j, &p, &name) : *p == ']') || !(p = json_value(j, p, value, 0)))
        return false;
    p = json_space(j, p);
    walk->p = *p == ',' ? json_space(j, p + 1) : NULL;
    if (key)
        *key = name;
    return true;
}

struct json_value json_member(const struct json_value *object, const char *name)
{
    struct json_value key, value;
    for (struct json_walk walk = json_walk(object); walk.object && json_step(&walk, &key, &value);)
        if (str_is(key.text, name))
            return value;
    return (struct json_value){0};
}
