/* Choosing spans, events, counters and the records of a critical path by their fields. */
#ifndef ANALYSIS_SELECTION_H
#define ANALYSIS_SELECTION_H

#include "analysis/starts.h"
#include "base/cover.h"
#include "base/pattern.h"
#include "record/record.h"

/* The kinds that can be chosen: those of spans, and then these. */
enum {
    SELECT_COUNTER = KIND_COUNT,
    SELECT_EVENT,
    SELECT_HOST, /* the two kinds that only `path` records have */
    SELECT_IDLE,
};

/* Each range holds its end too. An empty list holds every number. */
typedef VEC(struct interval) range_list;

/* What is left empty lets all through. */
struct selection {
    unsigned kinds; /* a bit for each */
    bool subtasks;  /* can be chosen too */
    struct pattern name, core, shapes;
    range_list ranks, steps;
    struct interval window; /* all that overlaps it */

    /* What each end of the window counts from. Unless that is the epoch, selection_measure must have seen all
     * records before any is chosen. */
    enum time_base start_base, end_base;
    struct starts starts;
};

/* Each takes a list with commas, or NULL, and fails at a word that it does not know. */
MUST_CHECK int select_kinds(struct selection *s, const char *list);
MUST_CHECK int parse_ranges(range_list *ranges, const char *list);

bool ranges_hold(const range_list *ranges, int64_t number);

/* Notes when profiles and steps begin, from any record. Check the record afterwards. */
void selection_measure(struct selection *s, struct record *r);

/* False also for a record of a type that cannot be chosen. Check the record afterwards. */
bool is_selected(struct selection *s, struct record *r);

/* Whether it is of a type that can be chosen, and in the chosen ranks, steps and window, whatever its kind
 * and name. Check the record afterwards. */
bool is_in_scope(const struct selection *s, struct record *r);

#endif
