/* A rank's graph as `rank_graph` records. It goes in parts, so that no line passes the limit of a line. */
#include "record/put.h"
#include "write/summary_records.h"

enum { NODES_IN_PART = 4096 };

/* The rank counts its own labels and mixes from 0, in the order in which its nodes first use them. */
struct graph_writer {
    const struct job *job;
    const struct rank_graph *graph;
    MAP(uint32_t) labels, mixes;    /* their indexes in the job's palette */
    uint32_t mix_of[NODES_IN_PART]; /* the rank's number, for each node of the part */
    struct buf *out;
};

static void put_numbers(struct buf *out, const int64_t *numbers, size_t count, bool first)
{
    char *to = buf_reserve(out, count * (NUMBER_SIZE + 1));

    for (size_t i = 0; i < count; i++) {
        if (i || !first)
            *to++ = ',';
        to = format_int(to, numbers[i]);
    }
    buf_commit(out, to);
}

static void open_list(struct buf *out, const char *key)
{
    put_key(out, key);
    buf_char(out, '[');
}

static void put_label(const struct graph_writer *w, const struct label *label)
{
    const struct str texts[] = {str_of(cost_names[label->cost]),
                                str_of(role_names[label->role]),
                                str_of(direction_names[label->direction]),
                                job_text(w->job, label->name),
                                job_text(w->job, label->op),
                                job_text(w->job, label->site),
                                str_of(class_names[label->work_class]),
                                str_of(phase_names[label->phase])};
    size_t count = label->work_class || label->phase ? COUNT_OF(texts) : COUNT_OF(texts) - 2;

    for (size_t i = 0; i < count; i++) {
        buf_char(w->out, i ? ',' : '[');
        json_quote(w->out, texts[i]);
    }
    buf_char(w->out, ']');
}

static void put_mix(const struct graph_writer *w, const struct mix *mix)
{
    buf_char(w->out, '[');
    mix_each (portion, &w->job->palette, mix) {
        const int64_t numbers[] = {map_find(&w->labels, KEY(portion->label)) - w->labels.v, portion->calls,
                                   portion->time};
        put_numbers(w->out, numbers, COUNT_OF(numbers), portion == w->job->palette.portions.v + mix->first);
    }
    buf_char(w->out, ']');
}

/* The labels and mixes that these nodes are the first to use. */
static void put_palette(struct graph_writer *w, size_t first, size_t end)
{
    const struct palette *palette = &w->job->palette;
    size_t known_labels = w->labels.n, known_mixes = w->mixes.n;
    for (size_t i = first; i < end; i++) {
        uint32_t *mix = map_at(&w->mixes, KEY(w->graph->nodes.v[i].mix));
        *mix = w->graph->nodes.v[i].mix;
        w->mix_of[i - first] = (uint32_t)(mix - w->mixes.v);
    }
    for (size_t i = known_mixes; i < w->mixes.n; i++)
        mix_each (portion, palette, &palette->mixes.v[w->mixes.v[i]])
            *map_at(&w->labels, KEY(portion->label)) = portion->label;

    open_list(w->out, "labels");
    for (size_t i = known_labels; i < w->labels.n; i++) {
        buf_text(w->out, i > known_labels ? "," : "");
        put_label(w, &palette->labels.v[w->labels.v[i]]);
    }
    buf_char(w->out, ']');

    open_list(w->out, "mixes");
    for (size_t i = known_mixes; i < w->mixes.n; i++) {
        buf_text(w->out, i > known_mixes ? "," : "");
        put_mix(w, &palette->mixes.v[w->mixes.v[i]]);
    }
    buf_char(w->out, ']');
}

static void put_nodes(const struct graph_writer *w, size_t first, size_t end)
{
    open_list(w->out, "nodes");
    for (size_t i = first; i < end; i++) {
        const struct node *node = &w->graph->nodes.v[i];
        int64_t since_last = i ? node->ts - node[-1].ts : node->ts;
        int64_t mix = w->mix_of[i - first];
        const int64_t numbers[] = {node->type, node->step, since_last, node->dur, mix, node->comm};
        put_numbers(w->out, numbers, COUNT_OF(numbers), i == first);
    }
    buf_char(w->out, ']');
}

static void put_edges(const struct graph_writer *w, size_t first, size_t end)
{
    open_list(w->out, "edges");
    for (size_t i = first; i < end; i++) {
        const struct edge *edge = &w->graph->edges.v[i];
        const int64_t numbers[] = {edge->type, edge->from, edge->to, edge->lag};
        put_numbers(w->out, numbers, COUNT_OF(numbers), i == first);
    }
    buf_char(w->out, ']');
}

void graph_write(const struct job *job, const struct rank *rank, struct buf *out)
{
    struct graph_writer w = {job, &rank->summary.graph, .out = out};
    size_t nodes = w.graph->nodes.n, edges = w.graph->edges.n,
           parts = (nodes + NODES_IN_PART - 1) / NODES_IN_PART;

    for (size_t part = 0; part < parts; part++) {
        size_t first = part * NODES_IN_PART, end = MIN(first + NODES_IN_PART, nodes);
        put_begin(out, "rank_graph", rank->rank);
        put_int(out, "part", (int64_t)part);
        put_int(out, "parts", (int64_t)parts);
        put_int(out, "comm_spans", (int64_t)rank->comm_ops.n);
        put_palette(&w, first, end);
        put_nodes(&w, first, end);
        put_edges(&w, edges * part / parts, edges * (part + 1) / parts);
        put_end(out);
    }

    map_free(&w.labels);
    map_free(&w.mixes);
}
