/* Joins the ranks' graphs where they meet. A collective ends one transfer after its last member has arrived.
 * The transfer is the shortest duration among the members, and all else inside the operation is waiting. */
#include "base/sort.h"
#include "model/job_graph.h"

/* On aligned clocks, a member may seem to end this long before another has arrived. */
#define MEETING_SLACK INT64_C(20000)

/* What the graph knows of one operation of a rank. */
struct joined_op {
    uint32_t transfer; /* its node, or NO_ID if it lies outside the steps */
    uint32_t before;   /* the transfer that had ended last when it began, or NO_ID */
    int64_t released;  /* when the rank itself let it end: at its arrival, or when it asked for it */
    bool held_open;    /* its span lasts until the host asks for it, however early the data had moved */
    const struct comm_wait *wait; /* what its sub-tasks say, or NULL */
};

struct joiner {
    struct job *job;
    const struct matching *m;
    struct job_graph g;
    struct joined_op **ops; /* by rank, then operation */
};

static bool takes_part(const struct rank *rank)
{
    return rank->steps.n && has_graph(&rank->summary);
}

static bool does_work(const struct job *job, const struct rank *rank, const struct node *node,
                      bool has_kernels)
{
    if (rank->on_host)
        return node->type == NODE_HOST;
    if (node->type != NODE_DEVICE)
        return node->type == NODE_TRANSFER;

    const struct mix *mix = &job->palette.mixes.v[node->mix];
    mix_each (portion, &job->palette, mix)
        if (job->palette.labels.v[portion->label].cost == COST_COMPUTE)
            return true;
    return !has_kernels;
}

/* A step also waits for the copies that lie in it. A whole profile that is one step waits for its host too.
 */
static bool is_awaited_by_step(const struct rank *rank, const struct node *node)
{
    const struct rank_step *step = &rank->steps.v[node->step];
    if (node_end(node) > step_end(step))
        return false;
    return node->type == NODE_DEVICE || (node->type == NODE_HOST && step->number == NONE);
}

/* The operation that a wait of the sub-tasks belongs to: the nearest of its name. */
static void attach_wait(const struct rank *rank, struct joined_op *ops, const struct comm_wait *wait)
{
    enum { REACH = 32 };
    size_t after, nearest = SIZE_MAX;
    FIRST_WHERE(after, rank->comm_ops.n, rank->comm_ops.v[after].ts > wait->ts);

    for (size_t i = after > REACH ? after - REACH : 0; i < MIN(after + REACH, rank->comm_ops.n); i++) {
        const struct comm_op *op = &rank->comm_ops.v[i];
        if (op->name == wait->op_name &&
            (nearest == SIZE_MAX ||
             llabs(op->ts - wait->ts) < llabs(rank->comm_ops.v[nearest].ts - wait->ts)))
            nearest = i;
    }
    if (nearest != SIZE_MAX)
        ops[nearest].wait = wait;
}

static void describe_ops(struct joiner *j, const struct rank *rank, uint32_t first_node)
{
    const struct rank_graph *graph = &rank->summary.graph;
    struct joined_op *ops = j->ops[rank_index(j->job, rank)];
    uint32_t latest = NO_ID, latest_ended = NO_ID;

    for (uint32_t i = first_node; i < j->g.nodes.n; i++) {
        const struct node *node = &j->g.nodes.v[i].node;
        if (node->type != NODE_TRANSFER)
            continue;
        if (latest != NO_ID && node_end(&j->g.nodes.v[latest].node) <= node->ts)
            latest_ended = latest;
        ops[node->comm] = (struct joined_op){i, latest_ended, node->ts};
        latest = i;
    }

    /* Such an edge was cut down to fit the whole operation, and is set again once the transfer is known. */
    vec_each (edge, &graph->edges) {
        const struct node *to = &j->g.nodes.v[first_node + edge->to].node;
        const struct node *from = &j->g.nodes.v[first_node + edge->from].node;
        if (to->type == NODE_TRANSFER && edge->type == EDGE_EVENT) {
            ops[to->comm].released = MAX(ops[to->comm].released, node_end(from));
            ops[to->comm].held_open = true;
        }
    }

    vec_each (wait, &rank->summary.waits)
        attach_wait(rank, ops, wait);
}

static void add_rank(struct joiner *j, struct rank *rank)
{
    size_t index = rank_index(j->job, rank);
    struct graph_rank *part = &j->g.ranks[index];
    part->first_node = part->end_node = (uint32_t)j->g.nodes.n;
    part->shift = j->m->ranks[index].job_shift;

    j->ops[index] = xcalloc(rank->comm_ops.n, sizeof **j->ops);
    for (size_t i = 0; i < rank->comm_ops.n; i++)
        j->ops[index][i].transfer = NO_ID;
    if (!takes_part(rank))
        return;

    bool has_kernels = false;
    vec_each (node, &rank->summary.graph.nodes)
        has_kernels = has_kernels || does_work(j->job, rank, node, true);

    vec_each (own, &rank->summary.graph.nodes) {
        struct node node = *own;
        node.ts += part->shift;
        node.step = (uint32_t)rank->steps.v[own->step].job_step;

        bool is_work = does_work(j->job, rank, own, has_kernels);
        uint32_t added = job_graph_add(&j->g, node, index, is_work);
        if (!is_work && is_awaited_by_step(rank, own))
            vec_push(&j->g.enders, (struct step_ender){added, node.step});
    }
    part->end_node = (uint32_t)j->g.nodes.n;
    describe_ops(j, rank, part->first_node);

    rank->summary.graph_was_joined = true;
    rank_graph_free_nodes(&rank->summary.graph);
}

