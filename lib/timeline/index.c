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

    size_t position;
    FIRST_WHERE_NEAR(position, index, index->v[position].id >= id);
    return position < index->n && index->v[position].id == id ? &index->v[position] : NULL;
}
