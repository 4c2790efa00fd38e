#include "timeline/keyed.h"

struct lookup lookup_open(struct spool *list)
{
    return (struct lookup){.reader = spool_open(list)};
}

size_t lookup_key(struct lookup *lookup, int64_t key)
{
    if (lookup->found.n && lookup->found.v[0].key == key)
        return lookup->found.n;

    struct keyed item;
    lookup->found.n = 0;
    while (spool_next(lookup->reader, &item, key))
        if (item.key == key)
            vec_push(&lookup->found, item);
    return lookup->found.n;
}

void lookup_close(struct lookup *lookup)
{
    spool_close(lookup->reader);
    vec_free(&lookup->found);
}
