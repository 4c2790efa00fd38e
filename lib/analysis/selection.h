/* Choosing spans and counters by their fields. */
#ifndef ANALYSIS_SELECTION_H
#define ANALYSIS_SELECTION_H

#include "analysis/cover.h"
#include "base/pattern.h"
#include "record/record.h"

/* Counters and events go by these words where spans go by their kind. */
enum { SELECT_COUNTERS = 1 << KIND_COUNT, SELECT_EVENTS = SELECT_COUNTERS << 1 };

typedef VEC(struct interval) range_list;

/* What is left empty lets all through. */
struct selection {
    unsigned kinds;
    bool subtasks; /* can be chosen too */
    struct pattern name, core, shapes;
    range_list ranks, steps; /* each range holds its end */
    struct interval window;  /* all that overlaps it */
};

/* Each takes a list with commas, or NULL. */
MUST_CHECK int select_kinds(struct selection *s, const char *list);
MUST_CHECK int parse_ranges(range_list *ranges, const char *list);
bool ranges_hold(const range_list *ranges, int64_t number);

/* False for a record that is no span, counter or event. Check the record afterwards. */
bool is_selected(struct selection *s, struct record *r);

#endif
