/* The report: one HTML page from any mix of records. Each part takes the records that it can use, and writes
 * its sections; one with no data writes none. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/markup.h"

/* All zero is ready for use. */
struct report {
    const char *title;
    struct buf body, contents;
    int_vec named;       /* the ranks of the findings, costliest first */
    int64_t focus, peer; /* 1 + the ranks that the verdict would show side by side, or 0 */
    void *states[16];    /* of the parts */
};

struct part {
    size_t state_size; /* it starts as zeros */
    int (*take)(struct report *report, void *state, struct record *r);
    void (*write)(struct report *report, void *state);
};

extern const struct part verdict_part, steps_part, communication_part, tiers_part, follows_part,
    timeline_part, kernels_part, listings_part;

MUST_CHECK int report_add(struct report *report, struct record *r);
/* Returns false, and writes a page that says so, when no part had data. */
bool report_write(struct report *report, struct buf *out);

/* For the parts. A section ends with the pipeline that makes its numbers. */
void section_begin(struct report *report, const char *id, const char *title, const char *explanation);
void section_end(struct report *report, const char *pipeline);
bool is_named(const struct report *report, int64_t rank);

#endif
