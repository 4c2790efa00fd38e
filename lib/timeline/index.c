#include "timeline/index.h"

#include "base/sort.h"

SORT_DEFINE(sort_indexed, struct indexed, a->id < b->id)

void index_build(id_index *index)
{
    sort_indexed(index->v, index->n);
}

const struct indexed *index_find(const id_index *index, uint64_t id)
{
    size_t low = 0, high = index->n;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->v[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < index->n && index->v[low].id == id ? &index->v[low] : NULL;
}
