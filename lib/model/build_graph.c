#include "model/graph_builder.h"

#include "base/sort.h"

/* Where no kernel found the device idle, so that the delay cannot be measured. */
#define USUAL_LAUNCH_DELAY INT64_C(8000)
/* A kernel that starts later than this after its launch was waiting for something else. */
#define LONGEST_MEASURED_DELAY INT64_C(200000)

/* The median of so many delays is as good as that of all. */
enum { MAX_MEASURED_DELAYS = 100000 };

/* A rank has few labels, and asks for each many times. */
HOT_INLINE uint32_t mix_of(struct graph_builder *b, const struct label *label)
{
    uint32_t hash = (label->name * 31 + label->op) * 31 + label->site;
    struct known_label *known = &b->known_labels[(hash * 0x9e3779b1U >> 16) % KNOWN_LABELS];
    if (!known->is_set || !same_label(&known->label, label))
        *known = (struct known_label){*label, palette_pure_mix(&b->job->palette, *label), true};
    return known->mix;
}

uint32_t add_node(struct graph_builder *b, const struct node *node, const struct label *label)
{
    uint32_t mix = mix_of(b, label);
    vec_push(&b->graph.nodes, *node);
    vec_last(&b->graph.nodes)->mix = mix;
    return (uint32_t)b->graph.nodes.n - 1;
}

