/* Writing records: put_begin, a call for each field, put_end. Keys are literals that need no escapes. */
#ifndef RECORD_PUT_H
#define RECORD_PUT_H

#include "record/record.h"

HOT_INLINE void put_key(struct buf *out, const char *key)
{
    size_t n = strlen(key);
    char *to = buf_reserve(out, n + 4);

    to = mempcpy(to, ",\"", 2);
    to = mempcpy(to, key, n);
    to = mempcpy(to, "\":", 2);
    buf_commit(out, to);
}

/* NONE is written as null, so that the records of a table all have the same columns. */
HOT_INLINE void put_int(struct buf *out, const char *key, int64_t value)
{
    put_key(out, key);
    if (value == NONE)
        buf_text(out, "null");
    else
        buf_int(out, value);
}

/* NONE is left out, which keeps the bulky types short. */
HOT_INLINE void put_int_if(struct buf *out, const char *key, int64_t value)
{
    if (value != NONE)
        put_int(out, key, value);
}

/* Starts a record that has no rank. */
HOT_INLINE void put_type(struct buf *out, const char *type)
{
    buf_text(out, "{\"type\":\"");
    buf_text(out, type);
    buf_char(out, '"');
}

HOT_INLINE void put_begin(struct buf *out, const char *type, int64_t rank)
{
    put_type(out, type);
    put_int(out, "rank", rank);
}

HOT_INLINE void put_end(struct buf *out)
{
    buf_text(out, "}\n");
}

/* An id: a number up to 2^53, and a string past that. */
void put_id(struct buf *out, const char *key, uint64_t id);
/* NAN is written as null. */
HOT_INLINE void put_real(struct buf *out, const char *key, double value)
{
    put_key(out, key);
    buf_double(out, value);
}

/* value / 10^scale, exactly. */
void put_scaled(struct buf *out, const char *key, int64_t value, int scale);
/* part / whole to four decimals; NAN, and so null, when whole is 0. */
double ratio_in_records(double part, double whole);
void put_ratio(struct buf *out, const char *key, double part, double whole);
void put_bool(struct buf *out, const char *key, bool value);
/* `json` is valid JSON on one line; nothing is written as null. */
void put_json(struct buf *out, const char *key, struct str json);

HOT_INLINE void put_str(struct buf *out, const char *key, struct str text)
{
    put_key(out, key);
    json_quote(out, text);
}

/* NULL is written as null. */
HOT_INLINE void put_text(struct buf *out, const char *key, const char *text)
{
    if (text)
        put_str(out, key, str_of(text));
    else
        put_json(out, key, STR("null"));
}

/* Name 0 is written as null. */
HOT_INLINE void put_name(struct buf *out, const char *key, const struct intern *names, uint32_t id)
{
    if (id)
        put_str(out, key, name_text(names, id));
    else
        put_json(out, key, STR("null"));
}

/* A key that is users' text. */
void put_any_key(struct buf *out, struct str key);

/* Starts an object as a field's value, and returns the mark with which put_close ends it. In memory only. */
size_t put_open(struct buf *out, const char *key);
void put_close(struct buf *out, size_t mark);

/* A record that is passed on keeps its bytes. */
HOT_INLINE void put_line(struct buf *out, struct str line)
{
    char *end = mempcpy(buf_reserve(out, line.n + 1), line.p, line.n);
    *end = '\n';
    buf_commit(out, end + 1);
}

#endif
