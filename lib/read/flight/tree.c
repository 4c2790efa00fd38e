#include "read/flight/tree.h"

#include "base/message.h"

struct tree tree_new(size_t max_items)
{
    struct tree t = {.max_items = max_items};

    tree_add(&t, (struct node){.type = NODE_NULL});
    vec_push(&t.cells, (struct cell){0});
    return t;
}

void tree_free(struct tree *t)
{
    vec_free(&t->nodes);
    vec_free(&t->cells);
    intern_free(&t->texts);
}

int tree_too_large(void)
{
    return fail("refused: it holds far more values than a dump of its size can");
}

int tree_too_deep(void)
{
    return fail("refused: its values are nested over %d deep", TREE_MAX_DEPTH);
}

int tree_append(struct tree *t, uint32_t container, const uint32_t *items, size_t count)
{
    struct node *parent = &t->nodes.v[container];
    if (t->nodes.n + t->cells.n + count > t->max_items)
        return tree_too_large();
    if (!count)
        return 0;

    uint32_t first = (uint32_t)t->cells.n, last = first + (uint32_t)count - 1;
    int depth = parent->depth;
    vec_reserve(&t->cells, t->cells.n + count);
    for (uint32_t i = 0; i < count; i++) {
        t->cells.v[first + i] = (struct cell){items[i], first + i + 1};
        depth = MAX(depth, t->nodes.v[items[i]].depth + 1);
    }
    t->cells.v[last].next = 0;
    t->cells.n += count;

    if (parent->last)
        t->cells.v[parent->last].next = first;
    else
        parent->first = first;
    parent->last = last;
    parent->depth = (uint8_t)depth;
    return depth > TREE_MAX_DEPTH ? tree_too_deep() : 0;
}
