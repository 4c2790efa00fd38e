#include "write/terminal.h"

#include <locale.h>
#include <wchar.h>

#include "base/bare_name.h"

enum { DELETE = 0x7f, LAST_CONTROL = 0x9f };

/* One character, as it is to be shown. */
struct glyph {
    struct str bytes;
    size_t width;
};

/* Records are UTF-8 whatever the user's locale is, and the rest of the program wants the "C" one. */
static locale_t utf8_locale(void)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return utf8;
}

static const struct glyph blank = {{" ", 1}, 1};

static struct glyph take_multibyte(struct str *text)
{
    struct glyph glyph = {.bytes = {text->p, utf8_length(text->p, text->p + text->n)}, .width = 1};
    if (!glyph.bytes.n) {
        *text = str_after(*text, 1);
        return (struct glyph){STR("\xef\xbf\xbd"), 1}; /* U+FFFD */
    }
    *text = str_after(*text, glyph.bytes.n);

    wchar_t code = WCHAR_MAX;
    locale_t before = uselocale(utf8_locale());
    mbrtowc(&code, glyph.bytes.p, glyph.bytes.n, &(mbstate_t){0});
    int width = wcwidth(code);
    uselocale(before);

    if (code <= LAST_CONTROL)
        return blank;
    if (width >= 0) /* else it is newer than the C library */
        glyph.width = (size_t)width;
    return glyph;
}

/* Takes the first character off a text that is not empty. A control character becomes a space. */
static struct glyph take_glyph(struct str *text)
{
    unsigned char first = (unsigned char)*text->p;
    if (first > DELETE)
        return take_multibyte(text);

    struct glyph glyph = {.bytes = {text->p, 1}, .width = 1};
    *text = str_after(*text, 1);
    return first < ' ' || first == DELETE ? blank : glyph;
}

size_t text_width(struct str text)
{
    size_t width = 0;
    while (text.n)
        width += take_glyph(&text).width;
    return width;
}

void text_add(struct buf *out, struct str text, size_t most)
{
    /* No character takes more columns than bytes. */
    bool cut = text.n > most && text_width(text) > most;
    size_t width = 0;

    while (text.n) {
        struct glyph glyph = take_glyph(&text);
        width += glyph.width;
        if (cut && width >= most)
            break;
        buf_add(out, glyph.bytes);
    }

    if (cut)
        buf_text(out, "…");
}

void text_add_path(struct buf *out, struct str path, size_t most)
{
    size_t width = text_width(path);
    if (width > most) {
        while (path.n && width >= most)
            width -= take_glyph(&path).width;
        buf_text(out, "…");
    }
    text_add(out, path, SIZE_MAX);
}

void text_add_name(struct buf *out, struct str name, size_t most)
{
    if (text_width(name) <= most) {
        text_add(out, name, most);
        return;
    }

    struct buf bare = {0};
    buf_bare_name(&bare, name);
    text_add(out, buf_str(&bare), most);
    buf_free(&bare);
}

void text_wrap(struct buf *out, const char *lead, struct str text, size_t width)
{
    size_t indent = text_width(str_of(lead));
    size_t column = indent;
    struct str word;

    buf_text(out, lead);
    while (str_split(&text, " ", &word)) {
        size_t word_width = text_width(word);
        if (column > indent && column + 1 + word_width > width) {
            buf_char(out, '\n');
            buf_repeat(out, " ", indent);
            column = indent;
        } else if (column > indent) {
            buf_char(out, ' ');
            column++;
        }

        text_add(out, word, SIZE_MAX);
        column += word_width;
    }
    buf_char(out, '\n');
}
