/* The plan as a waterfall: from today's step, through what each fix gains, to the step after all. */
#ifndef REPORT_WATERFALL_H
#define REPORT_WATERFALL_H

#include "report/kept.h"
#include "report/report.h"

struct fix;

/* All zero is empty. It keeps its memory as long as the process lives. */
struct waterfall {
    MAP(struct fix) fixes;   /* by number */
    struct intern unplanned; /* the causes that have no gain */
    double wall, after_fixes, after_tuning;
};

/* Takes a `finding`, an `opportunity` or a `job` record, and ignores others. */
void waterfall_add(struct waterfall *plan, struct record *r);
bool waterfall_is_there(const struct waterfall *plan);
/* Call it once, and only if it is there. */
void waterfall_write(struct waterfall *plan, struct report *report);

#endif
