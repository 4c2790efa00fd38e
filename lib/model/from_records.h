/* Fills a job from records. */
#ifndef MODEL_FROM_RECORDS_H
#define MODEL_FROM_RECORDS_H

#include "model/job.h"

/* Holds what the job wants of any record. Returns -1 for a faulty one. */
MUST_CHECK int job_add_record(struct job *job, struct record *r);
/* Holds a span of the rank with this number, if the job wants it. */
void job_take_span(struct job *job, int64_t number, struct span *span);

#endif
