/* The directly-follows diff, as activities in a column with arcs between them: onward on the right, back on
 * the left. */
#include <math.h>

#include "report/report.h"
#include "report/short_names.h"

enum { MAX_NODES = 40, MAX_EDGES = 600, NAME_HEAD = 36, NAME_CHARS = 100 };

/* In pixels. */
enum { ROW = 44, NODE_HEIGHT = 38, NODE_WIDTH = 720, ARCS = 150, ARROW = 8 };

/* An activity of both sides is marked when a call takes this many times as long on the slow side, and when
 * what it loses is at least this share of the slow side's time. Less is noise, or does not matter. */
#define MARKED_RATIO 1.5
#define MARKED_SHARE 0.01

enum side { BOTH, FAST, SLOW };

struct calls {
    double count, time;
};

struct follows_node {
    enum side side;
    struct calls fast, slow;
    double starts;
    bool is_slower, is_placed;
    size_t row;
};

struct follows_edge {
    size_t from, to;
    enum side side;
    double count;
};

struct graph {
    bool is_of_rank;
    int64_t rank; /* the named one; NONE for two runs or two sets of variants */
    MAP(struct follows_node) nodes;
    VEC(struct follows_edge) edges;
};

/* At most two graphs are kept: the first with a rank, and the one with none. */
struct follows {
    struct graph of_rank, of_runs;
    bool compares_runs, got_faster;
};

/* What to call the two sides. */
struct sides {
    const char *fast, *slow;
};

static const struct {
    const char *style, *stroke;
} looks[] = {
    [BOTH] = {"both", "stroke-width=\"1\""},
    [FAST] = {"fast", "stroke-width=\"2.5\""},
    [SLOW] = {"slow", "stroke-width=\"2\" stroke-dasharray=\"5 3\""},
};

static size_t node_named(struct graph *graph, struct record *r, const char *field)
{
    const struct follows_node *node = map_at(&graph->nodes, field_text(r, field));
    return (size_t)(node - graph->nodes.v);
}

static enum side side_of(struct record *r)
{
    if (str_is(field_text(r, "side"), "fast"))
        return FAST;
    return str_is(field_text(r, "side"), "slow") ? SLOW : BOTH;
}

static void add_node(struct graph *graph, struct record *r)
{
    size_t index = node_named(graph, r, "name");
    graph->nodes.v[index] =
        (struct follows_node){.side = side_of(r),
                              .fast = {record_real(r, "fast_count"), fmax(record_real(r, "fast_time"), 0)},
                              .slow = {record_real(r, "slow_count"), fmax(record_real(r, "slow_time"), 0)},
                              .starts = record_real(r, "starts")};
}

static void add_edge(struct graph *graph, struct record *r)
{
    struct follows_edge edge = {.side = side_of(r), .count = fmax(record_real(r, "count"), 0)};
    edge.from = node_named(graph, r, "from");
    edge.to = node_named(graph, r, "to");
    vec_push(&graph->edges, edge);
}

static void take(void *state, struct record *r)
{
    struct follows *s = state;
    if (record_is(r, "comparison")) {
        s->compares_runs = true;
        s->got_faster = str_is(field_text(r, "change"), "faster");
    }
    if (!record_is(r, "dfg_node") && !record_is(r, "dfg_edge"))
        return;

    int64_t rank = record_int(r, F_rank);
    struct graph *graph = rank == NONE ? &s->of_runs : &s->of_rank;
    if (graph->nodes.n && graph->rank != rank)
        return;

    graph->rank = rank;
    if (record_is(r, "dfg_node"))
        add_node(graph, r);
    else
        add_edge(graph, r);
}

static double mean_time(struct calls calls)
{
    return calls.time / calls.count;
}

static void mark_slower_nodes(struct graph *graph)
{
    double whole = 0;
    vec_each (node, &graph->nodes)
        whole += node->slow.time;

    vec_each (node, &graph->nodes) {
        double usual = mean_time(node->fast), own = mean_time(node->slow);
        double lost = (own - usual) * node->slow.count;
        node->is_slower =
            node->side == BOTH && usual > 0 && own >= MARKED_RATIO * usual && lost >= MARKED_SHARE * whole;
    }
}

