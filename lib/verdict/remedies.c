/* What mending each kind of finding changes in the replay. */
#include "base/sort.h"
#include "verdict/inquiry.h"

static double mean_computing(const struct inquiry *q, size_t rank)
{
    return q->ranks[rank].mean.of[COMPUTING];
}

struct scaling {
    const struct job_graph *graph;
    enum cost cost;
    double factor;
};

static double factor_by_cost(const void *context, size_t rank, size_t slot, uint32_t label)
{
    const struct scaling *scaling = context;
    (void)rank;
    (void)slot;
    return label_at(scaling->graph, label)->cost == scaling->cost ? scaling->factor : 1;
}

/* The work that the heavy stage has too much goes to the others, until all compute as long. */
static void level_stages(const struct inquiry *q, struct timing *timing)
{
    double *usual = xcalloc(q->cohorts.members.n, sizeof *usual), sum = 0, stages = 0;
    double_vec times = {0};
    for (size_t i = 0; i < q->cohorts.members.n; i++) {
        times.n = 0;
        vec_each (rank, &q->cohorts.members.v[i])
            if (q->ranks[*rank].judged && q->matching->ranks[*rank].stage != NONE)
                vec_push(&times, mean_computing(q, *rank));

        usual[i] = times.n ? lower_median(times.v, times.n) : 0;
        sum += usual[i];
        stages += usual[i] > 0;
    }

    for (size_t i = 0; i < q->cohorts.members.n; i++)
        vec_each (rank, &q->cohorts.members.v[i])
            if (usual[i] > 0)
                scale_rank(q->graph, timing, *rank, factor_by_cost,
                           &(struct scaling){q->graph, COST_COMPUTE, sum / stages / usual[i]});

    vec_free(&times);
    xfree(usual);
}

static void even_out_computing(const struct inquiry *q, struct timing *timing)
{
    id_vec ranks = {0};
    vec_each (members, &q->cohorts.members) {
        ranks.n = 0;
        vec_each (rank, members)
            if (!q->excluded[*rank] || q->ranks[*rank].in_slow_cohort)
                vec_push(&ranks, *rank);
        even_computing(q->graph, timing, &ranks);
    }
    vec_free(&ranks);
}

struct place_evening {
    struct inquiry *q;
    struct host_place place;
    double *usual; /* by slot */
};

static double factor_at_place(const void *context, size_t rank, size_t slot, uint32_t place)
{
    const struct place_evening *e = context;
    const struct label *label = label_at(e->q->graph, place);
    if ((label->cost != COST_HOST && label->cost != COST_COPY) ||
        !same_place(place_of_label(label), e->place))
        return 1;

    double own = time_at_place(e->q, rank, slot, e->place);
    return own > e->usual[slot] ? e->usual[slot] / own : 1;
}

/* In each step, no rank spends longer there than most do. */
static void even_out_place(struct inquiry *q, struct host_place place, struct timing *timing)
{
    struct place_evening e = {q, place, xcalloc(q->slots, sizeof *e.usual)};
    double_vec times = {0};
    for (size_t slot = 0; slot < q->slots; slot++) {
        times.n = 0;
        judged_each (rank, q)
            if (q->ranks[rank].steps[slot])
                vec_push(&times, time_at_place(q, rank, slot, place));
        e.usual[slot] = times.n ? lower_median(times.v, times.n) : INFINITY;
    }

    judged_each (rank, q)
        scale_rank(q->graph, timing, rank, factor_at_place, &e);
    vec_free(&times);
    xfree(e.usual);
}

static void hasten_absentee(const struct inquiry *q, int64_t peer, struct timing *timing)
{
    vec_each (absentee, &q->graph->absentees)
        if (absentee->peer == peer)
            timing->dur[absentee->node] = 0;
}

static double transfer_factor(const struct inquiry *q, const struct job_node *node,
                              const struct remedy *remedy)
{
    if (q->graph->coarse)
        return node->node.type == NODE_MEETING && remedy->groups.n ? remedy->groups.v[0].factor : 1;
    if (node->node.type != NODE_TRANSFER)
        return 1;

    vec_each (group, &remedy->groups)
        if (group->group_id == kind_of(q->job, comm_of(q->graph, node))->group_id)
            return group->factor;
    return 1;
}

static void shorten_transfers(const struct inquiry *q, const struct remedy *remedy, struct timing *timing)
{
    for (size_t i = 0; i < q->graph->nodes.n; i++)
        timing->dur[i] =
            round_to_int((double)timing->dur[i] * transfer_factor(q, &q->graph->nodes.v[i], remedy));
}

struct idling_removal {
    const struct job_graph *graph;
    enum idling idling;
};

static double factor_without_idling(const void *context, size_t rank, size_t slot, uint32_t place)
{
    const struct idling_removal *removal = context;
    const struct label *label = label_at(removal->graph, place);
    (void)rank;
    (void)slot;

    if (label->cost == COST_IDLE)
        return removal->idling == IDLING_UNEXPLAINED && label->role != ROLE_WAIT ? 0 : 1;
    if (label->cost == COST_COMPUTE || label->cost == COST_COMM)
        return 1;
    return idling_of(place_of_label(label).cause) == removal->idling ? 0 : 1;
}

