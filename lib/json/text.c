#include "json/text.h"

static void escape_byte(struct buf *out, unsigned char c)
{
    static const char plain[] = "\"\\\n\r\t", escaped[] = "\"\\nrt";
    const char *known = c ? strchr(plain, c) : NULL;
    if (known)
        buf_printf(out, "\\%c", escaped[known - plain]);
    else if (c < ' ')
        buf_printf(out, "\\u%04x", c);
    else
        buf_text(out, "\xef\xbf\xbd");
}

static void escape(struct buf *out, struct str text, bool escaped_already)
{
    const char *run = text.p, *end = text.p + text.n;
    for (const char *p = run; p < end;) {
        unsigned char c = (unsigned char)*p;
        size_t n = c >= 0x80 ? utf8_length(p, end) : c >= ' ' && (escaped_already || (c != '"' && c != '\\'));
        if (!n) {
            buf_add(out, str_between(run, p));
            escape_byte(out, c);
            run = p + 1;
        }
        p += n ? n : 1;
    }
    buf_add(out, str_between(run, end));
}

void json_escape(struct buf *out, struct str text)
{
    if (text.n)
        escape(out, text, false);
}

void json_quote(struct buf *out, struct str text)
{
    buf_char(out, '"');
    json_escape(out, text);
    buf_char(out, '"');
}

static uint32_t four_hex(const char *p)
{
    uint32_t code = 0;
    for (size_t i = 0; i < 4; i++)
        code = code << 4 | (uint32_t)(is_digit(p[i]) ? p[i] - '0' : (p[i] | 0x20) - 'a' + 10);
    return code;
}

/* Writes what the escape at the start of `text` stands for, and returns its length. */
static size_t unescape_one(struct buf *out, struct str text)
{
    static const char escaped[] = "bfnrt", plain[] = "\b\f\n\r\t";
    if (text.n < 2)
        return text.n;
    if (text.p[1] != 'u' || text.n < 6) {
        const char *known = memchr(escaped, text.p[1], sizeof escaped - 1);
        buf_char(out, *(known ? &plain[known - escaped] : &text.p[1]));
        return 2;
    }
    uint32_t code = four_hex(text.p + 2);
    bool pair = code >> 10 == 0x36 && text.n >= 12 && str_starts(str_after(text, 6), "\\u") &&
                four_hex(text.p + 8) >> 10 == 0x37;
    if (pair)
        code = 0x10000 + ((code & 0x3ff) << 10 | (four_hex(text.p + 8) & 0x3ff));
    char *to = buf_reserve(out, 4);
    buf_commit(out, to + utf8_encode(code, to));
    return pair ? 12 : 6;
}

void json_unescape(struct buf *out, struct str escaped)
{
    for (const char *slash; escaped.n && (slash = memchr(escaped.p, '\\', escaped.n));) {
        buf_add(out, str_between(escaped.p, slash));
        escaped = str_between(slash, escaped.p + escaped.n);
        escaped = str_after(escaped, unescape_one(out, escaped));
    }
    buf_add(out, escaped);
}

void json_mend(struct buf *out, const struct json_value *string)
{
    escape(out, string->text, !(string->flags & JSON_BAD_ESCAPE));
}

static void compact_container(struct buf *out, const struct json_value *container)
{
    struct json_walk walk = json_walk(container);
    struct json_value key, value;
    buf_char(out, walk.object ? '{' : '[');
    for (bool first = true; json_step(&walk, &key, &value); first = false) {
        if (!first)
            buf_char(out, ',');
        if (walk.object) {
            json_compact(out, &key);
            buf_char(out, ':');
        }
        json_compact(out, &value);
    }
    buf_char(out, walk.object ? '}' : ']');
}

void json_compact(struct buf *out, const struct json_value *value)
{
    if (value->type >= JSON_ARRAY) {
        compact_container(out, value);
    } else if (value->type == JSON_STRING) {
        buf_char(out, '"');
        json_mend(out, value);
        buf_char(out, '"');
    } else {
        buf_add(out, value->type == JSON_NULL ? STR("null") : value->text);
    }
}

struct str json_plain(const struct json_value *value, struct buf *scratch)
{
    if (value->type == JSON_NULL)
        return STR("");
    bool escapes = (value->flags & JSON_ESCAPES) && !(value->flags & JSON_BAD_ESCAPE);
    if (value->type < JSON_ARRAY && !escapes)
        return value->text;
    scratch->n = 0;
    if (escapes)
        json_unescape(scratch, value->text);
    else
        json_compact(scratch, value);
    return buf_str(scratch);
}
