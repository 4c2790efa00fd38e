/* The directly-follows graph for Graphviz. The line style says the same as the colour. */
#include <math.h>

#include "write/export.h"
#include "write/terminal.h"

enum { WIDEST_LABEL = 60 };

struct graph {
    MAP(bool) nodes; /* by rank and name */
    MAP(bool) ends;  /* by rank: whether it has its start and end */
    struct buf key, text;
};

static const char *style_of(struct record *r, bool node)
{
    struct str side = record_field(r, "side")->text;
    if (str_is(side, "fast"))
        return node ? "color=green4, fillcolor=\"#d8f3dc\", penwidth=2.5, peripheries=2"
                    : "color=green4, fontcolor=green4, style=bold, penwidth=2.5";
    if (str_is(side, "slow"))
        return node ? "color=red3, fillcolor=\"#ffe0e0\", penwidth=2, style=\"rounded,filled,dashed\""
                    : "color=red3, fontcolor=red3, style=dashed, penwidth=1.5";
    return node ? "color=\"#57606a\", fillcolor=white" : "color=\"#8c959f\", fontcolor=\"#57606a\"";
}

/* Graphviz reads backslashes and entities even inside quotes. */
static void put_label(struct graph *g, struct buf *out, struct str name)
{
    g->text.n = 0;
    text_add(&g->text, name, WIDEST_LABEL);
    buf_text(out, "label=\"");
    for (const char *c = buf_str(&g->text).p; *c; c++)
        buf_printf(out, *c == '&' ? "&amp;" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
}

/* Names appear in labels only, so none can be taken for a keyword. */
static long node_of(struct graph *g, struct buf *out, struct record *r, const char *field)
{
    size_t known = g->nodes.n;
    g->key.n = 0;
    buf_add(&g->key, KEY(record_rank(r)));
    buf_add(&g->key, record_text(r, record_field(r, field)));
    const bool *node = map_at(&g->nodes, buf_str(&g->key));
    if (g->nodes.n > known && record_is(r, "dfg_edge")) {
        buf_printf(out, "  n%ld [", (long)(node - g->nodes.v));
        put_label(g, out, record_text(r, record_field(r, field)));
        buf_text(out, "\"];\n");
    }
    return node - g->nodes.v;
}

static void put_node(struct graph *g, struct buf *out, struct record *r)
{
    long node = node_of(g, out, r, "name");
    long long starts = record_int_named(r, "starts"), ends = record_int_named(r, "ends");
    bool *bounds = map_at(&g->ends, KEY(record_rank(r)));
    long which = bounds - g->ends.v;
    buf_printf(out, "  n%ld [%s, ", node, style_of(r, true));
    put_label(g, out, record_text(r, record_get(r, F_name)));
    for (const char *const *side = (const char *const[]){"fast", "fast_count", "fast_time", "slow",
                                                         "slow_count", "slow_time", NULL};
         *side; side += 3) {
        double count = record_real(r, side[1]), time = record_real(r, side[2]);
        if (count > 0)
            buf_printf(out, "\\n%s: %.0f", side[0], count);
        if (count > 0 && time > 0)
            buf_printf(out, " × %s", human_time(time / count).text);
    }
    buf_text(out, "\"];\n");
    if (!*bounds && (starts > 0 || ends > 0))
        buf_printf(out,
                   "  {rank=min; start%ld [shape=circle, label=\"start\", fillcolor=white]}\n  {rank=max; "
                   "end%ld [shape=doublecircle, label=\"end\", fillcolor=white]}\n",
                   which, which);
    *bounds |= starts > 0 || ends > 0;
    if (starts > 0)
        buf_printf(out, "  start%ld -> n%ld [label=\" %lld\", style=dotted];\n", which, node, starts);
    if (ends > 0)
        buf_printf(out, "  n%ld -> end%ld [label=\" %lld\", style=dotted];\n", node, which, ends);
}

static int take(struct export *e, struct record *r)
{
    if (!record_is(r, "dfg_node") && !record_is(r, "dfg_edge"))
        return 0;
    if (!e->state) {
        e->state = xcalloc(1, sizeof(struct graph));
        buf_text(
            e->out,
            "digraph follows {\n  graph [fontname=\"sans-serif\", fontsize=11, labelloc=b, label=\"\\ngreen, "
            "bold: fast side only    red, dashed: slow side only    grey, thin: both\"];\n"
            "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=\"sans-serif\", "
            "fontsize=11];\n  edge [fontname=\"sans-serif\", fontsize=10];\n");
    }
    if (record_is(r, "dfg_node")) {
        put_node(e->state, e->out, r);
    } else {
        long from = node_of(e->state, e->out, r, "from"), to = node_of(e->state, e->out, r, "to");
        buf_printf(e->out, "  n%ld -> n%ld [%s, label=\" %.0f\"];\n", from, to, style_of(r, false),
                   fmax(record_real(r, "count"), 0));
    }
    return record_check(r);
}

static int finish(struct export *e)
{
    buf_text(e->out, e->state ? "}\n" : "");
    return e->state != NULL;
}

const struct exporter dot_exporter = {"dot", take, finish, NULL, "graph of rank-partial --dfg"};
