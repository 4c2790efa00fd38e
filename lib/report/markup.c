#include "report/markup.h"

#include <math.h>
#include <stdarg.h>

/* Coordinates beyond this come only from made-up numbers, and would not fit an integer. */
#define FARTHEST_COORDINATE 1e15

enum { USUAL_TICKS = 7 };

/* XML has no way to write control characters, U+FFFE and U+FFFF. */
static bool is_banned(struct str character)
{
    unsigned char first = (unsigned char)character.p[0];
    if (first < ' ')
        return first != '\n' && first != '\t';
    return str_is(character, "\xef\xbf\xbe") || str_is(character, "\xef\xbf\xbf");
}

static const char *entity_of(char c)
{
    switch (c) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default:
        return NULL;
    }
}

void markup_text(struct buf *out, struct str text)
{
    while (text.n) {
        struct str character = {text.p, 1};
        if ((unsigned char)*text.p >= 0x80)
            character.n = utf8_length(text.p, text.p + text.n);

        if (!character.n || is_banned(character))
            buf_text(out, UTF8_REPLACEMENT);
        else if (entity_of(*text.p))
            buf_text(out, entity_of(*text.p));
        else
            buf_add(out, character);
        text = str_after(text, MAX(character.n, 1U));
    }
}

/* The bytes of the first `count` characters. */
static size_t bytes_of(struct str text, size_t count)
{
    for (size_t n = 0; n < text.n; n++) {
        bool starts_character = (text.p[n] & 0xc0) != 0x80;
        if (starts_character && count-- == 0)
            return n;
    }
    return text.n;
}

void markup_short(struct buf *out, struct str text, size_t max)
{
    if (bytes_of(text, max) == text.n) {
        markup_text(out, text);
        return;
    }

    markup_text(out, (struct str){text.p, bytes_of(text, max - 1)});
    buf_text(out, "…");
}

static void put_tenths(struct buf *out, double value)
{
    value = fmin(fmax(value, -FARTHEST_COORDINATE), FARTHEST_COORDINATE);
    buf_scaled(out, llround(value * 10), 1);
}

static void put_time(struct buf *out, double nanoseconds)
{
    buf_text(out, isnan(nanoseconds) ? "–" : human_time(nanoseconds).text);
}

void markup(struct buf *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);

    for (const char *c = format; *c; c++) {
        if (*c != '%') {
            buf_char(out, *c);
            continue;
        }

        switch (*++c) {
        case 's':
            markup_text(out, str_of(va_arg(args, const char *)));
            break;
        case 'S':
            markup_short(out, va_arg(args, struct str), LONGEST_NAME);
            break;
        case 'd':
            buf_int(out, va_arg(args, int64_t));
            break;
        case 'f':
            put_tenths(out, va_arg(args, double));
            break;
        case 't':
            put_time(out, va_arg(args, double));
            break;
        default:
            buf_char(out, *c);
        }
    }
    va_end(args);
}

struct str field_text(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

void svg_open(struct buf *out, double width, double height, const char *title)
{
    markup(out, "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %f %f\" width=\"%f\" height=\"%f\" ",
           width, height, width, height);
    markup(
        out,
        "role=\"img\" aria-label=\"%s\" font-family=\"sans-serif\" font-size=\"12\" fill=\"currentColor\">\n",
        title);
}

void chart_open(struct buf *out, double width, double height, const char *title)
{
    buf_text(out, "<div class=\"chart\">");
    svg_open(out, width, height, title);
}

void chart_close(struct buf *out)
{
    buf_text(out, "</svg></div>\n");
}

void svg_label(struct buf *out, double x, double y, const char *anchor, struct str text, size_t max)
{
    markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"%s\">", x, y, anchor);
    markup_short(out, text, max);
    if (bytes_of(text, max) < text.n)
        markup(out, "<title>%S</title>", text);
    buf_text(out, "</text>\n");
}

/* The smallest of 1, 2 or 5 times a power of ten that is not below `rough`. */
static double round_step(double rough)
{
    double power = pow(10, floor(log10(rough)));
    if (rough > 5 * power)
        return 10 * power;
    if (rough > 2 * power)
        return 5 * power;
    return rough > power ? 2 * power : power;
}

size_t axis_ticks(struct axis axis, double ticks[MAX_TICKS])
{
    double from = axis.logarithmic ? log10(axis.from) : axis.from;
    double to = axis.logarithmic ? log10(axis.to) : axis.to;
    double step = round_step((to - from) / USUAL_TICKS);
    if (axis.logarithmic)
        step = fmax(step, 1);

    size_t count = 0;
    for (; step > 0 && count < MAX_TICKS; count++) {
        double at = (ceil(from / step) + (double)count) * step;
        if (!(at <= to))
            break;
        /* Adding zero turns -0 into 0. */
        ticks[count] = axis.logarithmic ? pow(10, at) : at + 0.0;
    }
    return count;
}

void put_jump(struct buf *out, struct jump jump)
{
    if (jump.rank != NONE)
        markup(out, " data-rank=\"%d\"", jump.rank);
    if (jump.step != NONE)
        markup(out, " data-step=\"%d\"", jump.step);
    if (jump.ts != NONE)
        markup(out, " data-ts=\"%d\" data-dur=\"%d\"", jump.ts, MAX(jump.dur, 0));
    if (jump.name)
        markup(out, " data-span=\"%d\"", (int64_t)jump.name);
    if (jump.stream)
        markup(out, " data-stream=\"%d\"", (int64_t)jump.stream);
}
