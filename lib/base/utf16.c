#include "base/utf16.h"

struct utf16 {
    struct decoder decoder;
    bool big_endian;
};

bool utf16_detect(struct str head, bool *big_endian)
{
    if (head.n < 4)
        return false;
    const char *b = head.p;
    *big_endian = str_starts(head, "\xfe\xff") || (!b[0] && b[1] && !b[2] && b[3]);
    return *big_endian || str_starts(head, "\xff\xfe") || (b[0] && !b[1] && b[2] && !b[3]);
}

static uint32_t unit_at(const struct utf16 *self, const char *p)
{
    const unsigned char *b = (const unsigned char *)p;
    return (uint32_t)b[!self->big_endian] << 8 | b[self->big_endian];
}

static ssize_t transcode(struct decoder *decoder, char *to, size_t size)
{
    const struct utf16 *self = (struct utf16 *)decoder;
    struct input *from = decoder->from;
    size_t made = 0;
    while (made + 4 <= size) {
        if (input_want(from, 4))
            return -1;
        if (from->end - from->at < 2)
            break;
        uint32_t code = unit_at(self, from->at), next = unit_at(self, from->at + 2);
        from->at += 2;
        if (code >> 10 == 0x36 && next >> 10 == 0x37 && from->end - from->at >= 2) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            from->at += 2;
        }
        made += utf8_encode(code, to + made);
    }
    return (ssize_t)made;
}

static void release(struct decoder *decoder)
{
    free(decoder);
}

struct decoder *utf16_new(bool big_endian)
{
    struct utf16 *self = xcalloc(1, sizeof *self);
    *self = (struct utf16){{.read = transcode, .close = release}, big_endian};
    return &self->decoder;
}
