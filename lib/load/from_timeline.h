/* Fills a job straight from a reader's timeline, with no text in between. */
#ifndef LOAD_FROM_TIMELINE_H
#define LOAD_FROM_TIMELINE_H

#include "model/job.h"
#include "timeline/resolve.h"

/* Turns the numbers of the timeline's texts and lanes into those of the job's. It lasts from one
 * window of a file to the next. All zero is ready. */
struct translator {
    struct job *job;
    struct rank *rank;
    const struct timeline *t;
    const struct emitting *how;

    uint32_t *texts, *values; /* by the timeline's number; 0 until it is first needed */
    uint8_t *counter_uses;    /* by that too */
    uint32_t *threads; /* by lane: its index among the rank's threads, or NO_ID before its first span */
    struct step_stretch step;
    struct buf scratch;
};

/* Holds just what the job would hold of the timeline's records. The timeline stays the caller's. */
void job_add_timeline(struct job *job, struct translator *tr, const struct timeline *t,
                      const struct emitting *how);
void translator_free(struct translator *tr);

#endif
