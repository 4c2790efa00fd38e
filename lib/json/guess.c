#include "json/guess.h"

#include "base/map.h"

const char *json_learn_key(struct json *j, struct guided *g, const char *p, struct json_value *key,
                           bool *found)
{
    const char *value = g->state ? json_next(j, p) : json_enter(j, p);
    *found = json_key(j, &value, key);
    if (!*found)
        return value;

    /* The next state stands for all keys so far. It is never 0, which is the opening brace. */
    struct key_guess *ways = g->guesses->ways[g->state];
    g->slot = g->classify(key);
    g->state = 1 + (unsigned)((hash_bytes(key->text) + g->state) % (GUESS_STATES - 1));

    size_t length = (size_t)(value - p);
    if (length > GUESS_BYTES || key->flags)
        return value;

    struct key_guess guess = {.next = (uint16_t)g->state,
                              .length = (uint8_t)length,
                              .key_at = (uint8_t)(key->text.p - p),
                              .key_length = (uint8_t)key->text.n,
                              .slot = (uint8_t)g->slot};
    memcpy(guess.text, p, GUESS_BYTES);
    memset(guess.mask, 0xff, length);

    memmove(ways + 1, ways, (GUESS_WAYS - 1) * sizeof *ways);
    ways[0] = guess;
    return value;
}
