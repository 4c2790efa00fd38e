#include "json/skeleton.h"

/* No hole stands in more arrays and objects than this, those around the skeleton included. */
enum { SKELETON_DEPTH = 8 };

/* No text has it: its first byte would be both a digit and a NUL. */
static const struct number_shape no_shape = {.digits = 1};

/* no_shape unless the text is a plain number of less than a stride. */
static struct number_shape shape_of(struct str text)
{
    const char *p = text.p;
    size_t whole = (size_t)(json_digits(p) - p), length = whole;
    if (p[whole] == '.' && is_digit(p[whole + 1]))
        length = (size_t)(json_digits(p + whole + 1) - p);
    if (!whole || length != text.n || length >= SKELETON_STRIDE || (p[0] == '0' && whole > 1))
        return no_shape;

    uint32_t digits = ((UINT32_C(1) << length) - 1) & ~(UINT32_C(1) << whole);
    return (struct number_shape){digits, (uint8_t)whole, (uint8_t)length, p[whole], p[length]};
}

void skeleton_init(struct skeleton *skeleton, struct str text)
{
    *skeleton = (struct skeleton){text, {{.length = (uint16_t)text.n, .type = JSON_NULL}}};
}

bool skeleton_add_hole(struct skeleton *skeleton, const struct json_value *value, unsigned slot)
{
    size_t start = (size_t)(value->text.p - skeleton->text.p), end = start + value->text.n;
    struct piece *piece = skeleton->pieces, *last = &skeleton->pieces[MAX_HOLES];
    while (piece->start + piece->length < start)
        piece++;
    if (piece->start + piece->length == start || last->length)
        return false;

    memmove(piece + 1, piece, (size_t)(last - piece) * sizeof *piece);
    piece[1].start = (uint16_t)end;
    piece[1].length = (uint16_t)(piece->start + piece->length - end);

    piece->length = (uint16_t)(start - piece->start);
    piece->type = value->type == JSON_STRING ? JSON_STRING : JSON_NUMBER;
    piece->slot = (uint8_t)slot;
    piece->shape = shape_of(value->text);
    return true;
}

const char *skeleton_fill_hole(struct piece *piece, const char *p, const char *end, struct hole_values to)
{
    struct json j = {.end = end, .lenient = true};
    struct json_value *value = &to.values[piece->slot];
    bool quoted = piece->type == JSON_STRING;

    p = json_value(&j, p - quoted, value, SKELETON_DEPTH);
    if (!p || j.flaws)
        return NULL;

    piece->shape = value->type == piece->type ? shape_of(value->text) : no_shape;
    to.whole_digits[piece->slot] = piece->shape.whole_digits;
    return p - quoted;
}