static bool differs(const struct follows_node *node)
{
    return node->side != BOTH || node->is_slower;
}

static bool can_be_placed(const struct follows_node *node, bool must_differ)
{
    return !node->is_placed && (differs(node) || !must_differ);
}

/* Along the most travelled edge from `last`, but to a node that differs if there is one. NULL for none. */
static struct follows_node *successor_of(const struct graph *graph, const struct follows_node *last,
                                         bool must_differ)
{
    struct follows_node *best = NULL;
    double max = -1;

    vec_each (edge, &graph->edges) {
        struct follows_node *to = &graph->nodes.v[edge->to];
        double score = differs(to) ? INFINITY : edge->count;
        if (&graph->nodes.v[edge->from] == last && can_be_placed(to, must_differ) && score > max) {
            best = to;
            max = score;
        }
    }
    return best;
}

static struct follows_node *best_start(const struct graph *graph, bool must_differ)
{
    struct follows_node *best = NULL;
    vec_each (node, &graph->nodes)
        if (can_be_placed(node, must_differ) && (!best || node->starts > best->starts))
            best = node;
    return best;
}

/* Rows are kept free for the nodes that differ. Returns how many rows there are. */
static size_t place_nodes(struct graph *graph)
{
    size_t rows = 0, differing = 0;
    vec_each (node, &graph->nodes)
        differing += differs(node);

    for (struct follows_node *last = NULL; rows < MAX_NODES; rows++) {
        bool must_differ = differing >= MAX_NODES - rows;
        struct follows_node *next = successor_of(graph, last, must_differ);
        if (!next)
            next = best_start(graph, must_differ);
        if (!next)
            break;

        next->is_placed = true;
        next->row = rows;
        differing -= differs(next);
        last = next;
    }
    return rows;
}

static double top_of(const struct follows_node *node)
{
    return (double)node->row * ROW + 3;
}

static void put_edge(struct buf *out, const struct follows_edge *edge, const struct follows_node *from,
                     const struct follows_node *to)
{
    bool onward = to->row >= from->row;
    double way = onward ? 1 : -1, x = onward ? ARCS + NODE_WIDTH : ARCS;
    double reach = way * fmin(22 + 26 * fabs((double)to->row - (double)from->row), 1.25 * ARCS);

    /* An arc leaves and arrives off the middle, so that the two do not meet. */
    double offset = from == to ? -7 : 7 * way;
    double start = top_of(from) + NODE_HEIGHT / 2.0 + offset, end = top_of(to) + NODE_HEIGHT / 2.0 - offset;

    markup(out, "<g class=\"%s\"><title>%d times</title>", looks[edge->side].style,
           round_to_int(edge->count));
    markup(out, "<path fill=\"none\" stroke=\"currentColor\" d=\"M%f %fC%f %f %f %f %f %f\" ", x, start,
           x + reach, start, x + reach, end, x + 6 * way, end);
    buf_text(out, looks[edge->side].stroke);
    markup(out, "/><path fill=\"currentColor\" d=\"M%f %fl%f -4v8z\"/></g>\n", x, end, ARROW * way);
}

static void put_edges(struct buf *out, const struct graph *graph)
{
    size_t drawn = 0;
    vec_each (edge, &graph->edges) {
        const struct follows_node *from = &graph->nodes.v[edge->from], *to = &graph->nodes.v[edge->to];
        if (from->is_placed && to->is_placed && drawn++ < MAX_EDGES)
            put_edge(out, edge, from, to);
    }
}

static void put_calls(struct buf *out, const char *side, struct calls calls)
{
    if (calls.count > 0)
        markup(out, "%s: %d × %t &#160; ", side, round_to_int(calls.count), mean_time(calls));
}

