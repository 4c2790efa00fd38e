#include "json/token.h"

#include <ctype.h>

#include "base/digits.h"
#include "base/number.h"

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

/* Notes in `flags` what the byte at `p`, which is no plain text, begins. Returns the length of that if it is
 * valid, else 0. */
static size_t take_special(const struct json *j, const char *p, unsigned *flags)
{
    if (*p == '\\') {
        size_t length = ends_after_backslash(p, *flags) ? 0 : escape_length(p);
        *flags |= length ? JSON_ESCAPES : JSON_BAD_ESCAPE;
        return length;
    }

    if ((unsigned char)*p < ' ') {
        *flags |= JSON_CONTROL;
        return 0;
    }

    size_t length = utf8_length(p, j->end);
    if (!length)
        *flags |= JSON_NOT_UTF8;
    return length;
}

const char *json_string_rest(struct json *j, const char *p, struct json_value *value)
{
    unsigned flags = 0;

    while (*p != '"') {
        if (p >= j->end)
            return json_fault(j, j->end);

        /* A call stack has "\r\n" after each frame. */
        if (memcmp(p, "\\r\\n", 4) == 0) {
            flags |= JSON_ESCAPES;
            p = scan_plain(p + 4);
            continue;
        }

        size_t length = take_special(j, p, &flags);
        if (!length && !j->lenient)
            return json_fault(j, p);
        p = scan_plain(p + MAX(length, 1));
    }

    value->text = str_between(value->text.p, p);
    value->flags = flags;
    j->flaws |= flags & ~(unsigned)JSON_ESCAPES;
    return p + 1;
}

/* The end of the number at `p`, or NULL. */
static const char *number_end(const char *p)
{
    if (*p == '-')
        p++;
    if (!is_digit(*p))
        return NULL;

    p = *p == '0' ? p + 1 : json_digits(p);
    if (*p == '.' && is_digit(p[1]))
        p = json_digits(p + 1);
    if (*p != 'e' && *p != 'E')
        return p;

    p++;
    if (*p == '+' || *p == '-')
        p++;
    return is_digit(*p) ? json_digits(p) : NULL;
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

    if (p >= j->end || !ends_word(*p))
        return json_fault(j, p);
    return p;
}

/* The end of null, true or false at `p`, or NULL. */
static const char *literal_end(const char *p)
{
    if (memcmp(p, "null", 4) == 0 || memcmp(p, "true", 4) == 0)
        return p + 4;
    if (memcmp(p, "false", 5) == 0)
        return p + 5;
    return NULL;
}

static const char *scalar(struct json *j, const char *p, struct json_value *value)
{
    enum json_type type = JSON_NUMBER;
    const char *stop = number_end(p);
    if (!stop) {
        type = *p == 'n' ? JSON_NULL : JSON_BOOL;
        stop = literal_end(p);
    }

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
        if (is_digit(*p))
            p = scan_numbers(p);
        p = json_value(j, p, &value, depth);
        if (!p)
            return NULL;

        p = json_space(j, p);
        if (*p == ']')
            break;
        if (*p != ',')
            return json_fault(j, p);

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

    if (depth >= JSON_MAX_DEPTH) {
        j->fault = JSON_TOO_DEEP;
        j->fault_at = p;
        return NULL;
    }

    enum json_type type = *p == '{' ? JSON_OBJECT : JSON_ARRAY;
    const char *stop = type == JSON_OBJECT ? skip_object(j, p, depth + 1) : skip_array(j, p, depth + 1);
    if (stop)
        *value = (struct json_value){str_between(p, stop), type, 0};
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

    if (!p)
        return false;
    bool has_item = walk->object ? json_key(j, &p, &name) : *p != ']';
    if (!has_item)
        return false;
    p = json_value(j, p, value, 0);
    if (!p)
        return false;

    p = json_space(j, p);
    if (*p == ',')
        walk->p = json_space(j, p + 1);
    if (key)
        *key = name;
    return true;
}

/* Eight bytes can be read at `start`. */
HOT_INLINE int64_t int_between(const char *start, const char *end)
{
    size_t length = (size_t)(end - start);
    uint64_t value;

    if (length >= 1 && length <= 8 && join_digits(load_digits(start, 8) << 8 * (8 - length), &value))
        return (int64_t)value;
    return parse_int(str_trim(str_between(start, end)));
}

/* It finds the commas of a whole block first, so that no item has to wait for the one before it. */
void json_ints(const struct json_value *list, int_vec *numbers)
{
    enum { BLOCK = 2 * SCAN_WIDTH };
    const char *item = list->text.p + 1, *end = list->text.p + list->text.n - 1;
    numbers->n = 0;
    if (!str_trim(str_between(item, end)).n)
        return;

    for (const char *block = item; block < end; block += BLOCK) {
        uint32_t commas = scan_bits(scan_load(block) == ',', scan_load(block + SCAN_WIDTH) == ',');
        if (end - block < BLOCK)
            commas &= (UINT32_C(1) << (end - block)) - 1;

        vec_reserve(numbers, numbers->n + BLOCK);
        int64_t *next = numbers->v + numbers->n;
        for (; commas; commas &= commas - 1) {
            const char *comma = block + __builtin_ctz(commas);
            *next++ = int_between(item, comma);
            item = comma + 1;
        }
        numbers->n = (size_t)(next - numbers->v);
    }
    vec_push(numbers, int_between(item, end));
}

struct json_value json_member(const struct json_value *object, const char *name)
{
    struct json_value key, value;

    for (struct json_walk walk = json_walk(object); walk.object && json_step(&walk, &key, &value);)
        if (str_is(key.text, name))
            return value;
    return (struct json_value){0};
}
