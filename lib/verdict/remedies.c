/* What fixing each kind of finding changes in the replay. */
#include "base/sort.h"
#include "read/reducer.h"
#include "verdict/inquiry.h"

/* Work is shared out within each cohort, or with `across_stages` among all ranks of the pipeline. Ranks that
 * are named for another fault keep their times. */
static void even_out_computing(const struct inquiry *q, const id_vec *named, bool across_stages,
                               struct timing *timing)
{
    bool *takes_part = xcalloc(q->job->ranks.n, sizeof *takes_part);
    bool *is_uneven = xcalloc(q->cohorts.members.n, sizeof *is_uneven);
    judged_each (rank, q)
        takes_part[rank] = !is_named(q, rank) || (q->ranks[rank].in_slow_cohort && !across_stages);
    vec_each (rank, named)
        takes_part[*rank] = is_uneven[q->cohorts.of_rank[*rank]] = true;

    id_vec ranks = {0};
    for (size_t cohort = 0; cohort < q->cohorts.members.n; cohort++) {
        vec_each (rank, &q->cohorts.members.v[cohort]) {
            bool is_meant =
                across_stages ? q->matching->ranks[*rank].stage != NONE : is_uneven[cohort] || !named->n;
            if (takes_part[*rank] && is_meant)
                vec_push(&ranks, *rank);
        }

        if (!across_stages || cohort + 1 == q->cohorts.members.n) {
            even_computing(q->graph, timing, &ranks);
            ranks.n = 0;
        }
    }

    vec_free(&ranks);
    xfree(takes_part);
    xfree(is_uneven);
}

struct location_evening {
    struct inquiry *q;
    struct location location;
    double *usual; /* by step */
};

static double factor_at_location(const void *context, size_t rank, size_t job_step, uint32_t index)
{
    const struct location_evening *e = context;
    const struct label *label = label_at(e->q->graph, index);
    if ((label->cost != COST_HOST && label->cost != COST_COPY) ||
        !same_location(location_of_label(label), e->location))
        return 1;

    double own = time_at_location(e->q, rank, job_step, e->location);
    return own > e->usual[job_step] ? e->usual[job_step] / own : 1;
}

