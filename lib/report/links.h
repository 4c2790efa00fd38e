/* From what a part of the page says to where it is in the timeline. Every link is made here, after
 * scene_finish. Each function returns NO_JUMP for what the page does not hold. */
#ifndef REPORT_LINKS_H
#define REPORT_LINKS_H

#include "report/markup.h"
#include "report/span_search.h"

/* To a rank, a step, or a step of a rank: either may be NONE. */
struct jump link_to_step(const struct scene *scene, int64_t rank, int64_t step);
/* To a stretch of a rank's time, on its own clock. */
struct jump link_to_time(const struct scene *scene, int64_t rank, int64_t ts, int64_t dur);
/* To the span that find_span finds. */
struct jump link_to_span(const struct scene *scene, struct wanted_span wanted);
/* To what a record is about. It knows findings, opportunities, and the records that tables list. */
struct jump link_to_record(const struct scene *scene, struct record *r);

#endif
