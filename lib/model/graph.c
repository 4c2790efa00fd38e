#include "model/graph.h"

#include <stdalign.h>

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
    size_t users; /* its graphs, and the store while that fills it */
    size_t used, size;
    alignas(struct node) char bytes[];
};

static void leave_block(struct graph_block *block)
{
    if (block && !--block->users)
        xfree(block);
}

/* Each block is as large as all before it, so a small job reserves little. */
static void start_block(struct graph_store *store, size_t need)
{
    enum { MAX_BLOCK = 32 << 20 };
    size_t size = MAX(need, MIN(store->size, (size_t)MAX_BLOCK));

    leave_block(store->last);
    store->last = xrealloc(NULL, sizeof *store->last + size, 1);
    *store->last = (struct graph_block){.users = 1, .size = size};
}

void graph_store_add(struct graph_store *store, struct rank_graph *graph)
{
    size_t nodes = graph->nodes.n, edges = graph->edges.n;
    size_t node_bytes = nodes * sizeof(struct node), edge_bytes = edges * sizeof(struct edge);
    size_t size = node_bytes + edge_bytes + -edge_bytes % alignof(struct node);
    if (!nodes || !edges)
        return;

    if (!store->last || store->last->size - store->last->used < size)
        start_block(store, size);
    struct graph_block *block = store->last;
    char *bytes = block->bytes + block->used;
    block->used += size;
    block->users++;
    store->size += size;

    struct rank_graph stored = {{memcpy(bytes, graph->nodes.v, node_bytes), nodes, nodes},
                                {memcpy(bytes + node_bytes, graph->edges.v, edge_bytes), edges, edges},
                                block};
    rank_graph_free(graph);
    *graph = stored;
}

void graph_store_close(struct graph_store *store)
{
    leave_block(store->last);
    *store = (struct graph_store){0};
}

void rank_graph_free(struct rank_graph *graph)
{
    if (!graph->block) {
        xfree(graph->nodes.v);
        xfree(graph->edges.v);
    }
    leave_block(graph->block);
    *graph = (struct rank_graph){0};
}
