/* The report: one HTML page from any mix of records. Each part takes the records that it can use, and writes
 * its sections; one with no data writes none. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/links.h"

enum { MAX_PARTS = 24 };

/* All zero is ready for use. Its memory lives as long as the process. */
struct report {
    const char *title; /* NULL for one made of the first source's name */
    struct facts facts;
    struct scene scene;

    struct buf body, contents;
    void *states[MAX_PARTS];
};

/* Chooses what the timeline holds. Each is a list such as "0,4-7", or NULL. Fails on a bad list. */
MUST_CHECK int report_choose(struct report *report, const char *ranks, const char *steps);
/* Takes any record. Returns -1 for a faulty one. */
MUST_CHECK int report_add(struct report *report, struct record *r);
/* When no part had data, `body` stays empty and the page says so. Fails, and writes nothing, when a temporary
 * file could not be used. Call it once. */
MUST_CHECK int report_write(struct report *report, struct buf *out);

/* For the parts. */

struct part {
    size_t state_size; /* it starts as zeros */
    /* Sees every record but spans; may be NULL. The caller checks the record. */
    void (*take)(void *state, struct record *r);
    void (*write)(struct report *report, void *state);
};

#define DUMP_VERDICT_PIPELINE "trace-read DUMPS | comm-hang | trace-write --to summary"

extern const struct part comparison_part, hang_part, verdict_part, serving_part, opportunities_part,
    timeline_part, path_part, steps_part, collectives_part, communication_part, tiers_part, follows_part,
    efficiency_part, memory_part, kernels_part, listings_part;

/* `explanation` may be NULL. */
void section_begin(struct report *report, const char *id, const char *title, const char *explanation);
/* A section ends with the pipeline that makes its numbers. */
void section_end(struct report *report, const char *pipeline);

#endif
