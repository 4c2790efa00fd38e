/* The directly-follows graph for Graphviz. The line style says the same as the colour. */
#include <math.h>

#include "write/export.h"
#include "write/terminal.h"

/* In columns. The name of a kernel can have thousands. */
enum { WIDEST_LABEL = 60 };

static const char preamble[] =
    "digraph follows {\n"
    "  graph [fontname=\"sans-serif\", fontsize=11, labelloc=b, label=\"\\n"
    "green, bold: fast side only    red, dashed: slow side only    grey, thin: both\"];\n"
    "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=\"sans-serif\", fontsize=11];\n"
    "  edge [fontname=\"sans-serif\", fontsize=10];\n";

struct style {
    const char *node, *edge;
};

struct graph {
    struct buf *out;
    struct intern nodes;  /* numbers them, by rank and name */
    MAP(bool) has_bounds; /* by rank: whether its start and end are drawn */
    struct buf key, text;
};

static struct style style_of(const struct record *r)
{
    struct str side = record_field(r, "side")->text;
    if (str_is(side, "fast"))
        return (struct style){.node = "color=green4, fillcolor=\"#d8f3dc\", penwidth=2.5, peripheries=2",
                              .edge = "color=green4, fontcolor=green4, style=bold, penwidth=2.5"};
    if (str_is(side, "slow"))
        return (struct style){
            .node = "color=red3, fillcolor=\"#ffe0e0\", penwidth=2, style=\"rounded,filled,dashed\"",
            .edge = "color=red3, fontcolor=red3, style=dashed, penwidth=1.5"};
    return (struct style){.node = "color=\"#57606a\", fillcolor=white",
                          .edge = "color=\"#8c959f\", fontcolor=\"#57606a\""};
}

/* Leaves the quotes open. Graphviz reads backslashes and entities even inside them. */
static void begin_label(struct graph *g, struct str name)
{
    g->text.n = 0;
    text_add(&g->text, name, WIDEST_LABEL);

    buf_text(g->out, "label=\"");
    for (const char *c = buf_str(&g->text).p; *c; c++) {
        if (*c == '&')
            buf_text(g->out, "&amp;");
        else if (*c == '"' || *c == '\\')
            buf_printf(g->out, "\\%c", *c);
        else
            buf_char(g->out, *c);
    }
}

/* Nodes go by numbers and names appear in labels only, so none can be taken for a keyword. */
static unsigned node_number(struct graph *g, int64_t rank, struct str name)
{
    g->key.n = 0;
    buf_add(&g->key, KEY(rank));
    buf_add(&g->key, name);
    return intern_add(&g->nodes, buf_str(&g->key));
}

/* A line of a node's label: how often it ran on one side, and for how long each time. */
static void put_side(struct buf *out, const char *side, double count, double time)
{
    if (count > 0)
        buf_printf(out, "\\n%s: %.0f", side, count);
    if (count > 0 && time > 0)
        buf_printf(out, " × %s", human_time(time / count).text);
}

/* The dotted edges of a node with which runs start or end. */
static void put_bounds(struct graph *g, struct record *r, unsigned node)
{
    long long starts = record_int_named(r, "starts"), ends = record_int_named(r, "ends");
    bool *drawn = map_at(&g->has_bounds, KEY(record_rank(r)));
    long bounds = drawn - g->has_bounds.v;

    if (!*drawn && (starts > 0 || ends > 0)) {
        buf_printf(g->out, "  {rank=min; start%ld [shape=circle, label=\"start\", fillcolor=white]}\n",
                   bounds);
        buf_printf(g->out, "  {rank=max; end%ld [shape=doublecircle, label=\"end\", fillcolor=white]}\n",
                   bounds);
        *drawn = true;
    }

    if (starts > 0)
        buf_printf(g->out, "  start%ld -> n%u [label=\" %lld\", style=dotted];\n", bounds, node, starts);
    if (ends > 0)
        buf_printf(g->out, "  n%u -> end%ld [label=\" %lld\", style=dotted];\n", node, bounds, ends);
}

static void put_node(struct graph *g, struct record *r)
{
    struct str name = record_text(r, record_get(r, F_name));
    unsigned node = node_number(g, record_rank(r), name);

    buf_printf(g->out, "  n%u [%s, ", node, style_of(r).node);
    begin_label(g, name);
    put_side(g->out, "fast", record_real(r, "fast_count"), record_real(r, "fast_time"));
    put_side(g->out, "slow", record_real(r, "slow_count"), record_real(r, "slow_time"));
    buf_text(g->out, "\"];\n");

    put_bounds(g, r, node);
}

/* The node that a field of an edge names. One that had no record of its own gets its label here. */
static unsigned end_of_edge(struct graph *g, struct record *r, const char *field)
{
    struct str name = record_text(r, record_field(r, field));
    size_t known = g->nodes.items.n;
    unsigned node = node_number(g, record_rank(r), name);

    if (node == known) {
        buf_printf(g->out, "  n%u [", node);
        begin_label(g, name);
        buf_text(g->out, "\"];\n");
    }
    return node;
}

static void put_edge(struct graph *g, struct record *r)
{
    unsigned from = end_of_edge(g, r, "from");
    unsigned to = end_of_edge(g, r, "to");
    buf_printf(g->out, "  n%u -> n%u [%s, label=\" %.0f\"];\n", from, to, style_of(r).edge,
               fmax(record_real(r, "count"), 0));
}

static int take(struct export *e, struct record *r)
{
    bool is_node = record_is(r, "dfg_node");
    if (!is_node && !record_is(r, "dfg_edge"))
        return 0;

    if (!e->state)
        buf_text(e->out, preamble);
    struct graph *g = export_state(e, sizeof *g);
    g->out = e->out;

    if (is_node)
        put_node(g, r);
    else
        put_edge(g, r);
    return record_check(r);
}

static int finish(struct export *e)
{
    if (!e->state)
        return 0;

    buf_text(e->out, "}\n");
    return 1;
}

const struct exporter dot_exporter = {
    .name = "dot", .take = take, .finish = finish, .needs = "graph of rank-partial --dfg"};
