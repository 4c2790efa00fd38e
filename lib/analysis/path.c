#include "analysis/path.h"

#include "base/sort.h"

/* Goes back in time from the end of a step, and adds the pieces in that order. */
struct tracer {
    piece_list *pieces;
    const struct job_graph *g;
    size_t slot;
    int64_t begin, now; /* the step's start, and how far back the pieces reach */
};

/* Adds a piece from `start` up to those that follow it, as far as that lies in the step. */
static void add_piece(struct tracer *t, size_t rank, int64_t start, struct path_piece piece)
{
    start = MOST(start, t->begin);
    if (start >= t->now)
        return;

    piece.slot = t->slot;
    piece.rank = rank;
    piece.ts = start - t->g->ranks[rank].shift;
    piece.dur = t->now - start;
    vec_push(t->pieces, piece);
    t->now = start;
}

static void add_pause(struct tracer *t, size_t rank, int64_t start, enum pause pause)
{
    add_piece(t, rank, start,
              (struct path_piece){.label = {.cost = COST_IDLE}, .pause = pause, .peer = NONE});
}

static enum pause pause_of(const struct label *label)
{
    if (label->cost != COST_IDLE)
        return PAUSE_NONE;
    if (label->role == ROLE_WAIT)
        return PAUSE_ABSENT;
    return label->role == ROLE_UNKNOWN ? PAUSE_UNEXPLAINED : PAUSE_LATENCY;
}

static void add_node(struct tracer *t, uint32_t node, int64_t start, int64_t dur)
{
    const struct job_graph *g = t->g;
    const struct mix *mix = mix_of(g, node);
    const struct portion *portions = g->job->palette.portions.v + mix->first;
    double before = 1; /* the share of the node that lies before the portion */

    for (size_t i = mix->count; i--;) {
        const struct label *label = label_at(g, portions[i].label);
        struct path_piece piece = {
            .label = *label, .calls = portions[i].calls, .pause = pause_of(label), .peer = NONE};
        if (piece.pause == PAUSE_ABSENT)
            piece.peer = absent_peer(g, node);

        before -= portion_share(mix, &portions[i]);
        int64_t offset = i ? round_to_int((double)dur * before) : 0;
        add_piece(t, g->nodes.v[node].rank, start + MOST(offset, 0), piece);
    }
}

/* The edge that let the node start last, or NULL. Of equals, the one that stays on its stream or thread. */
static const struct edge *deciding_edge(const struct job_graph *g, const struct timing *timing,
                                        const struct replay *replay, uint32_t node)
{
    const struct edge *deciding = NULL;
    int64_t latest = NONE;

    edges_into (edge, g, node) {
        int64_t ready = replay->start[edge->from] + timing->dur[edge->from] + edge->lag;
        if (!timing->dropped[edge - g->edges.v] &&
            (ready > latest || (ready == latest && edge->type == EDGE_ORDER))) {
            latest = ready;
            deciding = edge;
        }
    }
    return deciding;
}

/* The node in which, or before which, a slot's path begins; NO_ID if it begins with nothing. */
static uint32_t first_node_of_path(const struct job_graph *g, const struct timing *timing,
                                   const struct replay *replay, size_t slot)
{
    for (uint32_t node = replay->last_node[slot]; node != NO_ID;) {
        const struct edge *edge = deciding_edge(g, timing, replay, node);
        int64_t awaited_end =
            edge ? replay->start[edge->from] + timing->dur[edge->from] : replay->start[node];
        if (awaited_end < replay->steps[slot].start)
            return edge ? node : NO_ID;
        node = edge ? edge->from : NO_ID;
    }
    return NO_ID;
}

struct replay replay_for_paths(const struct job_graph *g, const struct timing *timing)
{
    struct replay replay = replay_job(g, timing);
    for (size_t slot = g->matching->slots.n; slot-- > 1;) {
        uint32_t node = g->slots[slot].continues ? first_node_of_path(g, timing, &replay, slot) : NO_ID;
        if (node != NO_ID)
            replay.last_node[slot - 1] = node;
    }
    return replay;
}

static void reverse(struct path_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        struct path_piece swapped = pieces[i];
        pieces[i] = pieces[count - 1 - i];
        pieces[count - 1 - i] = swapped;
    }
}

