/* Stepping through objects whose keys mostly come as they did before, as those of events and records do.
 *
 * All that stands between two values, such as `, "dur": `, is remembered with the keys that led to it. Next
 * time one comparison passes it, and since the processor predicts that, it need not wait to learn where the
 * key ends. */
#ifndef JSON_GUESS_H
#define JSON_GUESS_H

#include "json/token.h"

enum { GUESS_BYTES = 2 * SCAN_WIDTH, GUESS_STATES = 256, GUESS_WAYS = 4 };

struct key_guess {
    scan_bytes text[2], mask[2]; /* the text between two values, and ones over its `length` */
    uint16_t next;               /* the state after it */
    uint8_t length;              /* 0 while nothing is remembered */
    uint8_t key_at, key_length, slot;
};

/* All zero is ready for use. One serves one sort of object, on one thread. */
struct key_guesses {
    struct key_guess ways[GUESS_STATES][GUESS_WAYS]; /* the latest of each state, the newest first */
};

/* `state` is 0 at the opening brace, and only there. */
struct guided {
    struct key_guesses *guesses;
    unsigned state;
    unsigned (*classify)(const struct json_value *key); /* gives a key's slot, below 256 */
    unsigned slot;                                      /* of the last key */
};

/* The slow way, which also remembers what it passed. */
const char *json_learn_key(struct json *j, struct guided *g, const char *p, struct json_value *key,
                           bool *found);

HOT_INLINE bool guess_fits(const struct key_guess *guess, const char *p)
{
    scan_bytes differences = ((scan_load(p) != guess->text[0]) & guess->mask[0]) |
                             ((scan_load(p + SCAN_WIDTH) != guess->text[1]) & guess->mask[1]);
    return scan_first(differences) == SCAN_WIDTH && guess->length;
}

/* As json_key, but `*position` starts at the opening brace, and then stays right after each value:
 *
 *     while (json_guided_key(j, &g, &p, &key))
 *         p = json_value(j, p, &values[g.slot], depth);
 */
HOT_INLINE bool json_guided_key(struct json *j, struct guided *g, const char **position,
                                struct json_value *key)
{
    const char *p = *position;
    if (unlikely(!p))
        return false;
    if (*p == '}') {
        *position = p + 1;
        return false;
    }

    const struct key_guess *guess = g->guesses->ways[g->state];
    for (size_t way = 1; unlikely(!guess_fits(guess, p)); way++, guess++) {
        if (way < GUESS_WAYS)
            continue;

        /* Copies go to the call, so that `g` and `key` can stay in registers. */
        struct guided slow = *g;
        bool found;
        struct json_value learned = {0};
        *position = json_learn_key(j, &slow, p, &learned, &found);
        *key = learned;
        g->state = slow.state;
        g->slot = slow.slot;
        return found;
    }

    *key = (struct json_value){{p + guess->key_at, guess->key_length}, JSON_STRING, 0};
    g->state = guess->next;
    g->slot = guess->slot;

    p += guess->length;
    *position = unlikely((unsigned char)*p <= ' ') ? json_spaces(j, p) : p;
    return true;
}

#endif
