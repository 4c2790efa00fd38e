/* Fills a job straight from a reader's timeline, with no text in between. */
#ifndef MODEL_FROM_TIMELINE_H
#define MODEL_FROM_TIMELINE_H

#include "model/job.h"
#include "timeline/emit.h"

/* Holds just what the job would hold of the timeline's records. The timeline stays the caller's. */
void job_add_timeline(struct job *job, const struct timeline *t, const struct emitting *how);

#endif