static void put_node(struct buf *out, const struct follows_node *node, struct str name,
                     const char *short_name, struct sides sides, struct jump jump)
{
    double y = top_of(node);

    buf_text(out, "<g");
    put_jump(out, jump);
    markup(out, "><title>%S</title><rect class=\"%s\" x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\" rx=\"5\" ",
           name, node->is_slower ? "slow slower" : looks[node->side].style, (double)ARCS, y,
           (double)NODE_WIDTH, (double)NODE_HEIGHT);
    buf_printf(out, "fill=\"currentColor\" fill-opacity=\"0.1\" stroke=\"currentColor\" %s/>",
               looks[node->side].stroke);
    svg_label(out, ARCS + 8, y + 15, "start", str_of(short_name), NAME_CHARS);

    markup(out, "<text x=\"%f\" y=\"%f\" font-weight=\"%s\">%s", ARCS + 8.0, y + 31,
           differs(node) ? "bold" : "normal", node->side == BOTH ? "" : "only ");
    put_calls(out, sides.fast, node->fast);
    put_calls(out, sides.slow, node->slow);
    if (node->is_slower)
        markup(out, "<tspan class=\"named\">▲ %s: %f times as long</tspan>", sides.slow,
               mean_time(node->slow) / mean_time(node->fast));
    buf_text(out, "</text></g>\n");
}

/* Only the graph of a named rank is about spans of the timeline. */
static struct jump link_to_node(const struct report *report, const struct graph *graph, struct str name)
{
    struct wanted_span wanted = ANY_SPAN;
    wanted.rank = graph->rank;
    wanted.name = name;
    return graph->is_of_rank ? link_to_span(&report->scene, wanted) : NO_JUMP;
}

static void put_graph(struct report *report, struct graph *graph, struct sides sides)
{
    struct buf *out = &report->body;
    mark_slower_nodes(graph);
    size_t rows = place_nodes(graph);
    short_names names = shorten_names(&graph->nodes.keys, NAME_HEAD);

    buf_text(out, "<p class=\"hint\">Each arc leads from an activity to one that directly follows it.</p>\n");
    chart_open(out, 2 * ARCS + NODE_WIDTH, (double)rows * ROW + 2, "The directly-follows graph");
    put_edges(out, graph);
    vec_each (node, &graph->nodes)
        if (node->is_placed)
            put_node(out, node, map_key(&graph->nodes, node), names.v[node - graph->nodes.v], sides,
                     link_to_node(report, graph, map_key(&graph->nodes, node)));
    chart_close(out);

    markup(out,
           "<p class=\"legend\"><b class=\"fast\">━━ bold: only %s</b> &nbsp; <b class=\"slow\">╍╍ dashed: "
           "only %s</b> &nbsp; ",
           sides.fast, sides.slow);
    buf_text(out, "── thin: both &nbsp; <b class=\"slow\">▲ each call takes much longer</b>. Figures are the "
                  "count and the mean time.");
    if (rows < graph->nodes.n)
        markup(out, " %d more activities are not drawn.", (int64_t)(graph->nodes.n - rows));
    buf_text(out, "</p>\n");
    short_names_free(&names);
}

static void write_rank_graph(struct report *report, struct graph *graph)
{
    char *rank = xprintf("rank %lld", (long long)graph->rank);
    graph->is_of_rank = true;

    section_begin(report, "follows", "What the named rank does differently", NULL);
    put_graph(report, graph, (struct sides){"peers", rank});
    section_end(report,
                "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write --to dot");
    xfree(rank);
}

static void write_follows(struct report *report, void *state)
{
    struct follows *s = state;
    if (s->of_rank.nodes.n)
        write_rank_graph(report, &s->of_rank);
    if (!s->of_runs.nodes.n)
        return;

    const char *id = s->of_rank.nodes.n ? "follows-runs" : "follows";
    if (s->compares_runs) {
        section_begin(report, id, "What only one run does", NULL);
        put_graph(report, &s->of_runs,
                  s->got_faster ? (struct sides){"now", "before"} : (struct sides){"before", "now"});
        section_end(report, "trace-read PROFILES | trace-summarize | trace-compare --dfg --against "
                            "<(trace-read OLD | trace-summarize) | trace-write --to dot");
    } else {
        section_begin(report, id, "What the fast ones do differently", NULL);
        put_graph(report, &s->of_runs, (struct sides){"fast", "slow"});
        section_end(report, "trace-read FILE | rank-partial --dfg | trace-write --to dot");
    }
}

const struct part follows_part = {.state_size = sizeof(struct follows), .take = take, .write = write_follows};
