/* A rank's exposed communication: how much of it is transfer, and whom it waits for in the rest. */
#include <math.h>

#include "analysis/account.h"
#include "base/sort.h"

/* The other peers share one row, which keeps the table linear in the ranks. */
enum { MAX_NAMED_PEERS = 8 };

typedef VEC(struct interval) interval_list;

SORT_DEFINE(sort_intervals, struct interval, a->start < b->start)
SORT_DEFINE(sort_longest_first, struct rank_wait, a->wait > b->wait)

/* Frees `times`. */
static cover union_of(interval_list *times)
{
    cover all = {0};
    sort_intervals(times->v, times->n);
    vec_each (time, times)
        cover_add(&all, time->start, time->end);
    vec_free(times);
    return all;
}

struct rank_covers rank_covers_of(const struct job_graph *g, size_t rank)
{
    interval_list working = {0}, transferring = {0}, communicating = {0};

    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        struct interval time = {node->node.ts, node_end(&node->node)};

        if (node->node.type == NODE_TRANSFER) {
            vec_push(&transferring, time);
            vec_push(&communicating, (struct interval){node[-1].node.ts, time.end});
        } else if (node->is_work) {
            vec_push(&working, time);
        }
    }

    struct rank_covers covers = {union_of(&working), union_of(&transferring)};
    cover all = union_of(&communicating);
    covers.communicating = cover_minus(&all, &covers.working);
    vec_free(&all);
    return covers;
}

void rank_covers_free(struct rank_covers *covers)
{
    vec_free(&covers->working);
    vec_free(&covers->transferring);
    vec_free(&covers->communicating);
}

bool is_counted_transfer(const struct job_graph *g, uint32_t node)
{
    return g->nodes.v[node].node.type == NODE_TRANSFER && is_counted(g, g->nodes.v[node].node.step);
}

bool shows_its_waiting(const struct account *a, const struct job_node *transfer)
{
    if (a->job->ranks.v[transfer->rank].summary.links.n)
        return true;

    const struct matching *m = &a->matching;
    uint32_t index = m->ranks[transfer->rank].meeting_of[transfer->node.comm];
    if (index == NO_ID || !m->meetings.v[index].complete)
        return false;
    if (a->counted_ranks == a->job->ranks.n)
        return true;

    meeting_each (member, m, &m->meetings.v[index])
        if (!a->ranks[member->rank].counted_steps)
            return false;
    return true;
}

/* Whether the profiles tell the waiting from the transfer in most of a rank's communication. */
static bool can_see_waiting(const struct account *a, size_t rank)
{
    const struct job_graph *g = a->graph;
    if (g->coarse)
        return false;

    int64_t seen = 0, unseen = 0;
    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        if (!is_counted_transfer(g, i))
            continue;
        if (shows_its_waiting(a, &g->nodes.v[i]))
            seen += a->timing->dur[i];
        else
            unseen += a->timing->dur[i];
    }
    return seen >= unseen;
}

/* The node through which a transfer waited for other ranks, or NO_ID. */
static uint32_t awaited_by(const struct job_graph *g, uint32_t transfer)
{
    edges_into (edge, g, transfer)
        if (edge->type == EDGE_MEETING)
            return edge->from;
    return NO_ID;
}

/* Who came last to a meeting. An absent member's node stands right before the meeting's. */
static int64_t last_peer(const struct job_graph *g, uint32_t meeting)
{
    const struct job_node *node = &g->nodes.v[meeting];
    if (node->node.type == NODE_MEETING && node[-1].node.type == NODE_ABSENT)
        return absent_peer(g, meeting - 1);
    return g->job->ranks.v[node->rank].rank;
}

/* One operation's wait for a peer. */
struct peer_wait {
    struct interval time;
    int64_t peer;
    int64_t done; /* when the operation ended */
};

typedef VEC(struct peer_wait) peer_wait_list;

SORT_DEFINE(sort_by_start, struct peer_wait, a->time.start < b->time.start)

int64_t start_of_wait(const struct job_graph *g, uint32_t transfer)
{
    int64_t start = g->nodes.v[transfer - 1].node.ts;
    edges_into (edge, g, transfer)
        if (edge->type == EDGE_EVENT)
            start = MAX(start, node_end(&g->nodes.v[edge->from].node));
    return start;
}

