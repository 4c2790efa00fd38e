/* The JSON tokenizer. It copies nothing: a value is a range of the text.
 *
 * Each function takes the place to read from and returns the place after what it read, or NULL after a fault.
 * The byte at `end` must be a NUL or a line feed, with 32 readable bytes behind it. */
#ifndef JSON_TOKEN_H
#define JSON_TOKEN_H

#include "base/str.h"
#include "json/scan.h"

/* This many arrays and objects inside each other are taken, and one more is a fault. */
enum { JSON_MAX_DEPTH = 256 };

enum json_type { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

/* What a value holds besides plain text. All but the first are flaws. */
enum { JSON_ESCAPES = 1, JSON_CONTROL = 2, JSON_NOT_UTF8 = 4, JSON_BAD_ESCAPE = 8, JSON_BARE_WORD = 16 };

/* All zero is null. A string's text is what stands between its quotes, escapes and all. */
struct json_value {
    struct str text;
    enum json_type type;
    unsigned flags;
};

enum json_fault { JSON_NO_FAULT, JSON_CUT, JSON_BROKEN, JSON_TOO_DEEP };

struct json {
    const char *end;
    bool lenient;   /* flaws are noted, and not faults */
    unsigned flaws; /* all that were met */
    enum json_fault fault;
    const char *fault_at;
};

/* Notes a fault at `p`: JSON_CUT at the end of the text, else JSON_BROKEN. Returns NULL. */
const char *json_fault(struct json *j, const char *p);

/* The slow parts of json_space, json_string and json_value. */
const char *json_spaces(const struct json *j, const char *p);
const char *json_string_rest(struct json *j, const char *p, struct json_value *value);
const char *json_other(struct json *j, const char *p, struct json_value *value, unsigned depth);

/* Passes blanks. Mostly there is none or one, which costs no branch. */
HOT_INLINE const char *json_space(const struct json *j, const char *p)
{
    p += *p == ' ';
    return unlikely((unsigned char)*p <= ' ') ? json_spaces(j, p) : p;
}

/* `p` is at the opening quote. */
HOT_INLINE const char *json_string(struct json *j, const char *p, struct json_value *value)
{
    const char *stop = scan_plain(++p);
    *value = (struct json_value){str_between(p, stop), JSON_STRING, 0};

    if (unlikely(*stop != '"'))
        return json_string_rest(j, stop, value);
    return stop + 1;
}

/* The end of the digits at `p`. */
HOT_INLINE const char *json_digits(const char *p)
{
    size_t position;
    while ((position = scan_first(~scan_digits(scan_load(p)))) == SCAN_WIDTH)
        p += SCAN_WIDTH;
    return p + position;
}

/* Any value. `depth` counts the arrays and objects around it. */
HOT_INLINE const char *json_value(struct json *j, const char *p, struct json_value *value, unsigned depth)
{
    if (*p == '"')
        return json_string(j, p, value);

    /* The usual number has no sign and no exponent, and ends its member or item at once. */
    if (is_digit(*p)) {
        const char *stop = json_digits(p);
        bool leading_zero = *p == '0' && stop > p + 1;
        if (*stop == '.' && is_digit(stop[1]))
            stop = json_digits(stop + 1);

        if ((*stop == ',' || *stop == '}' || *stop == ']') && !leading_zero) {
            *value = (struct json_value){str_between(p, stop), JSON_NUMBER, 0};
            return stop;
        }
    }
    return json_other(j, p, value, depth);
}

/* Steps through an object:
 *
 *     for (p = json_enter(j, p); json_key(j, &p, &key); p = json_next(j, p))
 *         p = json_value(j, p, &value, depth);
 *
 * Afterwards `p` is past the closing brace, or NULL. */
HOT_INLINE const char *json_enter(const struct json *j, const char *p)
{
    return json_space(j, p + 1);
}

HOT_INLINE bool json_key(struct json *j, const char **position, struct json_value *key)
{
    const char *p = *position;
    if (unlikely(!p))
        return false;
    if (*p != '"') {
        *position = *p == '}' ? p + 1 : json_fault(j, p);
        return false;
    }

    p = json_string(j, p, key);
    if (unlikely(p && *p != ':')) {
        p = json_spaces(j, p);
        if (*p != ':')
            p = json_fault(j, p);
    }

    *position = p ? json_space(j, p + 1) : NULL;
    return p != NULL;
}

/* Passes the comma after a member, or stops at the closing brace. */
HOT_INLINE const char *json_next(struct json *j, const char *p)
{
    if (unlikely(!p))
        return NULL;
    if (unlikely((unsigned char)*p <= ' '))
        p = json_spaces(j, p);
    if (*p != ',')
        return *p == '}' ? p : json_fault(j, p);

    p = json_space(j, p + 1);
    if (unlikely(*p == '}' && !j->lenient))
        return json_fault(j, p);
    return p;
}

/* Steps through an array or object that was tokenized before. `key` may be NULL, and is null in an array. */
struct json_walk {
    struct json json;
    const char *p;
    bool object;
};

struct json_walk json_walk(const struct json_value *container);
bool json_step(struct json_walk *walk, struct json_value *key, struct json_value *value);
/* Fills `numbers` with the items of an array. Unless all are whole numbers, some are NONE. */
void json_ints(const struct json_value *list, int_vec *numbers);
/* An object's member by name; null when there is none, or `object` is no object. */
struct json_value json_member(const struct json_value *object, const char *name);

#endif
