/* A comparison in a few plain lines, from its records. */
#ifndef WRITE_COMPARISON_TEXT_H
#define WRITE_COMPARISON_TEXT_H

#include "record/record.h"

/* All zero is empty. */
struct comparison_text {
    struct buf headline, rows, notes;
    bool is_slower;

    size_t named;          /* how many differences have come */
    double unshown_change; /* the sum of those that got no row */
};

/* Takes a `comparison` or a `difference` record, and ignores others. */
void comparison_text_add(struct comparison_text *text, struct record *r);
/* Writes nothing if no comparison has come. */
void comparison_text_write(struct comparison_text *text, struct buf *out);

#endif
