/* Fills a job from records. */
#ifndef LOAD_FROM_RECORDS_H
#define LOAD_FROM_RECORDS_H

#include "model/job.h"

/* Holds what the job wants of any record. Returns -1 for a faulty one. */
MUST_CHECK int job_add_record(struct job *job, struct record *r);

#endif
