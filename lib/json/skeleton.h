/* A skeleton is the text of a JSON object in which some values, its holes, may be any others. A text that
 * fits it has the same members in the same order, and the same values outside the holes.
 *
 * A hole remembers where the digits of its last number stood. A number of that shape passes with one wide
 * comparison, and the processor need not wait to learn where it ends. Any other value is tokenized. */
#ifndef JSON_SKELETON_H
#define JSON_SKELETON_H

#include "json/token.h"

enum {
    MAX_SKELETON_LENGTH = 16 << 10,
    MAX_HOLES = 15,
    SKELETON_STRIDE = 2 * SCAN_WIDTH,
};

/* Of a plain number: see plain_number.h. */
struct number_shape {
    uint32_t digits; /* a bit for each byte that is one */
    uint8_t whole_digits, length;
    char after_whole, after_all; /* the bytes that follow those */
};

/* Fixed text, and the hole after it. */
struct piece {
    uint16_t start, length;
    uint8_t
        type; /* JSON_STRING if the hole lies between quotes, JSON_NULL if there is none, or JSON_NUMBER */
    uint8_t slot; /* the caller's number for the hole */
    struct number_shape shape;
};

struct skeleton {
    struct str text;
    struct piece pieces[MAX_HOLES + 1];
};

/* Where a match leaves the values of the holes. Both are by slot. */
struct hole_values {
    struct json_value *values;
    uint8_t *whole_digits; /* 0 unless the value's text is a plain number */
};

/* Where a text left a skeleton. */
struct misfit {
    size_t offset;  /* in the skeleton's text */
    const char *at; /* in the other */
};

/* Starts a skeleton with no holes. It borrows `text`: a whole object with no flaws, of up to
 * MAX_SKELETON_LENGTH bytes, with SKELETON_STRIDE readable ones behind it. */
void skeleton_init(struct skeleton *skeleton, struct str text);
/* Makes a hole of a value that stands in the skeleton's text. False if it is one already, or if there are
 * MAX_HOLES. */
bool skeleton_add_hole(struct skeleton *skeleton, const struct json_value *value, unsigned slot);

/* The slow part of skeleton_match: tokenizes the value at `p`, and takes its shape. Returns the hole's end,
 * or NULL. */
const char *skeleton_fill_hole(struct piece *piece, const char *p, const char *end, struct hole_values to);

/* How many bytes at the start are the same; `length` or more if all of those are. */
HOT_INLINE size_t common_length(const char *fixed, const char *p, size_t length)
{
    for (size_t done = 0;; done += SKELETON_STRIDE) {
        uint32_t same = scan_bits(scan_load(fixed + done) == scan_load(p + done),
                                  scan_load(fixed + done + SCAN_WIDTH) == scan_load(p + done + SCAN_WIDTH));
        if (same != UINT32_MAX || done + SKELETON_STRIDE >= length)
            return done + (size_t)__builtin_ctzll(~(uint64_t)same);
    }
}

HOT_INLINE bool has_shape(const struct number_shape *shape, const char *p)
{
    uint32_t digits = scan_bits(scan_digits(scan_load(p)), scan_digits(scan_load(p + SCAN_WIDTH)));
    uint32_t leading_zero = (p[0] == '0') & (shape->digits >> 1);

    return !((shape->digits & ~digits) | leading_zero |
             (uint8_t)(p[shape->whole_digits] ^ shape->after_whole) |
             (uint8_t)(p[shape->length] ^ shape->after_all));
}

/* Returns the end of the text at `p` if it fits. Else NULL, and sets `misfit`. At `end` stand SKELETON_STRIDE
 * NULs. */
HOT_INLINE const char *skeleton_match(struct skeleton *skeleton, const char *p, const char *end,
                                      struct hole_values to, struct misfit *misfit)
{
    const char *text = skeleton->text.p;

    for (struct piece *piece = skeleton->pieces;; piece++) {
        size_t same = common_length(text + piece->start, p, piece->length);
        if (same < piece->length) {
            *misfit = (struct misfit){piece->start + same, p + same};
            return NULL;
        }

        p += piece->length;
        if (piece->type == JSON_NULL)
            return p;

        if (unlikely(!has_shape(&piece->shape, p))) {
            *misfit = (struct misfit){piece->start + piece->length, p};
            if (!(p = skeleton_fill_hole(piece, p, end, to)))
                return NULL;
            continue;
        }

        struct piece hole = *piece;
        to.values[hole.slot] = (struct json_value){{p, hole.shape.length}, hole.type, 0};
        to.whole_digits[hole.slot] = hole.shape.whole_digits;
        p += hole.shape.length;
    }
}

#endif
