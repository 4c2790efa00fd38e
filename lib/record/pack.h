/* Many like records in one `packed` record, which says only once what they have in common:
 *
 *     {"type":"packed","of":"span","forms":[{"type":"span","ts":{"hole":0},"dur":{"hole":1}}],
 *      "rows":[0,5,2,0,9,1]}
 *
 * A form is a record with holes. They are numbered, since a tool may change the order of its fields. A row is
 * the place of a form, then a value for each of its holes. A stream gives the records in place of the pack,
 * so no filter need know of it. */
#ifndef RECORD_PACK_H
#define RECORD_PACK_H

#include "record/put.h"

/* Set the first four in one that is otherwise zero. */
struct packer {
    struct buf *out;
    const char *type; /* of all its records */
    int64_t rank;
    bool keeps_packs; /* else `out` gets the records themselves */

    struct intern keys; /* of the forms */
    struct buf forms, rows;
    int64_t holes; /* in the newest form */
};

/* Begins a row. Rows with equal keys have one form. If the key is new, this returns where the caller writes
 * that form, from its first field to its last; else NULL. */
struct buf *pack_row(struct packer *p, struct str key);
/* Writes what is held, and frees the packer. */
void pack_finish(struct packer *p);

/* Adds a field to the form that is being written. */
void pack_hole(struct packer *p, const char *key);

/* Each fills the row's next hole. */

HOT_INLINE void pack_int(struct packer *p, int64_t value)
{
    buf_char(&p->rows, ',');
    if (value == NONE)
        buf_text(&p->rows, "null");
    else
        buf_int(&p->rows, value);
}

/* As put_ratio writes it. */
void pack_ratio(struct packer *p, double part, double whole);

struct hole {
    struct str text; /* a part of its form's */
    size_t number;
    enum field field;
};

struct pack_form {
    struct str text;
    size_t first_hole, hole_count;
    bool is_sound; /* each hole has a number below that count */
};

/* Walks over the rows of a pack. All zero has none. It points into the pack's line. */
struct unpacker {
    VEC(struct pack_form) forms;
    VEC(struct hole) holes;
    struct str rows; /* those that are left */

    const struct pack_form *form; /* of the current row */
    VEC(struct str) numbers;      /* by the number of their hole */
    struct buf line;
};

HOT_INLINE bool is_pack(const struct record *r)
{
    return record_is(r, "packed") && record_field(r, "forms")->type == JSON_ARRAY;
}

static inline bool is_pack_of(const struct record *r, const char *type)
{
    return is_pack(r) && str_is(record_field(r, "of")->text, type);
}

void unpack_begin(struct unpacker *u, const struct record *pack);
/* Goes on to the next row. Returns 1, 0 after the last, or -1 if the rows do not fit the forms. */
MUST_CHECK int unpack_row(struct unpacker *u);
/* The record of the current row, fit for record_parse. It holds until the next call. */
struct str unpack_line(struct unpacker *u);
void unpacker_free(struct unpacker *u);

#endif