void add_critical_path(piece_list *pieces, const struct job_graph *g, const struct timing *timing,
                       const struct replay *replay, size_t slot)
{
    struct tracer t = {pieces, g, slot, replay->steps[slot].start, replay->steps[slot].end};
    size_t first = pieces->n;

    for (uint32_t node = replay->last_node[slot]; node != NO_ID && t.now > t.begin;) {
        size_t rank = g->nodes.v[node].rank;
        int64_t start = replay->start[node], gap = timing->gap[node];
        add_node(&t, node, start, timing->dur[node]);

        const struct edge *edge = deciding_edge(g, timing, replay, node);
        if (!edge) { /* the rank began its step later than others did */
            add_pause(&t, rank, t.begin, PAUSE_UNEXPLAINED);
            break;
        }

        add_pause(&t, rank, start - gap, gap > ORDINARY_GAP ? PAUSE_UNEXPLAINED : PAUSE_LATENCY);
        add_pause(&t, rank, start - gap - edge->lag, PAUSE_LATENCY);
        node = edge->from;
    }

    if (pieces->n > first)
        reverse(pieces->v + first, pieces->n - first);
}

static double unexplained_time(const struct job_graph *g, const struct timing *timing,
                               const struct replay *replay, size_t slot)
{
    piece_list pieces = {0};
    add_critical_path(&pieces, g, timing, replay, slot);

    double time = 0;
    vec_each (piece, &pieces)
        if (piece->pause == PAUSE_UNEXPLAINED)
            time += (double)piece->dur;
    vec_free(&pieces);
    return time;
}

replayed_steps replay_steps(const struct job_graph *g, const struct timing *changed)
{
    struct timing unchanged = recorded_timing(g);
    struct replay recorded = recorded_times(g), replayed = replay_for_paths(g, &unchanged),
                  predicted = replay_job(g, changed);
    struct replayed_step mean = {NONE, mean_step(g, &recorded), mean_step(g, &replayed),
                                 mean_step(g, &predicted)};
    replayed_steps steps = {0};
    size_t count = 0;

    for (size_t slot = 0; slot < g->matching->slots.n; slot++) {
        if (!g->slots[slot].counts)
            continue;

        struct replayed_step step = {
            g->matching->slots.v[slot].number, (double)replayed_length(&recorded, slot),
            (double)replayed_length(&replayed, slot), (double)replayed_length(&predicted, slot),
            unexplained_time(g, &unchanged, &replayed, slot)};
        mean.unexplained += step.unexplained;
        count++;
        if (step.step != NONE)
            vec_push(&steps, step);
    }
    mean.unexplained /= (double)MOST(count, 1U);
    vec_push(&steps, mean);

    replay_free(&recorded);
    replay_free(&replayed);
    replay_free(&predicted);
    timing_free(&unchanged);
    return steps;
}

struct mean_path mean_path_of(const struct job_graph *g, const struct timing *timing)
{
    struct replay replay = replay_for_paths(g, timing);
    struct mean_path mean = {.length = mean_step(g, &replay)};
    piece_list pieces = {0};
    double steps = 0;

    for (size_t slot = 0; slot < g->matching->slots.n; slot++) {
        if (!g->slots[slot].counts)
            continue;
        steps++;
        pieces.n = 0;
        add_critical_path(&pieces, g, timing, &replay, slot);

        vec_each (piece, &pieces) {
            const struct label *label = &piece->label;
            struct path_sum *sum =
                map_at(&mean.sums, KEY((int64_t)piece->rank, label->name, label->op, label->site, label->cost,
                                       label->role, piece->pause));
            *sum = (struct path_sum){piece->rank, *label, piece->pause, sum->time + (double)piece->dur,
                                     sum->calls + piece->calls};
        }
    }

    vec_each (sum, &mean.sums) {
        sum->time /= steps;
        sum->calls /= steps;
    }
    vec_free(&pieces);
    replay_free(&replay);
    return mean;
}

void mean_path_free(struct mean_path *mean)
{
    map_free(&mean->sums);
}

SORT_DEFINE(sort_largest_first, struct path_part, a->time > b->time)

path_parts largest_parts(const struct mean_path *mean, enum path_grouping by)
{
    MAP(struct path_part) parts = {0};

    vec_each (piece, &mean->sums) {
        const struct label *label = &piece->label;
        struct path_part part = {.text = by == BY_OPERATOR ? label->op : label->site};
        if (by == BY_KERNEL)
            part = (struct path_part){label->cost, piece->pause, label->cost == COST_HOST ? 0 : label->name};
        else if (!part.text)
            continue;

        struct path_part *sum = map_at(&parts, KEY(part.cost, part.pause, part.text));
        part.time = sum->time + piece->time;
        *sum = part;
    }

    sort_largest_first(parts.v, parts.n);
    intern_free(&parts.keys);
    return (path_parts){parts.v, parts.n, parts.cap};
}
