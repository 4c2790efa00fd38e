/* A sorted list that finds items by a 64-bit id, in 16 bytes each. */
#ifndef TIMELINE_INDEX_H
#define TIMELINE_INDEX_H

#include "base/mem.h"

struct indexed {
    uint64_t id;
    size_t item;
};

typedef VEC(struct indexed) id_index;

/* The id 0 means none, and is left out. */
static inline void index_add(id_index *index, uint64_t id, size_t item)
{
    if (id)
        vec_push(index, (struct indexed){id, item});
}

void index_build(id_index *index);
/* The first item that was added with this id, or NULL. */
const struct indexed *index_find(const id_index *index, uint64_t id);

/* Visits all the items that were added with this id, in that order. */
#define index_each(it, index, wanted) \
    for (const struct indexed *it = index_find(index, wanted); \
         it && it < (index)->v + (index)->n && it->id == (wanted); it++)

#endif
