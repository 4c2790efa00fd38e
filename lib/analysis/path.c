#include "analysis/path.h"

#include "base/sort.h"

/* Goes back in time from the end of a step, and adds the pieces in that order. */
struct tracer {
    piece_list *pieces;
    const struct job_graph *g;
    size_t job_step;
    int64_t begin, now; /* the step's start, and how far back the pieces reach */
};

/* Adds a piece from `start` up to those that follow it, as far as that lies in the step. */
static void add_piece(struct tracer *t, size_t rank, int64_t start, struct path_piece piece)
{
    start = MAX(start, t->begin);
    if (start >= t->now)
        return;

    piece.job_step = t->job_step;
    piece.rank = rank;
    piece.ts = start - t->g->ranks[rank].shift;
    piece.dur = t->now - start;
    vec_push(t->pieces, piece);
    t->now = start;
}

static void add_pause(struct tracer *t, size_t rank, int64_t start, enum pause pause)
{
    add_piece(t, rank, start,
              (struct path_piece){.label = {.cost = COST_IDLE}, .node = NO_ID, .pause = pause, .peer = NONE});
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
        struct path_piece piece = {.label = *label,
                                   .node = node,
                                   .calls = portions[i].calls,
                                   .in_run = mix->count > 1 || portions[i].calls > 1,
                                   .pause = pause_of(label),
                                   .peer = NONE};
        if (piece.pause == PAUSE_ABSENT)
            piece.peer = absent_peer(g, node);

        before -= portion_share(mix, &portions[i]);
        int64_t offset = i ? round_to_int((double)dur * before) : 0;
        add_piece(t, g->nodes.v[node].rank, start + MAX(offset, 0), piece);
    }
}

/* The edge that let the node start last, or NULL. Of equals, the one that stays on its stream or thread. */
static const struct job_edge *deciding_edge(const struct job_graph *g, const struct timing *timing,
                                            const struct replay *replay, uint32_t node)
{
    const struct job_edge *deciding = NULL;
    int64_t latest = NONE;

    edges_into (edge, g, node) {
        int64_t ready = replay->start[edge->from] + timing->dur[edge->from] + lag_of(g, edge);
        if (!timing->dropped[edge - g->edges.v] &&
            (ready > latest || (ready == latest && edge->type == EDGE_ORDER))) {
            latest = ready;
            deciding = edge;
        }
    }
    return deciding;
}

/* The node in which, or before which, a step's path begins; NO_ID if it begins with nothing. */
static uint32_t first_node_of_path(const struct job_graph *g, const struct timing *timing,
                                   const struct replay *replay, size_t job_step)
{
    for (uint32_t node = replay->last_node[job_step]; node != NO_ID;) {
        const struct job_edge *edge = deciding_edge(g, timing, replay, node);
        int64_t awaited_end =
            edge ? replay->start[edge->from] + timing->dur[edge->from] : replay->start[node];
        if (awaited_end < replay->steps[job_step].start)
            return edge ? node : NO_ID;
        node = edge ? edge->from : NO_ID;
    }
    return NO_ID;
}

/* A replay in which each step's path leads into that of the next. A rank may begin a step while others still
 * end the last one, and then the job waits for that rank, not for them. */
