/* Measures matched work in both runs.
 *
 * The two critical paths are not subtracted, since a path moves: from one healthy rank to the next, or from
 * the device to a host that has become a little too slow. Instead, the stretch of one run's path that a work
 * holds is timed again with that work's length in the other run. */
#ifndef COMPARE_STRETCH_H
#define COMPARE_STRETCH_H

#include "compare/match.h"

/* A group of matched work in one run, on the ranks that are compared. */
struct tally {
    MAP(struct rank_work) ranks;
    struct rank_work all;     /* their sum */
    struct rank_work typical; /* a rank that the path goes through */
    double surge;
    bool counted;
};

/* One run's stretch of the path, and what that takes in the other run. */
struct stretch {
    double time[RUN_COUNT], spread[RUN_COUNT];
    struct rank_work whole[RUN_COUNT]; /* all of the work, on a rank that the stretch goes through */
    bool on_path;
};

struct measured_work {
    const struct matched_work *group; /* borrowed */
    struct tally tallies[RUN_COUNT];
    struct stretch stretches[RUN_COUNT]; /* by the run whose path it is */
};

struct measured_work measure_work(const struct comparison *c, const struct matched_work *group);
void measured_work_free(struct measured_work *work);

void stretch_add(struct stretch *sum, const struct stretch *part);

static inline double growth_of(const struct stretch *s)
{
    return s->time[RUN_AFTER] - s->time[RUN_BEFORE];
}

/* The member with the most time on the path, or else off it; of the later run, if that has any. */
const struct run_work *main_work(const struct matched_work *group);

/* It has no `ranks` yet. */
struct difference difference_of(const struct measured_work *work, const struct stretch *s);
/* Names the ranks in which the work is longer in `run`, unless that is all of them. */
void find_ranks(const struct comparison *c, const struct measured_work *work, enum run run,
                struct difference *d);

#endif