/* In each step, no rank spends longer there than most do. */
static void even_out_location(struct inquiry *q, struct location location, struct timing *timing)
{
    struct location_evening e = {q, location, xcalloc(q->step_count, sizeof *e.usual)};
    double_vec times = {0};
    for (size_t job_step = 0; job_step < q->step_count; job_step++) {
        times.n = 0;
        judged_each (rank, q)
            if (q->ranks[rank].steps[job_step])
                vec_push(&times, time_at_location(q, rank, job_step, location));
        e.usual[job_step] = times.n ? lower_median(times.v, times.n) : INFINITY;
    }

    judged_each (rank, q)
        scale_rank(q->graph, timing, rank, factor_at_location, &e);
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

static double factor_without_idling(const void *context, size_t rank, size_t job_step, uint32_t index)
{
    const struct idling_removal *removal = context;
    const struct label *label = label_at(removal->graph, index);
    (void)rank;
    (void)job_step;

    if (label->cost == COST_IDLE)
        return removal->idling == IDLING_UNEXPLAINED && label->role != ROLE_WAIT ? 0 : 1;
    if (label->cost == COST_COMPUTE || label->cost == COST_COMM)
        return 1;
    return idling_of(location_of_label(label).cause) == removal->idling ? 0 : 1;
}

/* A copy that was meant not to block, or a call that frees memory, waits though the program did not ask it
 * to. */
static bool is_unasked_wait(const struct job_graph *g, uint32_t node)
{
    enum role role = first_label_of(g, node)->role;
    return role == ROLE_TRANSFER || role == ROLE_ALLOCATION;
}

/* Each step keeps the last wait for the device that it asks for, as when it reads its loss. */
static void drop_blocking_calls(const struct job_graph *g, size_t rank, struct timing *timing)
{
    uint32_t kept_in = NO_ID;
    for (uint32_t node = g->ranks[rank].end_node; node-- > g->ranks[rank].first_node;) {
        bool goes = kept_in == g->nodes.v[node].node.step || is_unasked_wait(g, node);
        edges_into (edge, g, node) {
            if (edge->type == EDGE_BLOCK && goes)
                timing->dropped[edge - g->edges.v] = true;
            else if (edge->type == EDGE_BLOCK)
                kept_in = g->nodes.v[node].node.step;
        }
    }
}

static void remove_idling(const struct inquiry *q, enum idling idling, struct timing *timing)
{
    scale_job(q->graph, timing, factor_without_idling, &(struct idling_removal){q->graph, idling});

    judged_each (rank, q) {
        if (idling == IDLING_UNEXPLAINED)
            scale_gaps(q->graph, timing, rank, 0);
        if (idling == IDLING_FOR_COPIES && !rank_at(q, rank)->on_host)
            drop_blocking_calls(q->graph, rank, timing);
    }
}

/* A remedy, for the functions that give the factor of a label. */
struct removal {
    const struct job_graph *graph;
    const struct remedy *remedy;
    bool *starts_transfers; /* by name: it is an operator that does */
    double kept_transfer;   /* the share of all transfer time that stays */
};

static double factor_without_locations(const void *context, size_t rank, size_t job_step, uint32_t index)
{
    const struct removal *removal = context;
    const struct label *label = label_at(removal->graph, index);
    (void)rank;
    (void)job_step;

    /* Plain Python is fixed at its line. Collecting, compiling or allocating is fixed wherever it strikes. */
    struct location own = location_of_label(label);
    vec_each (location, &removal->remedy->locations) {
        bool is_same_cause = own.cause == location->cause && own.cause != IDLE_PYTHON;
        if (label->cost == COST_HOST && label->role != ROLE_WAIT &&
            (is_same_cause || same_location(own, *location)))
            return 0;
    }
    return 1;
}

static bool is_on_line(const struct label *label, const struct comm_line *line)
{
    return line->calls == 0 || (label->site == line->site && label->op == line->op);
}

static double factor_without_calls(const void *context, size_t rank, size_t job_step, uint32_t index)
{
    const struct removal *removal = context;
    const struct remedy *remedy = removal->remedy;
    const struct label *label = label_at(removal->graph, index);
    (void)job_step;

    if (label->cost == COST_COMM)
        return removal->graph->coarse ? 0 : 1;
    /* On a CPU, the host stalls while the threads that communicate have its core. */
    if (label->cost == COST_HOST && label->role == ROLE_WAIT && removal->graph->job->ranks.v[rank].on_host)
        return removal->kept_transfer;

    bool is_call =
        removal->starts_transfers[label->op] && label->role != ROLE_WAIT && is_on_line(label, &remedy->line);
    bool is_packing = remedy->drops_packing && packs_for_collective(job_text(removal->graph->job, label->op));
    if (!is_packing && !(is_call && (label->cost == COST_HOST || label->name == label->op)))
        return 1;
    return remedy->kept_calls / fmax(remedy->line.calls, 1);
}

static double all_transfer(const struct job_graph *g, const struct timing *timing)
{
    double time = 0;
    for (size_t node = 0; node < g->nodes.n; node++)
        if (g->nodes.v[node].node.type == NODE_TRANSFER)
            time += (double)timing->dur[node];
    return time;
}

/* A call that is gone moves nothing, keeps no rank waiting for another, and takes none of the host's time. */
static void remove_transfers(const struct inquiry *q, const struct remedy *remedy, struct timing *timing)
{
    const struct job_graph *g = q->graph;
    struct removal removal = {g, remedy, xcalloc(q->job->names.items.n + 1, sizeof(bool))};
    MAP(double) later_calls = {0}; /* by rank and step */
    double before = all_transfer(g, timing);

    for (uint32_t node = (uint32_t)g->nodes.n; node--;) {
        const struct job_node *transfer = &g->nodes.v[node];
        const struct label *label = first_label_of(g, node);
        if (transfer->node.type != NODE_TRANSFER || !is_on_line(label, &remedy->line))
            continue;

        enum operation operation = kind_of(q->job, comm_of(g, transfer))->operation;
        removal.starts_transfers[label->op] = label->op != 0;
        if (++*map_at(&later_calls, KEY(transfer->rank, transfer->node.step)) <= remedy->kept_calls)
            continue;

        /* A stage still needs what the one before it sends. */
        timing->dur[node] = 0;
        edges_into (edge, g, node)
            if (edge->type == EDGE_MEETING && !is_point_to_point_operation(operation))
                timing->dropped[edge - g->edges.v] = true;
    }
    removal.kept_transfer = before > 0 ? all_transfer(g, timing) / before : 1;
    scale_job(g, timing, factor_without_calls, &removal);

    map_free(&later_calls);
    xfree(removal.starts_transfers);
}

/* Stages that need not wait for each other run at their own pace. */
static void remove_bubble(const struct job_graph *g, struct timing *timing)
{
    for (uint32_t node = 0; node < g->nodes.n; node++) {
        const struct job_node *to = &g->nodes.v[node];
        if (to->node.type != NODE_TRANSFER)
            continue;

        edges_into (edge, g, node)
            if (edge->type == EDGE_MEETING &&
                is_point_to_point_operation(kind_of(g->job, comm_of(g, to))->operation))
                timing->dropped[edge - g->edges.v] = true;
    }
}

void restore_fixed_rank(const struct inquiry *q, struct timing *timing, size_t rank)
{
    if (q->ranks[rank].fixed.dur)
        timing_set_rank(q->graph, timing, &q->ranks[rank].fixed, rank);
    else
        timing_restore_rank(q->graph, timing, &q->base, rank);
}

void apply_remedy(struct inquiry *q, const struct remedy *remedy, struct timing *timing)
{
    switch (remedy->kind) {
    case MAKE_LIKE_PEERS:
        vec_each (rank, &remedy->ranks)
            restore_fixed_rank(q, timing, *rank);
        break;
    case LEVEL_STAGES:
    case EVEN_COMPUTING:
        even_out_computing(q, &remedy->ranks, remedy->kind == LEVEL_STAGES, timing);
        break;
    case EVEN_LOCATIONS:
        vec_each (location, &remedy->locations)
            even_out_location(q, *location, timing);
        break;
    case LAUNCH_GRAPHS:
        launch_graphs(q, &remedy->models, timing);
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
    case REMOVE_LOCATIONS:
        scale_job(q->graph, timing, factor_without_locations, &(struct removal){q->graph, remedy});
        break;
    case REMOVE_TRANSFERS:
        remove_transfers(q, remedy, timing);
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

double step_with(struct inquiry *q, const bool *chosen)
{
    struct timing timing = timing_with(q, chosen);
    double step = replayed_mean_step(q->graph, &timing);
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

struct timing timing_after_fixes(struct inquiry *q)
{
    bool *chosen = xcalloc(q->remedies.n, sizeof *chosen);
    for (size_t i = 0; i < q->remedies.n; i++)
        chosen[i] = q->verdict->findings.v[q->remedies.v[i].findings.v[0]].fix != NONE;

    struct timing timing = timing_with(q, chosen);
    xfree(chosen);
    return timing;
}

double gain_of(struct inquiry *q, const struct remedy *remedy)
{
    struct timing timing = timing_so_far(q);
    double before = replayed_mean_step(q->graph, &timing);
    apply_remedy(q, remedy, &timing);
    double after = replayed_mean_step(q->graph, &timing);

    timing_free(&timing);
    return fmax(before - after, 0);
}

void remedy_free(struct remedy *remedy)
{
    vec_free(&remedy->findings);
    vec_free(&remedy->ranks);
    vec_free(&remedy->models);
    vec_free(&remedy->groups);
    vec_free(&remedy->locations);
}
