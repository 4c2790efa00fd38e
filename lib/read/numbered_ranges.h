/* Ranges whose names count something, such as "Batch 12", "train_step_7" or "blocks.3". */
#ifndef READ_NUMBERED_RANGES_H
#define READ_NUMBERED_RANGES_H

#include "read/step_search.h"

/* The marks themselves become the `step` spans. */
void make_steps(struct search *s, const mark_list *marks, bool by_their_numbers);
/* Of the ranges that repeat with a rising number, those that hold the most launches, if that is over half. */
bool take_numbered(struct search *s);
/* Each step runs all layers again. So where ranges name the layers, and no name comes back in even half of
 * the periods, those are the layers. */
bool follows_layers(const struct search *s, size_t periods);

#endif
