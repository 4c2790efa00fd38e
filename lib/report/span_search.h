/* Finds one span among those that the page holds, by exactly what it is. */
#ifndef REPORT_SPAN_SEARCH_H
#define REPORT_SPAN_SEARCH_H

#include "report/scene.h"

/* What a span must be. All that is given must be just so; what is NONE, 0 or empty may be anything. */
struct wanted_span {
    int64_t rank, step;
    int64_t dur;            /* for a row that speaks of one call, such as the longest */
    struct interval within; /* it overlaps this time, on its rank's clock */
    struct str kind;        /* as in a `span` record */
    struct str name;        /* or its family */
    /* The operator and the frame that launched it, or that operator or frame itself. */
    struct str op, site;
    bool lacks_op; /* work that no operator launched */
    struct str shapes;
    enum role role;

    /* Of communication. */
    struct str group_name, operation;
    int64_t size; /* its own is more than half of this, and no more than this */

    bool host_first; /* the device's work is taken only if no span of the host will do; else the reverse */
};

#define ANY_SPAN \
    ((struct wanted_span){.rank = NONE, .step = NONE, .dur = NONE, .within = {NONE, NONE}, .size = NONE})

struct found_span {
    int64_t rank; /* NONE if there is none */
    int64_t ts, dur;
    uint32_t name, stream; /* the latter is 0 on the host */
};

/* Makes the scene's `spans_by_name`, from the excerpts of its ranks. */
void index_spans(struct scene *scene);

/* The longest such span, which must be in a counted step unless a step or a time is asked for. It finds
 * nothing without a name, an operator, a site or a role. */
struct found_span find_span(const struct scene *scene, const struct wanted_span *wanted);

#endif
