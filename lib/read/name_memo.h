/* Remembers what a function makes of a name. A process reads many ranks, and they share their names. */
#ifndef READ_NAME_MEMO_H
#define READ_NAME_MEMO_H

#include "base/map.h"

/* Keep it in a static variable, with only `work_out` set. That must depend on nothing but the name. */
struct name_memo {
    unsigned (*work_out)(struct str name);
    MAP(unsigned) answers;
    size_t bytes; /* of their names */
};

/* What `work_out` gives for the name. Any thread may ask. */
unsigned name_memo_ask(struct name_memo *memo, struct str name);

#endif
