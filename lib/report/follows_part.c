/* The directly-follows diff, as activities in a column with arcs between them: onward on the right, back on
 * the left. */
#include <math.h>

#include "report/report.h"

enum { MOST_NODES = 40, ROW = 30, ARCS = 170, NODE_WIDTH = 620, NAME_CHARS = 44 };
enum side { BOTH, FAST, SLOW };

struct node {
    enum side side;
    double counts[2], times[2], starts;
    size_t row; /* from 1; 0 until placed */
};

struct edge {
    size_t from, to;
    enum side side;
    double count;
};

/* Of several ranks' graphs, the first. */
struct follows_state {
    MAP(struct node) nodes;
    VEC(struct edge) edges;
    int64_t rank;
};

static size_t node_named(struct follows_state *s, struct record *r, const char *field)
{
    const struct node *node = map_at(&s->nodes, record_text(r, record_field(r, field)));
    return (size_t)(node - s->nodes.v);
}

static int take(struct report *report, void *state, struct record *r)
{
    struct follows_state *s = state;
    (void)report;
    if (!record_is(r, "dfg_node") && !record_is(r, "dfg_edge"))
        return 0;
    enum side side = str_is(record_field(r, "side")->text, "fast")   ? FAST
                     : str_is(record_field(r, "side")->text, "slow") ? SLOW
                                                                     : BOTH;
    s->rank = s->nodes.n ? s->rank : record_int(r, F_rank);
    if (s->rank == record_int(r, F_rank) && record_is(r, "dfg_node")) {
        size_t place = node_named(s, r, "name");
        s->nodes.v[place] = (struct node){side,
                                          {record_real(r, "fast_count"), record_real(r, "slow_count")},
                                          {record_real(r, "fast_time"), record_real(r, "slow_time")},
                                          record_real(r, "starts"),
                                          0};
    } else if (s->rank == record_int(r, F_rank)) {
        struct edge edge = {node_named(s, r, "from"), node_named(s, r, "to"), side,
                            fmax(record_real(r, "count"), 0)};
        vec_push(&s->edges, edge);
    }
    return record_check(r);
}

/* The node to place after `last`: along its most travelled edge, else a start. What one side alone has goes
 * first. */
static struct node *next_node(const struct follows_state *s, const struct node *last, bool only_one_sided)
{
    struct node *best = NULL;
    double most = -1;
    vec_each (edge, &s->edges) {
        struct node *to = &s->nodes.v[edge->to];
        double score = to->side ? INFINITY : edge->count;
        if (&s->nodes.v[edge->from] == last && !to->row && score > most && (to->side || !only_one_sided)) {
            best = to;
            most = score;
        }
    }
    for (struct node *node = s->nodes.v; most < 0 && node < s->nodes.v + s->nodes.n; node++)
        if (!node->row && (node->side || !only_one_sided) && (!best || node->starts > best->starts))
            best = node;
    return best;
}

static size_t place_nodes(struct follows_state *s)
{
    size_t rows = 0, one_sided = 0;
    vec_each (node, &s->nodes)
        one_sided += node->side != BOTH;
    for (struct node *node = NULL;
         rows < MOST_NODES && (node = next_node(s, node, one_sided >= MOST_NODES - rows));
         one_sided -= node->side != BOTH)
        node->row = ++rows;
    return rows;
}

static const char *const classes[] = {"both", "fast", "slow"};
static const char *const strokes[] = {"stroke-width=\"1\"", "stroke-width=\"2.5\"",
                                      "stroke-width=\"2\" stroke-dasharray=\"5 3\""};

static void put_edge(struct buf *out, const struct follows_state *s, const struct edge *edge)
{
    double from = (double)s->nodes.v[edge->from].row, to = (double)s->nodes.v[edge->to].row,
           way = to >= from ? 1 : -1;
    double x = to >= from ? ARCS + NODE_WIDTH : ARCS,
           reach = way * fmin(22 + 26 * fabs(to - from), 1.25 * ARCS);
    double start = from * ROW - 14 + (to == from ? -6 : 5 * way),
           end = to * ROW - 14 - (to == from ? -6 : 5 * way);
    if (from == 0 || to == 0)
        return;
    markup(out,
           "<g class=\"%s\"><title>%d times</title><path fill=\"none\" stroke=\"currentColor\" d=\"M%f %fC%f "
           "%f %f %f %f %f\" ",
           classes[edge->side], round_to_int(edge->count), x, start, x + reach, start, x + reach, end,
           x + 6 * way, end);
    buf_text(out, strokes[edge->side]);
    markup(out, "/><path fill=\"currentColor\" d=\"M%f %fl%f -4v8z\"/></g>\n", x, end, 8 * way);
}

static void put_node(struct buf *out, const struct follows_state *s, const struct node *node,
                     const char *const *sides)
{
    double y = (double)node->row * ROW - 26;
    markup(out,
           "<rect class=\"%s\" x=\"%f\" y=\"%f\" width=\"%f\" height=\"24\" rx=\"5\" fill=\"currentColor\" "
           "fill-opacity=\"0.1\" stroke=\"currentColor\" ",
           classes[node->side], (double)ARCS, y, (double)NODE_WIDTH);
    buf_printf(out, "%s/>", strokes[node->side]);
    svg_label(out, ARCS + 8, y + 16, "start", map_key(&s->nodes, node), NAME_CHARS);
    markup(out, "<text x=\"%f\" y=\"%f\" text-anchor=\"end\" font-size=\"11\" font-weight=\"%s\">%s",
           ARCS + NODE_WIDTH - 8.0, y + 16, node->side ? "bold" : "normal", node->side ? "only " : "");
    for (size_t i = 0; i < 2; i++)
        if (node->counts[i] > 0)
            markup(out, "%s%s: %d × %s", i && node->counts[0] > 0 ? "; " : "", sides[i],
                   round_to_int(node->counts[i]), human_time(fmax(node->times[i], 0) / node->counts[i]).text);
    buf_text(out, "</text>\n");
}

static void write_follows(struct report *report, void *state)
{
    struct follows_state *s = state;
    bool of_rank = s->rank != NONE;
    if (!s->nodes.n)
        return;
    char *rank = xprintf("rank %lld", (long long)s->rank);
    const char *sides[2] = {of_rank ? "peers" : "fast", of_rank ? rank : "slow"};
    size_t rows = place_nodes(s);
    section_begin(report, "follows",
                  of_rank ? "What the named rank does differently" : "What the fast ones do differently",
                  "Each arc leads from an activity to one that directly follows it.");
    svg_open(&report->body, 2 * ARCS + NODE_WIDTH, (double)rows * ROW + 4, "The directly-follows graph");
    vec_each (edge, &s->edges)
        put_edge(&report->body, s, edge);
    vec_each (node, &s->nodes)
        if (node->row)
            put_node(&report->body, s, node, sides);
    markup(&report->body,
           "</svg>\n<p class=\"legend\"><b class=\"fast\">━━ bold: only %s</b> &nbsp; <b class=\"slow\">╍╍ "
           "dashed: only %s</b> &nbsp; ── thin: both. Figures are the count and the mean time.",
           sides[0], sides[1]);
    markup(&report->body, rows < s->nodes.n ? " %d more activities are not drawn.</p>\n" : "</p>\n",
           (int64_t)(s->nodes.n - rows));
    section_end(
        report,
        of_rank ? "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write --to dot"
                : "trace-read LOG | rank-partial --dfg | trace-write --to dot");
    free(rank);
}

const struct part follows_part = {sizeof(struct follows_state), take, write_follows};
