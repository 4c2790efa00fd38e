/* Most events of a trace repeat an earlier one, but for their times and ids. For those, this cache keeps the
 * text's skeleton and the event's template. An event that fits one is added with no tokenizing and no
 * hashing. */
#ifndef READ_CHROME_REPEATS_H
#define READ_CHROME_REPEATS_H

#include "read/chrome/event_template.h"

/* Its templates hold the numbers of one part's names, so it serves that part alone. */
struct repeats *repeats_new(void);
void repeats_free(struct repeats *repeats);

/* If the event at `p` repeats one that the cache holds, adds it as chrome_event would, and returns its end.
 * Else NULL. `p` is in the window of an input. */
const char *repeats_take(struct chrome_part *part, const char *p, const char *window_end,
                         enum event_result *result);
/* To be told of each event that was tokenized instead, right after repeats_take has refused it. */
void repeats_learn(struct repeats *repeats, struct str text, const char *window_end, const struct fields *f,
                   const struct event_template *template);

#endif