/* Gives the rank's edges the job's numbers, where they are. */
static struct edge_list own_edges(struct joiner *j, const struct rank *rank)
{
    uint32_t first = j->g.ranks[rank_index(j->job, rank)].first_node;
    vec_each (edge, &rank->summary.graph.edges) {
        edge->from += first;
        edge->to += first;
        if (j->g.nodes.v[edge->to].node.type == NODE_TRANSFER)
            *edge = edge_between(&j->g, edge->from, edge->to, edge->type);
    }
    return (struct edge_list){rank->summary.graph.edges.v, rank->summary.graph.edges.n};
}

static struct joined_op *joined(const struct joiner *j, const struct matched_member *member)
{
    return &j->ops[member->rank][member->op];
}

static struct node *node_at(const struct joiner *j, uint32_t index)
{
    return &j->g.nodes.v[index].node;
}

static uint32_t arrival_of(const struct joined_op *op)
{
    return op->transfer - 1;
}

/* How long the operation's sub-tasks waited for a peer that has no graph here. */
static int64_t wait_for_absent_peer(const struct joiner *j, const struct joined_op *op, bool complete)
{
    if (!op->wait || (complete && op->wait->peer_in_group))
        return 0;

    const struct rank *peer = op->wait->peer_in_group ? NULL : job_rank(j->job, op->wait->peer);
    if (peer && takes_part(peer))
        return 0;
    return MIN(op->wait->wait, node_at(j, op->transfer)->dur);
}

/* An absent member left the collective before with the others, and arrives when it was seen to arrive. */
static uint32_t add_absentee(struct joiner *j, const struct matched_member *witness, int64_t wait)
{
    const struct joined_op *op = joined(j, witness);
    struct node node = *node_at(j, arrival_of(op));
    int64_t arrival = node.ts + wait;

    const struct rank *rank = &j->job->ranks.v[witness->rank];
    int64_t shift = j->g.ranks[witness->rank].shift;
    const struct rank_step *step = step_holding(rank, node.ts - shift);
    bool anchored =
        op->before != NO_ID && (node_at(j, op->before)->step == node.step || (step && step->continues));
    if (anchored)
        node.ts = node_end(node_at(j, op->before));
    else if (step)
        node.ts = step->ts + shift;

    node.dur = arrival - node.ts;
    node.type = NODE_ABSENT;
    node.mix = palette_pure_mix(&j->job->palette, (struct label){.cost = COST_IDLE, .role = ROLE_WAIT});
    uint32_t added = job_graph_add(&j->g, node, witness->rank, false);

    if (anchored)
        job_graph_join(&j->g, op->before, added, EDGE_ORDER);
    vec_push(&j->g.absentees, (struct absentee){added, op->wait->peer_in_group ? NONE : op->wait->peer});
    return added;
}

/* A node that ends when the last of the members has arrived. */
static uint32_t add_meeting_node(struct joiner *j, const member_list *members, uint32_t absentee)
{
    const struct matched_member *last = members->v;
    vec_each (member, members)
        if (node_at(j, arrival_of(joined(j, member)))->ts > node_at(j, arrival_of(joined(j, last)))->ts)
            last = member;

    struct node node = *node_at(j, arrival_of(joined(j, last)));
    node.type = NODE_MEETING;
    if (absentee != NO_ID)
        node.ts = MAX(node.ts, node_end(node_at(j, absentee)));
    uint32_t added = job_graph_add(&j->g, node, last->rank, false);

    vec_each (member, members)
        job_graph_join(&j->g, arrival_of(joined(j, member)), added, EDGE_MEETING);
    if (absentee != NO_ID)
        job_graph_join(&j->g, absentee, added, EDGE_MEETING);
    return added;
}

/* Whether an operation was over before `time` on another rank's clock. Clocks may disagree by milliseconds,
 * so a long operation that ends just before that time is taken to have lasted until it. */
static bool ends_well_before(const struct node *op, int64_t time)
{
    return time - node_end(op) >= MAX(op->dur / 2, MEETING_SLACK);
}

static bool any_held_open(const struct joiner *j, const member_list *members)
{
    vec_each (member, members)
        if (joined(j, member)->held_open)
            return true;
    return false;
}

/* Where spans are held open, even the shortest may be far longer than the transfer. The data had moved when
 * the first of them ended. */
static int64_t time_to_first_end(const struct joiner *j, const member_list *members, int64_t last_arrival)
{
    int64_t shortest = INT64_MAX;
    vec_each (member, members) {
        const struct node *node = node_at(j, joined(j, member)->transfer);
        if (!ends_well_before(node, last_arrival))
            shortest = MIN(shortest, node_end(node) - last_arrival);
    }
    return shortest;
}

