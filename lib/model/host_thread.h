/* For host.c: the slices of one thread, and laying those of one thread over another's. */
#ifndef MODEL_HOST_THREAD_H
#define MODEL_HOST_THREAD_H

#include "base/nest.h"
#include "model/window.h"

/* A helper thread's slices, on their way over those of the main thread. */
struct overlay {
    slice_list slices; /* those that say more than the main thread's */
    size_t next;       /* the first that ends after `done` */
    int64_t done;      /* all before this time is passed on */
};

struct open_span {
    int64_t end;
    struct host_span span; /* only on a thread that is `communicating` */
    struct host_state state;
};

struct sliced_thread {
    struct duties duties;
    VEC(struct open_span) open; /* the latest last; one may have ended while a later one is still open */
    int_vec frame_ends;         /* of the Python frames that are open, the innermost last */
    int64_t now;

    /* For the current window. */
    nest spans;
    const struct rank *communicating; /* the rank, if this thread may wait for its `host_comm`; else NULL */
    struct overlay *overlay;          /* or NULL */
    slice_list slices;
};

/* One window while it is sliced. */
struct slicing {
    struct host_slicer *slicer;
    struct job *job;
    struct rank *rank;
    struct sliced_thread *main;
    struct overlay helpers;
};

static inline bool is_plain_work(const struct host_state *state)
{
    return state->role == ROLE_WORK;
}

/* Sorts the thread's `spans`, and cuts the frames that outlast their callers. */
void order_thread(const struct rank *rank, struct sliced_thread *thread);
/* Uses up the thread's `spans`, which must be in order. `overlay` may be NULL. The caller frees the list. */
slice_list slice_thread(const struct slicing *s, struct sliced_thread *thread, struct overlay *overlay);
/* Lays `upper` over `lower`, and frees both. The caller frees the result. */
slice_list lay_over(slice_list lower, slice_list upper);

#endif
