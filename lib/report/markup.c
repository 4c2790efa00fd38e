#include "report/markup.h"

#include <math.h>
#include <stdarg.h>

void markup_text(struct buf *out, struct str text)
{
    for (size_t i = 0, n; i < text.n; i += n ? n : 1) {
        unsigned char c = (unsigned char)text.p[i];
        n = c < 0x80 ? 1 : utf8_length(text.p + i, text.p + text.n);
        /* XML has no way to write these at all. */
        bool banned =
            !n || (c < ' ' && c != '\n' && c != '\t') ||
            (n == 3 && c == 0xef && text.p[i + 1] == '\xbf' && (unsigned char)text.p[i + 2] >= 0xbe);
        if (banned)
            buf_text(out, "\xef\xbf\xbd");
        else if (c == '<' || c == '>' || c == '&')
            buf_text(out, c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;");
        else if (c == '"' || c == '\'')
            buf_text(out, c == '"' ? "&quot;" : "&#39;");
        else
            buf_add(out, (struct str){text.p + i, n});
    }
}

/* The bytes of the first `count` characters. */
static size_t bytes_of(struct str text, size_t count)
{
    size_t n = 0;
    for (; n < text.n && (count || (text.p[n] & 0xc0) == 0x80); n++)
        count -= (text.p[n] & 0xc0) != 0x80;
    return n;
}

void markup_short(struct buf *out, struct str text, size_t most)
{
    bool cut = bytes_of(text, most) < text.n;
    markup_text(out, (struct str){text.p, cut ? bytes_of(text, most - 1) : text.n});
    buf_text(out, cut ? "…" : "");
}

void markup(struct buf *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (const char *c = format; *c; c++) {
        if (*c != '%' || *++c == '%')
            buf_char(out, *c);
        else if (*c == 's')
            markup_text(out, str_of(va_arg(args, const char *)));
        else if (*c == 'd')
            buf_int(out, va_arg(args, int64_t));
        else
            buf_scaled(out, llround(fmin(fmax(va_arg(args, double), -1e15), 1e15) * 10), 1);
    }
    va_end(args);
}

void svg_open(struct buf *out, double width, double height, const char *title)
{
    markup(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %f %f\" width=\"%f\" height=\"%f\" "
        "role=\"img\" aria-label=\"%s\" font-family=\"sans-serif\" font-size=\"12\" fill=\"currentColor\">\n",
        width, height, width, height, title);
}

void svg_label(struct buf *out, double x, double y, const char *anchor, struct str text, size_t most)
{
    markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"%s\">", x, y, anchor);
    markup_short(out, text, most);
    if (bytes_of(text, most) < text.n) {
        buf_text(out, "<title>");
        markup_short(out, text, 1000);
        buf_text(out, "</title>");
    }
    buf_text(out, "</text>\n");
}

size_t axis_ticks(struct axis axis, double ticks[MOST_TICKS])
{
    double from = axis.logarithmic ? log10(axis.from) : axis.from,
           to = axis.logarithmic ? log10(axis.to) : axis.to;
    double rough = (to - from) / 7, power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    size_t count = 0;
    step = axis.logarithmic ? fmax(step, 1) : step;
    for (double at;
         step > 0 && count < MOST_TICKS && (at = (ceil(from / step) + (double)count) * step) <= to;)
        ticks[count++] = axis.logarithmic ? pow(10, at) : at + 0.0;
    return count;
}
