/* Work in parts that must be finished in order, but that other threads can prepare. */
#ifndef BASE_IN_ORDER_H
#define BASE_IN_ORDER_H

#include "base/mem.h"

struct ordered_work {
    size_t parts, threads;
    void *context;

    /* On any thread, and only a few parts ahead. It is left out for a part that is due before any thread has
     * begun it, as the first always is. `thread` is below `threads`, and each thread gets its parts in order.
     */
    void (*prepare)(void *context, size_t part, size_t thread);
    /* On the caller's thread. After it has returned false, later parts are not finished, though some of them
     * may have been prepared. */
    bool (*finish)(void *context, size_t part);
};

void work_in_order(const struct ordered_work *work);

#endif
