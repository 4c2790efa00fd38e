/* Remembers what a function makes of a name. A process reads many ranks, and they share their names. */
#ifndef READ_NAME_MEMO_H
#define READ_NAME_MEMO_H

#include "base/map.h"

struct memo_answer {
    unsigned use;
    uint64_t answer;
};

/* Keep it in a static variable, with only one of the functions set. That must depend on nothing but its
 * arguments. */
struct name_memo {
    unsigned (*work_out)(struct str name);
    uint64_t (*work_out_for)(struct str name, unsigned use);
    MAP(struct memo_answer) answers;
    size_t bytes; /* of their names */
};

/* What `work_out` gives for the name. Any thread may ask. */
unsigned name_memo_ask(struct name_memo *memo, struct str name);
/* The same for `work_out_for`. A name has one use as a rule, such as a kind of span; its last is remembered.
 */
uint64_t name_memo_ask_for(struct name_memo *memo, struct str name, unsigned use);

#endif
