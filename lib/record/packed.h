/* Reads the `packed` records of stored summaries and timelines. One holds many similar records:
 *
 *     {"type":"packed","of":"span","forms":[{"type":"span","ts":{"hole":0},"dur":{"hole":1}}],
 *      "rows":[0,5,2,0,9,1]}
 *
 * A form is a record with numbered holes. A row is the index of a form, then a value for each of its holes.
 * packer.h writes them. */
#ifndef RECORD_PACKED_H
#define RECORD_PACKED_H

#include "record/record.h"

struct hole {
    struct str text; /* within its form's */
    int64_t number;
};

struct packed_form {
    struct str text;
    size_t first_hole, holes; /* among the unpacker's */
};

/* All zero has no rows. It points into the line of the `packed` record. */
struct unpacker {
    VEC(struct packed_form) forms;
    VEC(struct hole) holes;
    struct str rows;        /* those that are left */
    VEC(struct str) values; /* of the current row */
    struct buf line;
};

HOT_INLINE bool is_packed(const struct record *r)
{
    return record_is(r, "packed") && record_field(r, "forms")->type == JSON_ARRAY;
}

HOT_INLINE bool is_packed_spans(const struct record *r)
{
    return is_packed(r) && str_is(record_field(r, "of")->text, "span");
}

void unpack_begin(struct unpacker *u, const struct record *packed);
/* While `rows` is not empty: gives the line of the next row, ready for parsing. It holds until the next call.
 */
MUST_CHECK int unpack_line(struct unpacker *u, struct str *line);
void unpacker_free(struct unpacker *u);

#endif
