#include "json/text.h"

enum {
    /* The length of \uXXXX. */
    HEX_ESCAPE = 6,
    /* A code past U+FFFF is escaped as a pair of surrogates, of ten bits each. */
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 0x3ff,
};

static void escape_byte(struct buf *out, unsigned char c)
{
    static const char plain[] = "\"\\\n\r\t", escaped[] = "\"\\nrt";
    const char *known = memchr(plain, c, sizeof plain - 1);

    if (known)
        buf_printf(out, "\\%c", escaped[known - plain]);
    else if (c < ' ')
        buf_printf(out, "\\u%04x", c);
    else
        buf_text(out, UTF8_REPLACEMENT);
}

/* The length of the character at `p` if it can stand in a string as it is, else 0. */
HOT_INLINE size_t plain_length(const char *p, const char *end, bool escaped_already)
{
    unsigned char c = (unsigned char)*p;

    if (c > '"' && c < 0x80 && c != '\\')
        return 1;
    if (c >= 0x80)
        return utf8_length(p, end);
    if (c == '"' || c == '\\')
        return escaped_already ? 1 : 0;
    return c >= ' ' ? 1 : 0;
}

static void escape(struct buf *out, struct str text, bool escaped_already)
{
    const char *unwritten = text.p, *end = text.p + text.n;

    for (const char *p = text.p; p < end;) {
        size_t length = end - p >= SCAN_WIDTH ? scan_first(scan_specials(p)) : 0;
        if (!length)
            length = plain_length(p, end, escaped_already);
        if (length) {
            p += length;
            continue;
        }

        buf_add(out, str_between(unwritten, p));
        escape_byte(out, (unsigned char)*p);
        unwritten = ++p;
    }

    buf_add(out, str_between(unwritten, end));
}

void json_escape(struct buf *out, struct str text)
{
    if (text.n)
        escape(out, text, false);
}

HOT_INLINE uint32_t copy_word(char *to, const char *from, size_t offset)
{
    uint32_t word;
    memcpy(&word, from + offset, sizeof word);
    memcpy(to + offset, &word, sizeof word);
    return word;
}

/* Copies a text of 4 bytes or more, in pieces that may overlap. Returns whether all of it is plain. */
HOT_INLINE bool copy_if_plain(char *to, struct str text)
{
    if (text.n >= SCAN_WIDTH) {
        size_t last = text.n - SCAN_WIDTH;
        scan_bytes specials = scan_specials(text.p + last);
        for (size_t i = 0; i < last; i += SCAN_WIDTH) {
            specials |= scan_specials(text.p + i);
            memcpy(to + i, text.p + i, SCAN_WIDTH);
        }
        memcpy(to + last, text.p + last, SCAN_WIDTH);
        return scan_first(specials) == SCAN_WIDTH;
    }

    /* Four words cover 4 to 15 bytes. */
    typedef uint32_t words __attribute__((vector_size(SCAN_WIDTH)));
    size_t last = text.n - 4, middle = text.n / 8 * 4;
    words all = {copy_word(to, text.p, 0), copy_word(to, text.p, middle),
                 copy_word(to, text.p, last - middle), copy_word(to, text.p, last)};
    return scan_first(scan_specials((const char *)&all)) == SCAN_WIDTH;
}

void json_quote(struct buf *out, struct str text)
{
    if (text.n >= 4) {
        char *to = buf_reserve(out, text.n + 2);
        if (copy_if_plain(to + 1, text)) {
            to[0] = to[text.n + 1] = '"';
            buf_commit(out, to + text.n + 2);
            return;
        }
    }

    buf_char(out, '"');
    json_escape(out, text);
    buf_char(out, '"');
}

/* The code of the \uXXXX at `escape`. */
static uint32_t code_of(const char *escape)
{
    uint32_t code = 0;

    for (const char *p = escape + strlen("\\u"); p < escape + HEX_ESCAPE; p++) {
        int digit = is_digit(*p) ? *p - '0' : (*p | 0x20) - 'a' + 10;
        code = code << 4 | (uint32_t)digit;
    }
    return code;
}

static bool starts_with_surrogate(struct str text, uint32_t range)
{
    return text.n >= HEX_ESCAPE && str_starts(text, "\\u") &&
           (code_of(text.p) & ~(uint32_t)SURROGATE_BITS) == range;
}

/* Each of the next two writes what the escape at the start of `text` stands for, and returns its length. */

static size_t unescape_code(struct buf *out, struct str text)
{
    uint32_t code = code_of(text.p);
    struct str next = str_after(text, HEX_ESCAPE);
    size_t length = HEX_ESCAPE;

    if (starts_with_surrogate(text, HIGH_SURROGATES) && starts_with_surrogate(next, LOW_SURROGATES)) {
        code = 0x10000 + ((code & SURROGATE_BITS) << 10 | (code_of(next.p) & SURROGATE_BITS));
        length += HEX_ESCAPE;
    }

    char *to = buf_reserve(out, 4);
    buf_commit(out, to + utf8_encode(code, to));
    return length;
}

static size_t unescape_one(struct buf *out, struct str text)
{
    static const char escaped[] = "bfnrt", plain[] = "\b\f\n\r\t";

    if (text.n < 2)
        return text.n;
    if (text.p[1] == 'u' && text.n >= HEX_ESCAPE)
        return unescape_code(out, text);

    const char *known = memchr(escaped, text.p[1], sizeof escaped - 1);
    if (known)
        buf_char(out, plain[known - escaped]);
    else
        buf_char(out, text.p[1]);
    return 2;
}

void json_unescape(struct buf *out, struct str escaped)
{
    for (const char *slash; escaped.n && (slash = memchr(escaped.p, '\\', escaped.n));) {
        buf_add(out, str_between(escaped.p, slash));

        struct str rest = str_between(slash, escaped.p + escaped.n);
        escaped = str_after(rest, unescape_one(out, rest));
    }

    buf_add(out, escaped);
}

void json_repair(struct buf *out, const struct json_value *string)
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
        json_repair(out, value);
        buf_char(out, '"');
    } else if (value->type == JSON_NULL) {
        buf_text(out, "null");
    } else {
        buf_add(out, value->text);
    }
}

/* Whether a list holds nothing but whole numbers and lists of them, with no spaces; most lists do. */
static bool is_bare_list(struct str text)
{
    for (size_t i = 0; i < text.n; i++)
        if (!is_digit(text.p[i]) && text.p[i] != ',' && text.p[i] != '[' && text.p[i] != ']')
            return false;
    return true;
}

struct str json_plain(const struct json_value *value, struct buf *scratch)
{
    if (value->type == JSON_NULL)
        return STR("");

    bool escapes = (value->flags & JSON_ESCAPES) && !(value->flags & JSON_BAD_ESCAPE);
    if (value->type < JSON_ARRAY ? !escapes : is_bare_list(value->text))
        return value->text;

    scratch->n = 0;
    if (escapes)
        json_unescape(scratch, value->text);
    else
        json_compact(scratch, value);
    return buf_str(scratch);
}
