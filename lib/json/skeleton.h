/* A skeleton is the text of a JSON object in which some values, its holes, may be any others of their type. A
 * text that fits it has the same members in the same order, and the same values outside the holes.
 *
 * Each byte has a range: its own value, or for a digit in a hole, all digits. That makes matching one wide
 * comparison. Only a value that leaves its ranges, such as a longer number, is tokenized. */
#ifndef JSON_SKELETON_H
#define JSON_SKELETON_H

#include "json/token.h"

enum {
    MAX_SKELETON_LENGTH = 4096,
    MAX_MARKED_VALUES = 8,
    SKELETON_STRIDE = 2 * SCAN_WIDTH,
    /* No hole stands in more arrays and objects than this, those around the skeleton included. */
    SKELETON_DEPTH = 8,
};

struct hole {
    uint16_t start, end; /* of the value's text, which for a string is without the quotes */
    uint8_t type;
};

/* Where some values stand in a text: the offsets of the start and of the end of each. */
struct value_marks {
    int16_t offsets[2 * MAX_MARKED_VALUES];
};

struct skeleton {
    size_t length;
    uint8_t *lowest, *spread; /* byte i is from lowest[i] to lowest[i] + spread[i] */
    struct value_marks marks; /* the caller's choice */
    VEC(struct hole) holes;   /* in order; the last one lies past the end */
};

/* Starts a skeleton with no holes. `text` is a whole object with no flaws, of up to MAX_SKELETON_LENGTH
 * bytes. */
void skeleton_init(struct skeleton *skeleton, struct str text);
/* Makes a hole of a value that stands in `text`. Values must be given in their order. */
void skeleton_add_hole(struct skeleton *skeleton, struct str text, const struct json_value *value);
void skeleton_free(struct skeleton *skeleton);

/* The offset of the first of SKELETON_STRIDE bytes that is outside its range, or SKELETON_STRIDE. */
HOT_INLINE size_t first_misfit(const struct skeleton *skeleton, size_t at, const char *bytes)
{
    typedef uint8_t unsigned_bytes __attribute__((vector_size(SCAN_WIDTH)));
    scan_bytes misfits[2];

    for (size_t i = 0; i < 2; i++, at += SCAN_WIDTH, bytes += SCAN_WIDTH) {
        unsigned_bytes lowest = (unsigned_bytes)scan_load((const char *)skeleton->lowest + at);
        unsigned_bytes spread = (unsigned_bytes)scan_load((const char *)skeleton->spread + at);
        misfits[i] = (scan_bytes)((unsigned_bytes)scan_load(bytes) - lowest > spread);
    }
    return scan_first_of_two(misfits[0], misfits[1]);
}

/* The length of the value's text at `p`. More than any skeleton allows if it has a flaw or another type. */
HOT_INLINE ptrdiff_t length_in_hole(const struct hole *hole, const char *p, const char *end)
{
    struct json j = {.end = end, .lenient = true};
    struct json_value value;
    bool fits = json_value(&j, p - (hole->type == JSON_STRING), &value, SKELETON_DEPTH) && !j.flaws &&
                value.type == hole->type && value.text.p == p;
    return fits ? (ptrdiff_t)value.text.n : PTRDIFF_MAX / 2;
}

/* Returns the end of the text at `p` if it fits, and sets `marks` to where the marked values stand in it.
 * Else NULL. At `end` stand SKELETON_STRIDE NULs. */
HOT_INLINE const char *skeleton_match(const struct skeleton *skeleton, const char *p, const char *end,
                                      struct value_marks *marks)
{
    const struct hole *hole = skeleton->holes.v;
    ptrdiff_t shift = 0; /* how much longer the text is than the skeleton, so far */
    *marks = skeleton->marks;

    for (size_t at = 0; at < skeleton->length;) {
        size_t fitting = first_misfit(skeleton, at, p + ((ptrdiff_t)at + shift));
        if (fitting == SKELETON_STRIDE) {
            at += SKELETON_STRIDE;
            continue;
        }

        at += fitting;
        while (hole->end < at)
            hole++;
        if (hole->start > at)
            return NULL;

        ptrdiff_t growth = length_in_hole(hole, p + (hole->start + shift), end) - (hole->end - hole->start);
        shift += growth;
        if (shift > MAX_SKELETON_LENGTH)
            return NULL;

        int16_t hole_end = (int16_t)hole->end;
        for (size_t i = 0; i < COUNT_OF(marks->offsets); i++)
            marks->offsets[i] =
                (int16_t)(marks->offsets[i] + (skeleton->marks.offsets[i] >= hole_end ? growth : 0));
        at = hole++->end;
    }
    return p + ((ptrdiff_t)skeleton->length + shift);
}

#endif
