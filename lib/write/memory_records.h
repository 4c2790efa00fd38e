/* The use of memory as `memory_peak`, `memory_live` and `memory_step` records. */
#ifndef WRITE_MEMORY_RECORDS_H
#define WRITE_MEMORY_RECORDS_H

#include "analysis/memory.h"

/* What to write beside the peaks and the steps. */
enum { WITH_LIVE = 1, WITH_CURVE = 2 /* as `counter` records */ };

/* By rank, and then by device, with the host last. Returns whether any had a peak. */
bool memory_write(const struct memory_use *memory, unsigned with, struct buf *out);

#endif
