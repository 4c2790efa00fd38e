/* The notes on how the device is used: operators with headroom, and memory that grows, is nearly full or is
 * uneven. */
#ifndef VERDICT_RESOURCE_NOTES_H
#define VERDICT_RESOURCE_NOTES_H

#include "verdict/inquiry.h"

/* Faster operators are the thing to look at only where computing is at least this share of the step. */
#define MOSTLY_COMPUTING 0.5
/* Every job has some headroom. Less than this share of a step is not worth a line. */
#define NOTABLE_HEADROOM 0.05
/* More would not fit a sentence; the table has the rest. */
enum { NAMED_OPERATORS = 3 };

/* The first steps also make the gradients and the optimizer's state, so that two prove nothing. */
enum { FEWEST_GROWING_STEPS = 3 };
/* Of the peak, in each step. Slower growth, such as a list of losses, takes over ten thousand steps to double
 * it. */
#define LEAST_GROWTH 0.0001
/* From here on, a longer batch or fragmentation can end the job. */
#define NEARLY_FULL 0.95
/* Ranks of one stage differ by a few percent, with their batches and the padding of their shards. */
#define OUTSTANDING_PEAK 1.1
/* Less than this is lost in the allocator's own rounding: it takes memory in pieces of 20 MiB. */
#define LEAST_OUTSTANDING_BYTES 20e6

/* Adds at most one note of each of the four kinds. Needs judged ranks. */
void note_resources(struct inquiry *q);

#endif
