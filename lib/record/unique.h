/* Passes on the first item of each identity, in the order of arrival and within a memory budget. */
#ifndef RECORD_UNIQUE_H
#define RECORD_UNIQUE_H

#include "base/map.h"
#include "record/sorter.h"

/* Set the first four in one that is otherwise zero. */
struct unique {
    size_t budget;
    const char *folder;
    sorter_visit *visit;
    void *context;
    /* Items pass at once while their identities fit in memory. The rest wait, to be sorted by identity and
     * back. */
    struct intern seen;
    size_t used;
    struct sorter *by_identity, *by_arrival;
    uint64_t arrivals;
    struct buf packed, last;
};

/* The first item of an identity goes to `visit`, now or in unique_finish. Returns -1 if that or a sorter
 * fails. */
MUST_CHECK int unique_add(struct unique *u, struct str identity, struct str key, struct str payload);
/* Passes on those that waited, and forgets all. */
MUST_CHECK int unique_finish(struct unique *u);

#endif
