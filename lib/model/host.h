/* What a rank's host does at each moment, as one line of slices.
 *
 * The threads that feed a device take turns: the main thread stands still while autograd's runs. So one line
 * holds them all, and leaves out watchdogs and other threads, which would only mislead. */
#ifndef MODEL_HOST_H
#define MODEL_HOST_H

#include "base/cover.h"
#include "record/span.h"

/* A span on the host, with only what the analyses use. */
struct host_span {
    int64_t ts, dur, step;
    uint32_t name, shapes;
    uint32_t thread; /* its place among the rank's `threads` */
    uint8_t kind, role, direction, author;
};

/* What the spans that are open at a moment say together. Texts are 0 where no such span is open. */
struct host_state {
    uint32_t frame;   /* the innermost Python frame that has a line */
    uint32_t site;    /* the innermost frame of the user's, or the garbage collector */
    uint32_t op;      /* the outermost operator, but for wrappers with no shapes around one that has some */
    uint32_t op_span; /* with `op`: the place of its span among the rank's `host` */
    uint32_t call;    /* the span that gave the role, unless that is ROLE_WORK */
    uint32_t rules;   /* a bit for each of the job's `rules` that matches an open span */
    uint8_t role, direction;
    bool in_runtime; /* inside a call of the device's runtime */
};

struct slice {
    struct interval time;
    struct host_state state;
};

/* In time order. No two overlap, and where the host is in no span there is none. */
typedef VEC(struct slice) slice_list;

struct job;
struct rank;

/* Cuts the rank's host spans into slices. Its work must be in time order. The caller frees the list. */
slice_list host_slices(struct job *job, const struct rank *rank);

/* The place of the first slice that ends after `time`, or their count. */
size_t slice_search(const slice_list *slices, int64_t time);
/* The slice that holds `time`, or NULL. */
const struct slice *slice_at(const slice_list *slices, int64_t time);

/* When the work was on its way to the device, or NONE: at its launch, or at the end of a launching call that
 * took long, as one does that must load the kernel first. */
int64_t launched_at(const struct rank *rank, const struct span *work);

/* The line to show for a state: the user's if there is one. */
static inline uint32_t host_line(const struct host_state *state)
{
    return state->site ? state->site : state->frame;
}

#endif
