/* Pairing the start and end marks of data fetches and of users' steps. */
#ifndef MARKS_PAIRS_H
#define MARKS_PAIRS_H

#include "marks/iterations.h"

/* In the ranges of collectives and fetches, an even tag starts something and an odd one ends it. */
static inline bool is_start_mark(const struct mark *mark)
{
    return mark->tag % 2 == 0;
}

/* Each sorts the marks of one rank, and warns of those that have no partner. The caller frees the result. */

/* By model, then start. */
marked_span_list pair_fetches(mark_list *marks);
/* By index. */
marked_span_list pair_user_steps(mark_list *marks);

#endif
