/* A stable sort by an integer key, for items that are too large to move about while their order is found. */
#ifndef BASE_SORT_KEYS_H
#define BASE_SORT_KEYS_H

#include "base/mem.h"

struct sort_key {
    int64_t key;
    size_t index; /* of what it stands for */
};

/* `keys` has room for twice the count. Returns the half that holds them in order. */
struct sort_key *sort_keys(struct sort_key *keys, size_t count);

#endif
