/* The dumps of PyTorch's flight recorder, as a pickle or as JSON. */
#ifndef READ_FLIGHT_FLIGHT_H
#define READ_FLIGHT_FLIGHT_H

#include "read/flight/tree.h"
#include "read/format.h"

/* Writes the `source` of a parsed dump and its records. Writes nothing if it fails, and gives the cause
 * alone. `max_work` bounds the items and the bytes of text that are looked at. */
MUST_CHECK int flight_put_records(struct reading *run, const struct profile *p, struct tree *tree,
                                  int64_t max_work);

#endif
