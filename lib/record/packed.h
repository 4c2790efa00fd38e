/* Reads the `packed` records of stored summaries; nothing writes them now. One holds many similar records:
 *
 *     {"type":"packed","of":"span","forms":[{"type":"span","ts":{"hole":0},"dur":{"hole":1}}],
 *      "rows":[0,5,2,0,9,1]}
 *
 * A form is a record with numbered holes. A row is the index of a form, then a value for each of its holes.
 * Only the stream uses this. */
#ifndef RECORD_PACKED_H
#define RECORD_PACKED_H

#include "record/record.h"

/* All zero has no rows. It points into the line of the `packed` record. */
struct unpacker {
    VEC(struct json_value) forms;
    struct str rows;        /* those that are left */
    VEC(struct str) values; /* of the current row */
    struct buf line;
};

HOT_INLINE bool is_packed(const struct record *r)
{
    return record_is(r, "packed") && record_field(r, "forms")->type == JSON_ARRAY;
}

void unpack_begin(struct unpacker *u, const struct record *packed);
/* While `rows` is not empty: fills `r` from the next row. It holds until the next call. */
MUST_CHECK int unpack_next(struct unpacker *u, struct record *r);
void unpacker_free(struct unpacker *u);

#endif
