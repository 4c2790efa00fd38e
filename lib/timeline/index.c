#include "timeline/index.h"

#include "base/sort.h"

SORT_DEFINE(sort_indexed, struct indexed, a->id < b->id)

void index_build(id_index *index)
{
    sort_indexed(index->v, index->n);
}

const struct indexed *index_find(const id_index *index, uint64_t id)
{
    if (!id)
        return NULL;

    size_t place;
    FIRST_WHERE_NEAR(place, index, index->v[place].id >= id);
    return place < index->n && index->v[place].id == id ? &index->v[place] : NULL;
}