/* A send that ends well before its receive went into a buffer. It waited for nothing, and the receive fetches
 * from there. Returns whether the two are such a pair. */
static bool join_buffered_pair(struct joiner *j, const member_list *members)
{
    if (members->n != 2 || any_held_open(j, members))
        return false;

    bool first_sends = kind_of(j->job, op_of(j->job, &members->v[0]))->operation == OPERATION_SEND;
    const struct matched_member *sender = &members->v[!first_sends], *receiver = &members->v[first_sends];
    if (kind_of(j->job, op_of(j->job, sender))->operation != OPERATION_SEND)
        return false;

    uint32_t send = joined(j, sender)->transfer, receive = joined(j, receiver)->transfer;
    struct node *node = node_at(j, receive);
    int64_t end = node_end(node), sent = node_end(node_at(j, send));
    if (!ends_well_before(node_at(j, send), end))
        return false;

    node->ts = MAX(node->ts, sent);
    node->dur = end - node->ts;
    job_graph_join(&j->g, send, receive, EDGE_MEETING);
    return true;
}

static void join_members(struct joiner *j, const member_list *members, bool complete)
{
    const struct matched_member *shortest = members->v;
    vec_each (member, members)
        if (op_of(j->job, member)->dur < op_of(j->job, shortest)->dur)
            shortest = member;

    int64_t absent_wait = wait_for_absent_peer(j, joined(j, shortest), complete);
    if (members->n < 2 && absent_wait <= 0)
        return;

    int64_t transfer = op_of(j->job, shortest)->dur - absent_wait;
    uint32_t absentee = absent_wait > 0 ? add_absentee(j, shortest, absent_wait) : NO_ID;
    uint32_t meeting = add_meeting_node(j, members, absentee);
    int64_t last_arrival = node_at(j, meeting)->ts;
    bool holds_all = holds_all_members(kind_of(j->job, op_of(j->job, shortest))->operation);
    if (any_held_open(j, members))
        transfer = MIN(transfer, time_to_first_end(j, members, last_arrival));

    vec_each (member, members) {
        const struct joined_op *op = joined(j, member);
        struct node *node = node_at(j, op->transfer);
        int64_t end = node_end(node);

        /* A send into a buffer, or the root of a broadcast, need not wait for the others. */
        if (!holds_all && ends_well_before(node, last_arrival))
            continue;

        node->dur = MAX(MIN(transfer, end - op->released), 0);
        node->ts = end - node->dur;
        job_graph_join(&j->g, meeting, op->transfer, EDGE_MEETING);
    }
}

static void join_meetings(struct joiner *j)
{
    member_list members = {0};
    vec_each (meeting, &j->m->meetings) {
        members.n = 0;
        meeting_each (member, j->m, meeting)
            if (joined(j, member)->transfer != NO_ID)
                vec_push(&members, *member);
        if (members.n && !join_buffered_pair(j, &members))
            join_members(j, &members, meeting->complete && members.n == meeting->count);
    }

    /* What could not be matched keeps its length, unless its own sub-tasks show whom it waited for. */
    for (uint32_t rank = 0; rank < j->job->ranks.n; rank++) {
        for (uint32_t op = 0; op < j->job->ranks.v[rank].comm_ops.n; op++) {
            if (j->m->ranks[rank].meeting_of[op] != NO_ID || j->ops[rank][op].transfer == NO_ID)
                continue;
            members.n = 0;
            vec_push(&members, (struct matched_member){rank, op});
            join_members(j, &members, false);
        }
    }
    vec_free(&members);
}

/* Room for all at once spares copying these large arrays as they grow. */
static void make_room(struct joiner *j)
{
    /* A meeting may have an absent member, and has an edge from and to each member. */
    size_t nodes = 2 * j->m->meetings.n, edges = 2 * (j->m->meetings.n + j->m->members.n);
    vec_each (rank, &j->job->ranks)
        nodes += rank->summary.graph.nodes.n;

    vec_reserve(&j->g.nodes, nodes);
    vec_reserve(&j->g.new_edges, edges);
}

struct job_graph join_graphs(struct job *job, const struct matching *matching)
{
    struct joiner j = {job, matching, job_graph_begin(job, matching), xcalloc(job->ranks.n, sizeof *j.ops)};
    make_room(&j);
    vec_each (rank, &job->ranks)
        add_rank(&j, rank);
    join_meetings(&j);

    VEC(struct edge_list) lists = {0};
    vec_each (rank, &job->ranks) {
        if (takes_part(rank))
            vec_push(&lists, own_edges(&j, rank));
        xfree(j.ops[rank_index(job, rank)]);
    }
    xfree(j.ops);

    job_graph_finish_with(&j.g, lists.v, lists.n);
    vec_free(&lists);
    vec_each (rank, &job->ranks)
        if (takes_part(rank))
            rank_graph_free(&rank->summary.graph);
    return j.g;
}
