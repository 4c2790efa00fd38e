/* What the report's timeline shows of a rank: as many steps as fit, and the longest spans of each. The
 * slowest steps get the most detail. */
#ifndef ANALYSIS_EXCERPT_H
#define ANALYSIS_EXCERPT_H

#include "analysis/idle.h"
#include "analysis/selection.h"

/* How many there may be of each, over all steps. */
struct excerpt_limits {
    size_t steps, work, host, tasks;
    /* Unless 0, all communication of a step is held beside `work`, since matching needs it whole. Steps are
     * then added only while it stays within this count. */
    size_t communication;
    size_t outline; /* how many spans of the device, and of the host, its outline has; 0 for no outline */
    range_list wanted_steps; /* empty for any */
};

/* Those of the file that is kept for each rank. */
extern const struct excerpt_limits stored_excerpt_limits;

enum { EXCERPT_SLICES = 100 };

struct excerpt_step {
    int64_t number;
    struct interval time;
    int64_t left_out, longest_left_out; /* spans, and the duration of the longest of them */

    /* With kernels left out, those that remain would show too much free time. These then give the percentage
     * of each equal slice of the step in which the device computes, and in which it is busy. */
    bool lacks_kernels;
    uint8_t computing[EXCERPT_SLICES], busy[EXCERPT_SLICES];
};

/* Each span comes once. A rank with no steps gets one, with no number. */
struct excerpt {
    VEC(struct excerpt_step) steps; /* in time order */
    VEC(struct span) work;
    VEC(struct host_span) host;
    VEC(struct task) tasks;

    /* The outline is the part of a large excerpt that a page can hold of many ranks: all its steps and
     * communication, and its longest other spans. Without one, it has no steps. */
    struct {
        VEC(struct excerpt_step) steps;
        int64_t shortest_work, shortest_host;
    } outline;
};

static inline bool is_work_in_outline(const struct excerpt *excerpt, const struct span *work)
{
    return work->kind == KIND_COMM || work->dur >= excerpt->outline.shortest_work;
}

static inline bool is_host_span_in_outline(const struct excerpt *excerpt, const struct host_span *span)
{
    return span->kind == KIND_STEP || span->dur >= excerpt->outline.shortest_host;
}

/* Chooses the steps of a loaded rank. `limits` must last until the end. */
struct cutting *excerpt_begin(const struct rank *rank, const struct excerpt_limits *limits);
/* Adds the rank's current window. */
void excerpt_add(struct cutting *c, const struct device_time *time);
/* Frees `c`. */
struct excerpt excerpt_finish(struct cutting *c);
/* All three, for a rank that is one window. */
struct excerpt excerpt_of(const struct rank *rank, const struct excerpt_limits *limits);
void excerpt_free(struct excerpt *excerpt);

/* One sample of a counter. */
struct sample {
    int64_t ts;
    double value;
};

typedef VEC(struct sample) sample_list;

/* Cuts a curve in time order down to about `max_count` samples. Its peaks and troughs stay. */
void thin_samples(sample_list *samples, size_t max_count);

#endif
