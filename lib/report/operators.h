/* The `efficiency` records that the page shows: those that the verdict names, and those with the most time.
 * An operator with one set of shapes has one, from the rank on which it takes the most time. */
#ifndef REPORT_OPERATORS_H
#define REPORT_OPERATORS_H

#include "report/kept.h"

struct operator_uses;
struct operator_mention;

/* All zero is empty. */
struct operators {
    struct intern names;
    MAP(struct operator_uses) by_line; /* by operator and Python line */
    VEC(struct operator_mention) mentions;

    /* After operators_finish. The first `named` rows are those that the verdict names. */
    struct kept shown;
    size_t named;
};

/* Takes any record. */
void operators_add(struct operators *operators, struct record *r);
/* Call it once. */
void operators_finish(struct operators *operators);

#endif
