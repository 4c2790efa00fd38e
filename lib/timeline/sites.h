/* What a host thread was in at some moment: the operator, and the line of the user's code. */
#ifndef TIMELINE_SITES_H
#define TIMELINE_SITES_H

#include "timeline/link.h"

/* A moment on a host thread. */
struct moment {
    int64_t ts;
    uint32_t lane;
};

struct host_thread;

struct sites {
    struct timeline *t;
    const struct link_options *options;
    struct host_thread *threads;
    size_t thread_count;
    id_vec operator_threads;   /* the places of those that run operators */
    id_vec thread_of;          /* by lane */
    MAP(uint32_t) stack_sites; /* by the name of a call stack */
    uint8_t *authors;          /* by name; AUTHOR_UNKNOWN until it is asked for */
};

/* Borrows the timeline and the options until sites_free. */
void sites_build(struct sites *s, struct timeline *t, const struct link_options *options);
void sites_free(struct sites *s);

/* Fills in what the origin says of the operator, the site, the annotation and the module. */
void sites_describe(const struct sites *s, struct moment at, struct origin *origin);
/* Sets `at->lane` to a thread that is inside an operator of this name at `at->ts`; false when none is. */
bool sites_find_thread(const struct sites *s, uint32_t op, struct moment *at);
/* The span of the task queue that was taking work off it at this moment, or NULL. */
const struct event *sites_dequeue(const struct sites *s, struct moment at);

#endif
