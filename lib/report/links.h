/* From what a part of the page says to where it is in the timeline. Every link is made here, after
 * scene_finish. Each function returns NO_JUMP for what the page does not hold. */
#ifndef REPORT_LINKS_H
#define REPORT_LINKS_H

#include "report/markup.h"
#include "report/scene.h"

/* What a span must be. All that is given must be just so; what is NONE or empty may be anything. */
struct wanted_span {
    int64_t rank, step;
    int64_t dur;     /* for a row that speaks of one call, such as the longest */
    int64_t at;      /* a moment within it, on its rank's clock */
    struct str kind; /* as in a `span` record */
    struct str name; /* or its family */
    /* The operator or the frame that launched it. With no name, that operator or frame itself will do. */
    struct str op, site;
    struct str shapes;
};

#define ANY_SPAN ((struct wanted_span){.rank = NONE, .step = NONE, .dur = NONE, .at = NONE})

/* To a rank, a step, or a step of a rank: either may be NONE. */
struct jump link_to_step(const struct scene *scene, int64_t rank, int64_t step);
/* To a stretch of a rank's time, on its own clock. */
struct jump link_to_time(const struct scene *scene, int64_t rank, int64_t ts, int64_t dur);
/* To the longest such span, of a counted step if there is one. It needs a name, an operator or a site. */
struct jump link_to_span(const struct scene *scene, struct wanted_span wanted);
/* To what a record is about. It knows findings, opportunities, and the records that tables list. */
struct jump link_to_record(const struct scene *scene, struct record *r);

#endif
