/* Fields as bytes that compare as the values do: missing first, then numbers, then strings and all else. */
#ifndef RECORD_SORT_KEY_H
#define RECORD_SORT_KEY_H

#include "record/record.h"

struct sort_field {
    struct field_name name;
    bool descending;
};

/* Adds the field's bytes. None is the start of another, so they can be strung together. A missing rank is 0.
 */
void sort_key_add(struct buf *key, struct record *r, const struct sort_field *field);

#endif
