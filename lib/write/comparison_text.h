/* A comparison in a few plain lines, from its records. */
#ifndef WRITE_COMPARISON_TEXT_H
#define WRITE_COMPARISON_TEXT_H

#include "record/record.h"
#include "write/document.h"

/* All zero is empty. */
struct comparison_text {
    document headline, rows, notes;
    bool is_slower;

    size_t named;          /* how many differences have come */
    double unshown_change; /* the sum of those that got no row */
};

/* Takes a `comparison` or a `difference` record, and ignores others. */
void comparison_text_add(struct comparison_text *text, struct record *r);
/* Adds nothing if no comparison has come. */
void comparison_text_describe(const struct comparison_text *text, document *d);

#endif
