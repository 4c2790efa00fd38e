/* Fills the job from a `packed` record of spans, with no text made or parsed for each. */
#ifndef LOAD_FROM_PACKED_H
#define LOAD_FROM_PACKED_H

#include "model/job.h"

/* Does what job_add_record would do with each of its rows. Returns their count, or -1 for a faulty one. */
MUST_CHECK int64_t job_add_packed_spans(struct job *job, const struct record *packed);

#endif