static struct replay replay_for_paths(const struct job_graph *g, const struct timing *timing)
{
    struct replay replay = replay_job(g, timing);
    for (size_t job_step = g->matching->steps.n; job_step-- > 1;) {
        if (g->coarse || !g->matching->steps.v[job_step].continues)
            continue;

        uint32_t node = first_node_of_path(g, timing, &replay, job_step);
        if (node != NO_ID)
            replay.last_node[job_step - 1] = node;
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

static void trace_step(piece_list *pieces, const struct job_graph *g, const struct timing *timing,
                       const struct replay *replay, size_t job_step)
{
    struct tracer t = {pieces, g, job_step, replay->steps[job_step].start, replay->steps[job_step].end};
    pieces->n = 0;

    for (uint32_t node = replay->last_node[job_step]; node != NO_ID && t.now > t.begin;) {
        size_t rank = g->nodes.v[node].rank;
        int64_t start = replay->start[node], gap = timing->gap[node];
        add_node(&t, node, start, timing->dur[node]);

        const struct job_edge *edge = deciding_edge(g, timing, replay, node);
        if (!edge) { /* the rank began its step later than others did */
            add_pause(&t, rank, t.begin, PAUSE_UNEXPLAINED);
            break;
        }

        add_pause(&t, rank, start - gap, gap > ORDINARY_GAP ? PAUSE_UNEXPLAINED : PAUSE_LATENCY);
        add_pause(&t, rank, start - gap - lag_of(g, edge), PAUSE_LATENCY);
        node = edge->from;
    }

    reverse(pieces->v, pieces->n);
}

bool path_next(struct path_walk *walk)
{
    size_t count = walk->g->matching->steps.n;
    if (walk->replay.start)
        walk->job_step++;
    else
        walk->replay = replay_for_paths(walk->g, walk->timing);

    while (walk->job_step < count && !is_counted(walk->g, walk->job_step))
        walk->job_step++;
    if (walk->job_step < count) {
        trace_step(&walk->pieces, walk->g, walk->timing, &walk->replay, walk->job_step);
        return true;
    }

    vec_free(&walk->pieces);
    replay_free(&walk->replay);
    return false;
}

static double unexplained_time(const piece_list *pieces)
{
    double time = 0;
    vec_each (piece, pieces)
        if (piece->pause == PAUSE_UNEXPLAINED)
            time += (double)piece->dur;
    return time;
}

replayed_steps replay_steps(const struct job_graph *g, const struct timing *changed)
{
    struct timing unchanged = recorded_timing(g);
    struct replay recorded = recorded_times(g), predicted = replay_job(g, changed);
    struct replayed_step mean = {NONE, mean_step(g, &recorded), .predicted = mean_step(g, &predicted)};
    replayed_steps steps = {0};
    double count = 0;

    for (struct path_walk walk = {g, &unchanged}; path_next(&walk); count++) {
        struct replayed_step step = {.step = g->matching->steps.v[walk.job_step].number,
                                     .recorded = (double)replayed_length(&recorded, walk.job_step),
                                     .replayed = (double)replayed_length(&walk.replay, walk.job_step),
                                     .predicted = (double)replayed_length(&predicted, walk.job_step),
                                     .unexplained = unexplained_time(&walk.pieces)};
        mean.replayed += step.replayed;
        mean.unexplained += step.unexplained;
        if (step.step != NONE)
            vec_push(&steps, step);
    }
    mean.replayed /= MAX(count, 1);
    mean.unexplained /= MAX(count, 1);
    vec_push(&steps, mean);

    replay_free(&recorded);
    replay_free(&predicted);
    timing_free(&unchanged);
    return steps;
}

struct mean_path phase_path_of(const struct job_graph *g, const struct timing *timing,
                               const enum phase *phases, enum phase phase)
{
    struct mean_path mean = {0};
    double steps = 0;

    for (struct path_walk walk = {g, timing}; path_next(&walk);) {
        if (phases && phases[walk.job_step] != phase)
            continue;

        steps++;
        mean.length += (double)replayed_length(&walk.replay, walk.job_step);

        vec_each (piece, &walk.pieces) {
            const struct label *label = &piece->label;
            struct path_sum *sum =
                map_at(&mean.sums, KEY((int64_t)piece->rank, label->name, label->op, label->site, label->cost,
                                       label->role, piece->pause, label->work_class));
            *sum = (struct path_sum){piece->rank, *label, piece->pause, sum->time + (double)piece->dur,
                                     sum->calls + piece->calls};
        }
    }

    mean.length /= MAX(steps, 1);
    vec_each (sum, &mean.sums) {
        sum->time /= steps;
        sum->calls /= steps;
    }
    return mean;
}

struct mean_path mean_path_of(const struct job_graph *g, const struct timing *timing)
{
    return phase_path_of(g, timing, NULL, PHASE_NONE);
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
        if (by == BY_CLASS)
            part = (struct path_part){.work_class = label->work_class};
        if (by != BY_KERNEL && !part.text && !part.work_class)
            continue;

        struct path_part *sum = map_at(&parts, KEY(part.cost, part.pause, part.text, part.work_class));
        part.time = sum->time + piece->time;
        *sum = part;
    }

    sort_largest_first(parts.v, parts.n);
    intern_free(&parts.keys);
    return (path_parts){parts.v, parts.n, parts.cap};
}