/* The caller frees the list. */
static peer_wait_list list_waits(const struct job_graph *g, size_t rank)
{
    peer_wait_list waits = {0};
    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        uint32_t awaited = is_counted_transfer(g, i) ? awaited_by(g, i) : NO_ID;
        if (awaited == NO_ID)
            continue;

        struct peer_wait wait = {{start_of_wait(g, i), g->nodes.v[i].node.ts},
                                 last_peer(g, awaited),
                                 node_end(&g->nodes.v[i].node)};
        if (wait.time.end > wait.time.start && wait.peer != g->job->ranks.v[rank].rank)
            vec_push(&waits, wait);
    }
    return waits;
}

static void keep_longest_waits(struct rank_account *own, struct rank_wait *waits, size_t count)
{
    struct rank_wait others = {.peer = NONE};
    sort_longest_first(waits, count);

    for (struct rank_wait *wait = waits; wait < waits + count; wait++) {
        if (own->waits.n < MAX_NAMED_PEERS || wait->peer == NONE) {
            vec_push(&own->waits, *wait);
        } else {
            others.others++;
            others.wait += wait->wait;
            others.exposed += wait->exposed;
        }
    }
    if (others.others)
        vec_push(&own->waits, others);
}

/* The part of a wait after which the rank does not compute until the operation has ended. */
static struct interval blocking_part(const struct peer_wait *wait, const cover *working)
{
    struct interval part = wait->time;
    size_t later;
    FIRST_WHERE(later, working->n, working->v[later].start >= wait->done);
    if (later)
        part.start = MIN(MAX(part.start, working->v[later - 1].end), part.end);
    return part;
}

typedef MAP(struct rank_wait) wait_sums;

/* Gives each moment of `open` to the first of the waits that holds it, and takes those moments out of it. */
static void claim_exposed(wait_sums *sums, peer_wait_list *waits, cover *open, double steps)
{
    cover claimed = {0};
    int64_t counted_until = NONE;
    sort_by_start(waits->v, waits->n);

    vec_each (wait, waits) {
        struct interval fresh = {MAX(wait->time.start, counted_until), wait->time.end};
        if (fresh.end <= fresh.start)
            continue;

        map_at(sums, KEY(wait->peer))->exposed += (double)cover_within(open, fresh) / steps;
        cover_add(&claimed, fresh.start, fresh.end);
        counted_until = fresh.end;
    }

    cover rest = cover_minus(open, &claimed);
    vec_free(open);
    vec_free(&claimed);
    *open = rest;
}

/* A pipeline's stage may have a send to one neighbour open while it waits for the other. So the operations
 * that end before the rank computes again have the first claim on its waiting. */
static void sum_waits(struct rank_account *own, const struct job_graph *g, size_t rank)
{
    struct rank_covers covers = rank_covers_of(g, rank);
    cover only_waiting = cover_minus(&covers.communicating, &covers.transferring);
    peer_wait_list waits = list_waits(g, rank), blocking = {0};
    wait_sums sums = {0};
    double steps = (double)own->counted_steps;

    vec_each (wait, &waits) {
        struct rank_wait *sum = map_at(&sums, KEY(wait->peer));
        sum->peer = wait->peer;
        sum->wait += (double)(wait->time.end - wait->time.start) / steps;
        vec_push(&blocking, (struct peer_wait){blocking_part(wait, &covers.working), wait->peer});
    }

    claim_exposed(&sums, &blocking, &only_waiting, steps);
    claim_exposed(&sums, &waits, &only_waiting, steps);
    keep_longest_waits(own, sums.v, sums.n);

    map_free(&sums);
    vec_free(&waits);
    vec_free(&blocking);
    vec_free(&only_waiting);
    rank_covers_free(&covers);
}

void split_exposed_time(struct account *a, size_t rank)
{
    struct rank_account *own = &a->ranks[rank];
    if (a->path_graph)
        sum_waits(own, a->path_graph, rank);

    double waiting = 0;
    vec_each (wait, &own->waits)
        waiting += wait->exposed;

    /* Some of it may be start-up, or lie before the job's first step. */
    if (waiting > own->mean.exposed) {
        vec_each (wait, &own->waits)
            wait->exposed *= own->mean.exposed / waiting;
        waiting = own->mean.exposed;
    }

    if (can_see_waiting(a, rank)) {
        own->mean.waiting = waiting;
        own->mean.transfer = own->mean.exposed - waiting;
    }
}
