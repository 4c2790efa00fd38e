#include "model/build_graph.h"

#include "base/sort.h"

/* Where no kernel found the device idle, so that the delay cannot be measured. */
#define USUAL_LAUNCH_DELAY INT64_C(8000)
/* A kernel that starts later than this after its launch was waiting for something else. */
#define LONGEST_MEASURED_DELAY INT64_C(200000)

uint32_t add_node(struct graph_builder *b, struct node node, struct label label)
{
    node.mix = palette_pure_mix(&b->job->palette, label);
    vec_push(&b->graph.nodes, node);
    return (uint32_t)b->graph.nodes.n - 1;
}

void add_edge(struct graph_builder *b, uint32_t from, uint32_t to, enum edge_type type, int64_t lag)
{
    const struct node *before = &b->graph.nodes.v[from], *after = &b->graph.nodes.v[to];
    if (b->stretch_of[before->step] != b->stretch_of[after->step])
        return;
    vec_push(&b->graph.edges,
             (struct edge){from, to, LEAST(lag, after->ts - node_end(before)), (uint8_t)type});
}

size_t count_issued(const struct stream_line *stream, int64_t time)
{
    size_t count;
    FIRST_WHERE_NEAR(count, &stream->work, stream->work.v[count].issued > time);
    return count;
}

size_t count_ended(const struct stream_line *stream, int64_t time)
{
    size_t count;
    FIRST_WHERE_NEAR(count, &stream->work, stream->work.v[count].end > time);
    return count;
}

/* The median over the kernels that were launched when the device had nothing to do. */
static int64_t measure_launch_delay(const struct rank *rank)
{
    int_vec delays = {0};
    int64_t busy_until = NONE;
    vec_each (work, &rank->work) {
        if (work->launch != NONE && work->launch >= busy_until &&
            work->ts - work->launch <= LONGEST_MEASURED_DELAY)
            vec_push(&delays, work->ts - work->launch);
        busy_until = MOST(busy_until, span_end(work));
    }

    sort_ints(delays.v, delays.n);
    int64_t delay = delays.n ? delays.v[delays.n / 2] : USUAL_LAUNCH_DELAY;
    vec_free(&delays);
    return delay;
}

struct rank_graph build_graph(struct job *job, const struct rank *rank)
{
    if (!rank->steps.n || rank->steps_given)
        return (struct rank_graph){0};

    struct graph_builder b = {job, rank, .stretch_of = xcalloc(rank->steps.n, sizeof *b.stretch_of),
                              .launch_delay = measure_launch_delay(rank)};
    for (size_t i = 1; i < rank->steps.n; i++)
        b.stretch_of[i] = b.stretch_of[i - 1] + !rank->steps.v[i].continues;

    /* As a rule a piece of work makes a node on its stream and two on the host, and few slices make another.
     */
    size_t usual_nodes = 3 * rank->work.n + rank->slices.n / 8;
    vec_reserve(&b.graph.nodes, usual_nodes);
    vec_reserve(&b.graph.edges, usual_nodes + rank->work.n);

    add_streams(&b);
    add_host(&b);

    vec_each (stream, &b.streams)
        vec_free(&stream->work);
    map_free(&b.streams);
    xfree(b.stretch_of);
    return b.graph;
}
