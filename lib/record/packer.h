/* Writes similar records of one rank, either one by one or as `packed` records (packed.h). For each:
 *
 *     struct buf *text = pack_begin(packer, key, values, count);
 *     if (text) {
 *         put_begin(text, ...);          the fields that `key` decides, as usual
 *         put_hole(packer, "ts", ts);    and each of `values`, in their order
 *         pack_end(packer);
 *     }
 */
#ifndef RECORD_PACKER_H
#define RECORD_PACKER_H

#include "record/put.h"

/* Set the first four in one that is otherwise zero. */
struct packer {
    struct buf *out;
    const char *type;
    int64_t rank;
    bool packs; /* or else it writes plain records */

    /* Of the `packed` record that is being made. */
    struct intern keys;
    struct buf forms, rows;
    int64_t holes; /* so far, in the last form */
};

/* Starts a record. Those with the same key may differ only in their values. Returns where the record must be
 * written, or NULL if its form is known. */
struct buf *pack_begin(struct packer *p, struct str key, const int64_t *values, size_t count);
void put_hole(struct packer *p, const char *key, int64_t value);
void pack_end(struct packer *p);

/* Writes what is held, and frees it. More records may follow. */
void pack_flush(struct packer *p);

#endif
