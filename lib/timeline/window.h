/* Going through a timeline that may be larger than the memory. Its events stay in the order of the file.
 * While they fit their share of the budget, they are all one window. Past that they lie in a temporary file,
 * and `events` holds one window at a time. An event's index is its number in the whole timeline. */
#ifndef TIMELINE_WINDOW_H
#define TIMELINE_WINDOW_H

#include "timeline/timeline.h"

/* The budget, divided by these, is what a list may take: one with an item for most events, or for a few. */
enum budget_share { LARGE_SHARE = 4, SMALL_SHARE = 16 };

/* The most events that stay in memory. */
size_t timeline_max_held(void);
/* For a reader, between events: moves the flows and allocations so far to their spools, and the events to the
 * temporary file if there are too many. */
void timeline_store(struct timeline *t);
/* The same for the flows and allocations alone. */
void timeline_store_lists(struct timeline *t);
size_t timeline_count(const struct timeline *t);

enum window_access { READ_ONLY, READ_WRITE };
enum window_cover { ALL_EVENTS, ONLY_WORK };

#define each_window_of(t, cover, access) \
    for (bool more_ = timeline_first_window(t, cover); more_; more_ = timeline_next_window(t, cover, access))
/* A pass: runs the statement for each window. Passes do not nest, and one that writes must not end early. */
#define each_window(t, access) each_window_of (t, ALL_EVENTS, access)
/* A pass that visits the `work` of a linked timeline, and need not load what lies between. */
#define each_work(it, t, access) \
    each_window_of (t, ONLY_WORK, access) \
        timeline_each (it, t, &(t)->work)
/* A pass that visits every event. Leave it only with `return`. */
#define each_event(it, t, access) \
    each_window (t, access) \
        vec_each (it, &(t)->events)

bool timeline_first_window(struct timeline *t, enum window_cover cover);
bool timeline_next_window(struct timeline *t, enum window_cover cover, enum window_access access);

/* The index of an event of the current window. */
static inline uint32_t event_index(const struct timeline *t, const struct event *event)
{
    return (uint32_t)(t->window_start + (size_t)(event - t->events.v));
}

/* Single events, between passes. Each may cost a system call. */
struct event timeline_get(struct timeline *t, uint32_t index);
void timeline_put(struct timeline *t, uint32_t index, const struct event *event);
void timeline_append_event(struct timeline *t, const struct event *event);

/* For work on a few events at once: copies of those that pass a test, which the caller may change. Putting
 * them back with the same test frees the list. */
typedef bool event_test(const struct timeline *t, const struct event *event);
event_list timeline_take(struct timeline *t, event_test *test);
void timeline_put_back(struct timeline *t, event_test *test, event_list *taken);

/* Takes over a spool of `struct indexed_origin`. From then on, each window has its `origins` and its `work`.
 */
struct indexed_origin {
    int64_t index;
    struct origin origin;
};
void timeline_set_origins(struct timeline *t, struct spool *origins);

/* A spool for work on the timeline. Freeing it here keeps its failure for timeline_check. */
struct spool *timeline_new_spool(size_t item_size, enum budget_share share);
void timeline_free_spool(struct timeline *t, struct spool *spool);

/* -1 if a temporary file has failed. Events may have been lost then. */
MUST_CHECK int timeline_check(const struct timeline *t);

#endif
