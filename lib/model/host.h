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
    uint32_t thread; /* its index among the rank's `threads` */
    uint8_t kind, role, direction;
    uint8_t author : 4, work_class : 4; /* in one byte, which saves eight of padding */
};

#define FOUR_BITS 0xfU

static inline bool is_sliced(const struct host_span *span)
{
    return span->kind != KIND_STEP && span->dur > 0;
}

/* The profiler's own work, or its record of a full queue. Either is shown on any thread, and stops the one
 * that launches. */
static inline bool is_overhead(const struct host_span *span)
{
    return span->kind == KIND_OTHER && (span->role == ROLE_START_UP || span->role == ROLE_SYNC);
}

/* What the spans that are open at a moment say together. Texts are 0 where no such span is open. */
struct host_state {
    uint32_t frame;   /* the innermost Python frame that has a line */
    uint32_t site;    /* the innermost frame of the user's, or the garbage collector */
    uint32_t op;      /* the outermost operator, but for wrappers with no shapes around one that has some */
    uint32_t op_span; /* with `op`: tells its calls apart */
    uint32_t call;    /* the span that gave the role, unless that is ROLE_WORK */
    uint32_t rules;   /* a bit for each of the job's `rules` that matches an open span */
    uint8_t role, direction;
    bool op_has_shapes;
    bool in_runtime;   /* inside a call of the device's runtime */
    bool is_role_only; /* laid over another state, it changes no more than the role */
};

/* The host is in a call that only waits: for the device, a peer or the data loader. */
static inline bool is_waiting(const struct host_state *state)
{
    return state->role == ROLE_SYNC || state->role == ROLE_WAIT || state->role == ROLE_DATA;
}

struct slice {
    struct interval time;
    struct host_state state;
};

/* In time order. No two overlap, and where the host is in no span there is none. */
typedef VEC(struct slice) slice_list;

/* A call that no profile calls blocking is taken to block only if it lasts this long. */
#define SHORTEST_HIDDEN_WAIT INT64_C(200000)

struct job;
struct rank;

/* What goes on from one window to the next. All zero is ready for the first. */
struct host_slicer {
    struct sliced_thread *threads; /* as the rank's */
    size_t thread_count;
    uint32_t earlier_spans; /* in the windows before */
    int64_t last_issue;     /* of the work in the windows before */
    int_vec step_starts;    /* of the steps that are marked, in order */
};

/* Cuts the host spans of the rank's window into its `slices`. Its work must be in time order. A rank with no
 * device gets its operators added to that. */
void slice_host(struct host_slicer *slicer, struct job *job, struct rank *rank);
void host_slicer_free(struct host_slicer *slicer);

/* The index of the first slice that ends after `time`, or their count. */
size_t slice_search(const slice_list *slices, int64_t time);
/* The slice that holds `time`, or NULL. */
const struct slice *slice_at(const slice_list *slices, int64_t time);

/* When the work was on its way to the device, or NONE: at its launch, or at the end of a launching call that
 * took long, as one does that must load the kernel first. */
int64_t launched_at(const struct rank *rank, const struct span *work);

/* Whether a call that is not meant to wait held the host until the device ran dry at `dry`. An asynchronous
 * copy does so where its memory is pageable, and so does freeing memory. */
bool held_until_dry(const struct rank *rank, const struct slice *call, int64_t dry);

/* The line to show for a state: the user's if there is one. */
static inline uint32_t host_line(const struct host_state *state)
{
    return state->site ? state->site : state->frame;
}

#endif
