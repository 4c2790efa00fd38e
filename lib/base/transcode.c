#include "base/transcode.h"

#include <errno.h>
#include <iconv.h>

#include "base/message.h"

#define NO_CONVERTER ((iconv_t)-1)

enum {
    /* No encoding has a longer character or shift sequence. */
    LONGEST_SEQUENCE = 16,
    WIDEST_UNIT = 4,
};

struct transcoder {
    struct decoder decoder;
    iconv_t converter;
    size_t unit; /* the bytes to skip where the text does not fit */
};

const char *encoding_by_mark(struct str head)
{
    /* The mark of UTF-32LE begins with that of UTF-16LE, so it comes first. */
    static const struct {
        const char *encoding, *mark;
        size_t length;
    } marks[] = {
        {"UTF-8", UTF8_BYTE_ORDER_MARK, 3}, {"UTF-32LE", "\xff\xfe\0\0", 4}, {"UTF-32BE", "\0\0\xfe\xff", 4},
        {"UTF-16LE", "\xff\xfe", 2},        {"UTF-16BE", "\xfe\xff", 2},
    };

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (head.n >= marks[i].length && memcmp(head.p, marks[i].mark, marks[i].length) == 0)
            return marks[i].encoding;
    return NULL;
}

/* The width of the encoding's code unit, which is that of its NUL; 0 when the encoding is not known. */
static size_t unit_of(const char *encoding)
{
    /* To iconv an empty name is the locale's encoding. */
    iconv_t converter = *encoding ? iconv_open("UTF-8", encoding) : NO_CONVERTER;
    if (converter == NO_CONVERTER)
        return 0;

    char zeros[WIDEST_UNIT] = {0}, nul;
    char *from = zeros, *to = &nul;
    size_t left = sizeof zeros, room = 1;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);

    return MAX((size_t)(from - zeros), 1);
}

bool encoding_is_known(const char *name)
{
    return unit_of(name) > 0;
}

static ssize_t transcode(struct decoder *decoder, char *start, size_t size)
{
    struct transcoder *self = (struct transcoder *)decoder;
    struct input *in = decoder->from;
    const struct str replacement = STR(UTF8_REPLACEMENT);
    char *to = start;

    while (size >= LONGEST_SEQUENCE) {
        /* Waiting for more bytes would hold back those that were made. */
        if (to > start && input_window(in).n < LONGEST_SEQUENCE)
            break;
        if (input_want(in, LONGEST_SEQUENCE))
            return -1;
        if (in->at == in->end) {
            iconv(self->converter, NULL, NULL, &to, &size); /* a letter may be waiting for its accent */
            break;
        }

        char *from = (char *)in->at;
        size_t left = input_window(in).n;
        bool stopped = iconv(self->converter, &from, &left, &to, &size) == (size_t)-1;
        bool misfit = stopped && (errno == EILSEQ || (errno == EINVAL && in->eof));
        in->at = from;

        if (misfit && size >= replacement.n) {
            to = mempcpy(to, replacement.p, replacement.n);
            size -= replacement.n;
            in->at += MIN(self->unit, left);
            decoder->misfits = true;
        }
    }
    return to - start;
}

static void transcoder_close(struct decoder *decoder)
{
    struct transcoder *self = (struct transcoder *)decoder;

    iconv_close(self->converter);
    xfree(self);
}

struct decoder *transcoder_new(const char *encoding)
{
    size_t unit = unit_of(encoding);
    iconv_t converter = unit ? iconv_open("UTF-8", encoding) : NO_CONVERTER;
    if (converter == NO_CONVERTER)
        return NULL;

    struct transcoder *self = xcalloc(1, sizeof *self);
    self->decoder = (struct decoder){.read = transcode, .close = transcoder_close, .encoding = encoding};
    self->converter = converter;
    self->unit = unit;
    return &self->decoder;
}

void warn_of_misfit_bytes(const char *file, const char *encoding)
{
    warning(1,
            "%s: bytes that are not %s became U+FFFD; trace-read --encoding names the file's encoding, such "
            "as GBK or WINDOWS-1252",
            file, encoding);
}
