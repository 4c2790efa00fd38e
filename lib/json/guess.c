#include "json/guess.h"

#include "base/map.h"

const char *json_learn_key(struct json *j, struct guided *g, const char *p, struct json_value *key,
                           bool *found)
{
    const char *value = !g->state ? json_enter(j, p) : json_next(j, p);
    if (!(*found = json_key(j, &value, key)))
        return value;
    struct key_guess *ways = g->guesses->ways[g->state];
    size_t length = (size_t)(value - p);
    g->slot = g->classify(key);
    g->state = 1 + (unsigned)((hash_bytes(key->text) + g->state) % (GUESS_STATES - 1));
    if (length <= GUESS_BYTES && !key->flags) {
        ways[1] = ways[0];
        ways[0] = (struct key_guess){.next = (uint16_t)g->state,
                                     .length = (uint8_t)length,
                                     .key_at = (uint8_t)(key->text.p - p),
                                     .key_length = (uint8_t)key->text.n,
                                     .slot = (uint8_t)g->slot};
        memcpy(ways[0].bytes, p, GUESS_BYTES);
        memset(ways[0].mask, 0xff, length);
    }
    return value;
}
