/* Steps through a JSON document of any size, of which only the value at hand is in memory:
 *
 *     for (bool more = cursor_enter(c, '{'); more && cursor_member(c, &key);)
 *         cursor_skip(c);
 *
 * After a fault, every function does nothing and returns false, so only the end needs a check. */
#ifndef READ_ROCPROF_CURSOR_H
#define READ_ROCPROF_CURSOR_H

#include "base/input.h"
#include "json/token.h"

enum cursor_state {
    CURSOR_READING,
    CURSOR_STOPPED, /* by its user, who has seen enough */
    CURSOR_CUT,     /* the input ended at `in->at`, or in the value that starts there */
    CURSOR_FAILED,  /* with the cause in failure() */
};

/* Set `in`, and leave the rest zero. */
struct cursor {
    struct input *in;
    enum cursor_state state;
    unsigned depth;
    unsigned flaws;   /* all that were met in the values */
    bool wants_comma; /* a value has just ended */
    char key[64];     /* the start of the latest one */
};

/* The next byte that is not blank, or 0. */
char cursor_peek(struct cursor *c);
/* Goes into an object or an array, by its opening bracket. Any other value is passed, and gives false. */
bool cursor_enter(struct cursor *c, char bracket);
/* Moves to the next value of an object, or out of it. The key holds until the next member. */
bool cursor_member(struct cursor *c, struct str *key);
/* The same in an array. */
bool cursor_item(struct cursor *c);
/* Takes a whole value, which holds until the next call. */
bool cursor_value(struct cursor *c, struct json_value *value);
/* The same with the caller's parser, which works as json_value does. It starts again if the window cuts the
 * value. */
typedef const char *cursor_parser(struct json *j, const char *p, unsigned depth, void *context);
bool cursor_parse(struct cursor *c, cursor_parser *parse, void *context);
/* Passes a value of any size. */
void cursor_skip(struct cursor *c);

#endif
