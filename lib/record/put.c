#include "record/put.h"

#include <math.h>

void put_id(struct buf *out, const char *key, uint64_t id)
{
    bool quoted = id > (uint64_t)EXACT_IN_DOUBLE;
    put_key(out, key);

    char *to = buf_reserve(out, NUMBER_SIZE);
    if (quoted)
        *to++ = '"';
    to = format_unsigned(to, id);
    if (quoted)
        *to++ = '"';
    buf_commit(out, to);
}

void put_scaled(struct buf *out, const char *key, int64_t value, int scale)
{
    put_key(out, key);
    if (value == NONE)
        buf_text(out, "null");
    else
        buf_scaled(out, value, scale);
}

double ratio_in_records(double part, double whole)
{
    return whole != 0 ? round_to_places(part / whole, 4) : NAN;
}

void put_ratio(struct buf *out, const char *key, double part, double whole)
{
    put_real(out, key, ratio_in_records(part, whole));
}

void put_bool(struct buf *out, const char *key, bool value)
{
    put_json(out, key, value ? STR("true") : STR("false"));
}

void put_json(struct buf *out, const char *key, struct str json)
{
    put_key(out, key);
    buf_add(out, json.n ? json : STR("null"));
}

void put_any_key(struct buf *out, struct str key)
{
    buf_char(out, ',');
    json_quote(out, key);
    buf_char(out, ':');
}

size_t put_open(struct buf *out, const char *key)
{
    put_key(out, key);
    return out->n;
}

void put_close(struct buf *out, size_t mark)
{
    if (out->n == mark)
        buf_char(out, '{');
    out->p[mark] = '{'; /* in place of the first field's comma */
    buf_char(out, '}');
}