void add_edge(struct graph_builder *b, uint32_t from, uint32_t to, enum edge_type type, int64_t lag)
{
    const struct node *before = &b->graph.nodes.v[from], *after = &b->graph.nodes.v[to];
    if (to < b->copied.n || b->stretch_of[before->step] != b->stretch_of[after->step])
        return;
    vec_push(&b->graph.edges, (struct edge){from, to, MIN(lag, after->ts - node_end(before)), (uint8_t)type});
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

static void extend_host_step(struct graph_builder *b, const struct span *work)
{
    const struct rank_step *step = step_of_work(b->rank, &b->steps, work->step, work->ts);
    if (!step || work->issue == NONE)
        return;

    struct interval *time = &b->host.steps[step - b->rank->steps.v].time;
    if (time->start == NONE || work->issue < time->start)
        time->start = work->issue;
    time->end = MAX(time->end, work->issue);
}

/* Finds each step's first and last launch, and the median delay of the kernels that found the device idle. */
static void survey_launches(struct graph_builder *b, struct rank *rank)
{
    int_vec delays = {0};
    int64_t busy_until = NONE;

    for (struct window_pass pass = {b->job, rank}; window_next(&pass);) {
        started_each (work, rank) {
            bool found_idle = work->launch != NONE && work->launch >= busy_until;
            if (found_idle && work->ts - work->launch <= LONGEST_MEASURED_DELAY &&
                delays.n < MAX_MEASURED_DELAYS)
                vec_push(&delays, work->ts - work->launch);

            busy_until = MAX(busy_until, span_end(work));
            extend_host_step(b, work);
        }
    }

    sort_ints(delays.v, delays.n);
    if (delays.n)
        b->launch_delay = delays.v[delays.n / 2];
    vec_free(&delays);
}

/* On the host, a step lasts from its span or its first launch, up to the next step or its last launch. */
static void find_host_steps(struct graph_builder *b, struct rank *rank)
{
    struct host_step *steps = b->host.steps = xcalloc(rank->steps.n, sizeof *steps);
    for (size_t i = 0; i < rank->steps.n; i++)
        steps[i].time = rank->on_host ? step_time(&rank->steps.v[i]) : (struct interval){NONE, NONE};
    if (rank->on_host)
        return;

    survey_launches(b, rank);
    vec_each (span, &rank->step_spans) {
        const uint32_t *step = map_find(&b->steps, KEY(span->step));
        if (step && steps[*step].time.start != NONE)
            steps[*step].time.start = MIN(steps[*step].time.start, span->ts);
    }

    /* A profile with no steps is one, with all that the host does before its first launch and after its last.
     */
    if (rank->steps.v[0].number == NONE && steps[0].time.start != NONE) {
        steps[0].time.start = MIN(steps[0].time.start, rank->steps.v[0].ts);
        steps[0].time.end = MAX(steps[0].time.end, MIN(step_end(rank->steps.v), rank->host_extent.end));
    }

    for (size_t i = 1; i < rank->steps.n; i++) {
        struct interval *before = &steps[i - 1].time, *time = &steps[i].time;
        steps[i - 1].ends_at_next =
            rank->steps.v[i].continues && before->start != NONE && time->start != NONE;
        if (steps[i - 1].ends_at_next)
            before->end = time->start = MAX(time->start, before->start);
    }
}

static bool has_own_steps(const struct rank *rank)
{
    return rank->steps.n && !rank->steps_given;
}

struct graph_builder *short_graph_begin(struct job *job, struct rank *rank)
{
    struct graph_builder *b = xcalloc(1, sizeof *b);
    *b = (struct graph_builder){
        .job = job,
        .rank = rank,
        .launch_delay = USUAL_LAUNCH_DELAY,
        .newest_collective = NONE,
        .host = {.now = NONE, .waited_until = NONE, .last_node = NO_ID, .last_in_queue = NO_ID}};
    if (!has_own_steps(rank))
        return b;

    b->steps = index_steps(rank);
    b->comm_taken = xcalloc(rank->comm_ops.n + 1, sizeof *b->comm_taken);
    b->stretch_of = xcalloc(rank->steps.n, sizeof *b->stretch_of);
    for (size_t i = 1; i < rank->steps.n; i++)
        b->stretch_of[i] = b->stretch_of[i - 1] + !rank->steps.v[i].continues;

    find_host_steps(b, rank);
    return b;
}

/* Copies a node of the window before into the new graph, and changes `node` to its index there. */
static void copy_node(struct graph_builder *b, uint32_t *node)
{
    if (*node == NO_ID)
        return;

    vec_push(&b->copied, *node);
    vec_push(&b->graph.nodes, b->earlier.nodes.v[*node]);
    *node = (uint32_t)b->graph.nodes.n - 1;
}

/* Keeps the work that had not ended at the cut, and the last that had. */
static void carry_stream(struct graph_builder *b, struct stream_line *stream)
{
    size_t dropped = MAX(count_ended(stream, b->rank->window.start), 1U) - 1;
    stream->awaited_by_host -= MIN(stream->awaited_by_host, dropped);
    stream->work.n -= dropped;
    memmove(stream->work.v, stream->work.v + dropped, stream->work.n * sizeof *stream->work.v);

    vec_each (work, &stream->work) {
        copy_node(b, &work->last_node);
        work->first_node = work->last_node;
        work->span = NULL;
    }
}

static void add_window(struct graph_builder *b)
{
    const struct rank *rank = b->rank;
    b->earlier = b->graph;
    b->graph = (struct rank_graph){0};
    b->copied.n = 0;

    vec_each (stream, &b->streams)
        carry_stream(b, stream);
    vec_each (node, &b->host.awaited)
        copy_node(b, node);
    copy_node(b, &b->host.last_node);
    copy_node(b, &b->host.last_in_queue);
    rank_graph_free(&b->earlier);

    /* A piece of work makes a node on its stream and a few on the host, and few slices make another. */
    size_t usual_nodes = 6 * rank->work.n + rank->slices.n / 8;
    vec_reserve(&b->graph.nodes, usual_nodes);
    vec_reserve(&b->graph.edges, usual_nodes + rank->work.n);

    add_streams(b);
    b->first_on_host = (uint32_t)b->graph.nodes.n;
    add_host(b);
}

void short_graph_add(struct graph_builder *b)
{
    if (!has_own_steps(b->rank))
        return;

    add_window(b);
    shorten_window(b);
    vec_free(&b->graph.edges);
}

static void free_streams(struct graph_builder *b)
{
    vec_each (stream, &b->streams)
        vec_free(&stream->work);
    map_free(&b->streams);

    vec_each (lane, &b->lanes) {
        vec_free(&lane->streams);
        vec_free(&lane->waits);
    }
    map_free(&b->lanes);

    vec_free(&b->recent);
    vec_free(&b->pending);
    vec_free(&b->unused_wait_calls);
    xfree(b->comm_taken);
}

struct rank_graph short_graph_finish(struct graph_builder *b)
{
    struct rank_graph graph = b->brief.graph;
    vec_each (variants, &b->brief.variants)
        vec_free(variants);
    map_free(&b->brief.variants);
    vec_free(&b->brief.groups);

    free_streams(b);
    xfree(b->host.steps);
    vec_free(&b->host.awaited);

    rank_graph_free(&b->graph);
    vec_free(&b->copied);
    map_free(&b->steps);
    xfree(b->stretch_of);
    xfree(b);
    return graph;
}

struct rank_graph build_graph(struct job *job, struct rank *rank)
{
    struct graph_builder *b = short_graph_begin(job, rank);
    if (has_own_steps(rank))
        add_window(b);

    struct rank_graph full = b->graph;
    b->graph = (struct rank_graph){0};
    short_graph_finish(b);
    return full;
}