/* Each step keeps its last wait for the device, as when it reads its loss. */
static void drop_blocking_calls(const struct job_graph *g, size_t rank, struct timing *timing)
{
    uint32_t kept_in = NO_ID;
    for (uint32_t node = g->ranks[rank].end_node; node-- > g->ranks[rank].first_node;) {
        bool blocked = false;
        edges_into (edge, g, node) {
            blocked |= edge->type == EDGE_BLOCK;
            timing->dropped[edge - g->edges.v] |=
                edge->type == EDGE_BLOCK && kept_in == g->nodes.v[node].node.step;
        }
        if (blocked)
            kept_in = g->nodes.v[node].node.step;
    }
}

static void remove_idling(const struct inquiry *q, enum idling idling, struct timing *timing)
{
    scale_job(q->graph, timing, factor_without_idling, &(struct idling_removal){q->graph, idling});

    judged_each (rank, q) {
        if (idling == IDLING_UNEXPLAINED)
            scale_gaps(q->graph, timing, rank, 0);
        if (idling == IDLING_FOR_COPIES && !q->on_host)
            drop_blocking_calls(q->graph, rank, timing);
    }
}

/* Stages that need not wait for each other run at their own pace. */
static void remove_bubble(const struct job_graph *g, struct timing *timing)
{
    vec_each (edge, &g->edges) {
        const struct job_node *to = &g->nodes.v[edge->to];
        if (edge->type == EDGE_MEETING && to->node.type == NODE_TRANSFER &&
            is_point_to_point_operation(kind_of(g->job, comm_of(g, to))->operation))
            timing->dropped[edge - g->edges.v] = true;
    }
}

void apply_remedy(struct inquiry *q, const struct remedy *remedy, struct timing *timing)
{
    switch (remedy->kind) {
    case MAKE_LIKE_PEERS:
        vec_each (rank, &remedy->ranks)
            timing_restore_rank(q->graph, timing, &q->mended, *rank);
        break;
    case LEVEL_STAGES:
        level_stages(q, timing);
        break;
    case EVEN_COMPUTING:
        even_out_computing(q, timing);
        break;
    case EVEN_HOST_PLACE:
        even_out_place(q, remedy->place, timing);
        break;
    case HASTEN_ABSENTEE:
        hasten_absentee(q, remedy->peer, timing);
        break;
    case SHORTEN_TRANSFERS:
        shorten_transfers(q, remedy, timing);
        break;
    case REMOVE_IDLING:
        remove_idling(q, remedy->idling, timing);
        break;
    case REMOVE_TRANSFERS:
        scale_job(q->graph, timing, factor_by_cost, &(struct scaling){q->graph, COST_COMM, 0});
        break;
    case REMOVE_BUBBLE:
        remove_bubble(q->graph, timing);
        break;
    }
}

/* The kinds stand in the order in which they must be applied: making a rank like its peers replaces its
 * times. */
static struct timing timing_with(struct inquiry *q, const bool *chosen)
{
    struct timing timing = timing_copy(q->graph, &q->base);
    for (enum remedy_kind kind = 0; kind <= REMOVE_BUBBLE; kind++)
        for (size_t i = 0; i < q->remedies.n; i++)
            if (chosen[i] && q->remedies.v[i].kind == kind)
                apply_remedy(q, &q->remedies.v[i], &timing);
    return timing;
}

static double step_of(const struct inquiry *q, const struct timing *timing)
{
    struct replay replay = replay_job(q->graph, timing);
    double step = mean_step(q->graph, &replay);
    replay_free(&replay);
    return step;
}

double step_with(struct inquiry *q, const bool *chosen)
{
    struct timing timing = timing_with(q, chosen);
    double step = step_of(q, &timing);
    timing_free(&timing);
    return step;
}

struct timing timing_so_far(struct inquiry *q)
{
    bool *chosen = xcalloc(q->remedies.n, sizeof *chosen);
    for (size_t i = 0; i < q->remedies.n; i++)
        chosen[i] = q->remedies.v[i].kind < HASTEN_ABSENTEE || q->remedies.v[i].kind == SHORTEN_TRANSFERS;

    struct timing timing = timing_with(q, chosen);
    xfree(chosen);
    return timing;
}

double gain_of(struct inquiry *q, const struct remedy *remedy)
{
    struct timing timing = timing_so_far(q);
    double before = step_of(q, &timing);
    apply_remedy(q, remedy, &timing);
    double after = step_of(q, &timing);

    timing_free(&timing);
    return fmax(before - after, 0);
}

void remedy_free(struct remedy *remedy)
{
    vec_free(&remedy->findings);
    vec_free(&remedy->ranks);
    vec_free(&remedy->groups);
}
