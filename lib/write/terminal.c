#include "write/terminal.h"

static size_t length_at(struct str text, size_t i)
{
    size_t n = (unsigned char)text.p[i] < 0x80 ? 1 : utf8_length(text.p + i, text.p + text.n);
    return n ? n : 1;
}

/* East Asian characters and emoji take two columns. */
static size_t width_at(struct str text, size_t i)
{
    unsigned char lead = (unsigned char)text.p[i];
    return (lead >= 0xe3 && lead <= 0xed) || lead >= 0xf0 ? 2 : 1;
}

size_t text_width(struct str text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.n; i += length_at(text, i))
        width += width_at(text, i);
    return width;
}

void text_add(struct buf *out, struct str text, size_t most)
{
    bool cut = text.n > most && text_width(text) > most;
    for (size_t i = 0, width = 0; i < text.n && (!cut || (width += width_at(text, i)) < most);
         i += length_at(text, i)) {
        struct str one = {text.p + i, length_at(text, i)};
        unsigned char lead = (unsigned char)one.p[0];
        bool control =
            lead < ' ' || lead == 0x7f || (lead == 0xc2 && one.n == 2 && (unsigned char)one.p[1] < 0xa0);
        buf_add(out, control ? STR(" ") : one);
    }
    buf_text(out, cut ? "…" : "");
}

void text_wrap(struct buf *out, const char *lead, struct str text, size_t width)
{
    size_t indent = text_width(str_of(lead)), column = indent;
    struct str word;
    buf_text(out, lead);
    while (str_split(&text, " ", &word)) {
        if (column > indent && column + 1 + text_width(word) > width) {
            buf_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        buf_text(out, column > indent ? " " : "");
        column += (column > indent) + text_width(word);
        text_add(out, word, SIZE_MAX);
    }
    buf_char(out, '\n');
}
