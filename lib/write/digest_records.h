/* A run's digest as `run`, `run_work` and `run_activity` records, and back. */
#ifndef WRITE_DIGEST_RECORDS_H
#define WRITE_DIGEST_RECORDS_H

#include "compare/digest.h"

void digest_write(const struct digest *digest, struct buf *out);

bool is_digest_record(const struct record *r);
/* Adds a record to a digest that was zero but for its `names`. Other types are ignored. Returns -1 for a
 * faulty one, and for a second `run`. */
MUST_CHECK int digest_take_record(struct digest *digest, struct record *r);

#endif
