#include "model/graph.h"

const char *const cost_names[COST_COUNT] = {"compute", "comm", "copy", "host", "idle"};

uint32_t palette_label(struct palette *palette, struct label label)
{
    size_t count = palette->labels.n;
    int64_t line = (int64_t)((uint64_t)label.op << 32 | label.site);
    int64_t flags =
        label.phase << 28 | label.work_class << 24 | label.cost << 16 | label.role << 8 | label.direction;
    struct label *known = map_at(&palette->labels, KEY(label.name, line, label.rules, flags));

    if (palette->labels.n > count)
        *known = label;
    return (uint32_t)(known - palette->labels.v);
}

uint32_t palette_mix(struct palette *palette, const struct portion *portions, size_t count)
{
    struct mix mix = {(uint32_t)palette->portions.n, (uint32_t)count, 0};
    for (size_t i = 0; i < count; i++) {
        vec_push(&palette->portions, portions[i]);
        mix.time += portions[i].time;
    }

    vec_push(&palette->mixes, mix);
    return (uint32_t)palette->mixes.n - 1;
}

uint32_t palette_pure_mix(struct palette *palette, struct label label)
{
    uint32_t index = palette_label(palette, label);
    while (palette->pure_mixes.n <= index)
        vec_push(&palette->pure_mixes, NO_ID);

    if (palette->pure_mixes.v[index] == NO_ID)
        palette->pure_mixes.v[index] = palette_mix(palette, &(struct portion){index, 1, 1}, 1);
    return palette->pure_mixes.v[index];
}

void palette_free(struct palette *palette)
{
    map_free(&palette->labels);
    vec_free(&palette->portions);
    vec_free(&palette->mixes);
    vec_free(&palette->pure_mixes);
}

void rank_graph_cut(struct rank_graph *graph, uint32_t step)
{
    uint32_t *indexes = xcalloc(graph->nodes.n, sizeof *indexes);
    uint32_t nodes = 0;
    for (size_t i = 0; i < graph->nodes.n; i++) {
        indexes[i] = graph->nodes.v[i].step < step ? nodes++ : NO_ID;
        if (indexes[i] != NO_ID)
            graph->nodes.v[indexes[i]] = graph->nodes.v[i];
    }
    graph->nodes.n = nodes;

    size_t edges = 0;
    vec_each (edge, &graph->edges)
        if (indexes[edge->from] != NO_ID && indexes[edge->to] != NO_ID)
            graph->edges.v[edges++] =
                (struct edge){indexes[edge->from], indexes[edge->to], edge->lag, edge->type};
    graph->edges.n = edges;
    xfree(indexes);
}

struct graph_block {
    size_t users; /* its lists, and the store while that fills it */
    size_t used, size;
    char bytes[];
};

static void leave_block(struct graph_block *block)
{
    if (block && !--block->users)
        xfree(block);
}

/* The first block holds all of a small job. Later ones are so large that the system gets them back. */
static void start_block(struct graph_block **block, size_t need)
{
    enum { FIRST_BLOCK = 1 << 20, LATER_BLOCK = 32 << 20 };
    size_t size = MAX(need, (size_t)(*block ? LATER_BLOCK : FIRST_BLOCK));

    leave_block(*block);
    *block = xrealloc(NULL, sizeof **block + size, 1);
    **block = (struct graph_block){.users = 1, .size = size};
}

/* Frees the items, and returns where they are now. */
static void *move_to_block(struct graph_block **current, void *items, size_t size)
{
    if (!*current || (*current)->size - (*current)->used < size)
        start_block(current, size);

    struct graph_block *block = *current;
    void *moved = memcpy(block->bytes + block->used, items, size);
    block->used += size;
    block->users++;

    xfree(items);
    return moved;
}

void graph_store_add(struct graph_store *store, struct rank_graph *graph)
{
    if (!graph->nodes.n || !graph->edges.n)
        return;

    graph->nodes.v = move_to_block(&store->nodes, graph->nodes.v, graph->nodes.n * sizeof(struct node));
    graph->edges.v = move_to_block(&store->edges, graph->edges.v, graph->edges.n * sizeof(struct edge));
    graph->node_block = store->nodes;
    graph->edge_block = store->edges;
}

void graph_store_close(struct graph_store *store)
{
    leave_block(store->nodes);
    leave_block(store->edges);
    *store = (struct graph_store){0};
}

void rank_graph_free_nodes(struct rank_graph *graph)
{
    if (graph->node_block)
        graph->nodes.v = NULL;
    vec_free(&graph->nodes);

    leave_block(graph->node_block);
    graph->node_block = NULL;
}

void rank_graph_free(struct rank_graph *graph)
{
    rank_graph_free_nodes(graph);
    if (!graph->edge_block)
        xfree(graph->edges.v);

    leave_block(graph->edge_block);
    *graph = (struct rank_graph){0};
}
