/* The parts that the verdict's sentences share. The caller frees each `char *`. */
#ifndef VERDICT_PHRASES_H
#define VERDICT_PHRASES_H

#include <inttypes.h>

#include "verdict/sentences.h"

/* The `cause` of a finding, for each kind of idling. */
extern const char *const idling_causes[IDLING_COUNT];

struct human time_text(const struct inquiry *q, double time);
double percent_of_step(const struct inquiry *q, double time);
double percent_more(double own, double usual);
const char *plural(size_t count);
/* Long names often differ only at their ends, so the middle goes. */
void add_name(struct buf *text, struct str name);
void add_ranks(struct buf *text, const int_vec *ranks);
/* The buffer's text, which the caller now owns. */
char *take_text(struct buf *text);

/* "trace-read PATH | `filters`" for a rank's profile. NULL for a rank that has only a step table, which shows
 * no more. */
char *dig_command(const struct inquiry *q, size_t index, const char *filters);
char *dig_into_kernels(const struct inquiry *q, size_t rank);
char *dig_into_idling(const struct inquiry *q, size_t rank);

/* idling_sentences.c */

extern const char thread_advice[];

bool is_bound_by_bytes(const struct measures *own);
/* Finishes "its device idles ...". */
void add_idling(struct buf *text, const struct inquiry *q, size_t rank, enum idling idling,
                struct location location, const struct measures *own);
/* For time that is lost at one location. NULL where the profile does not show what is done there. */
char *advice_on_idling(const struct inquiry *q, size_t rank, enum idling idling, struct location location);
char *advice_on_frame(const struct inquiry *q, size_t rank, uint32_t frame);
/* For a host that is too slow at calling operators. `location` has the most of that. */
char *advice_on_dispatch(const struct inquiry *q, size_t rank, struct location location);
void add_idle_evidence(struct finding *f, const struct measures *own, const struct idle_parts *parts);

#endif
