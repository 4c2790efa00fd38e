/* An inference server's steps by phase and batch size, and what they mean for a request. */
#ifndef WRITE_SERVING_TEXT_H
#define WRITE_SERVING_TEXT_H

#include "record/span.h"
#include "write/document.h"

/* A figure that is not known is NAN. */
struct serving_line {
    enum phase phase;
    char *cells;
    double steps, total, requests, tokens;
    double hold_up, longest_hold_up;
    double of_peak, modeled_share; /* the MBU of a decode, else the MFU */
};

/* All zero is empty. */
struct serving_text {
    VEC(struct serving_line) lines;
};

/* Takes a `serving` record, and ignores others. */
void serving_text_add(struct serving_text *text, struct record *r);
/* The table has the longest row of each phase, and the longest others up to `max_rows`. */
void serving_text_describe(const struct serving_text *text, size_t max_rows, document *d);

#endif
