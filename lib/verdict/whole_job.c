/* What slows all ranks alike, once the named ones are mended. */
#include "analysis/path.h"
#include "verdict/sentences.h"

/* The place with the most idle time of one kind on a rank. */
static struct idle_site worst_idle_site(const struct rank *rank, enum idling idling)
{
    struct idle_site worst = {.cause = IDLE_PYTHON};
    vec_each (site, &rank->summary.idle_sites) {
        bool is_start_up =
            site->cause == IDLE_START_UP || (site->cause == IDLE_COMPILE && rank->steps.n == 1);
        if (idling_of(site->cause) == idling && !is_start_up && site->time > worst.time)
            worst = *site;
    }
    return worst;
}

/* The same from the host's time on the critical path. A summary's idle sites are sums over all steps, so
 * they do not serve where some were set aside as warm-up. */
static struct idle_site worst_site_on_path(struct inquiry *q, const struct rank *rank, enum idling idling)
{
    struct mean_path path = mean_path_of(q->graph, &q->mended);
    MAP(double) times = {0};
    struct idle_site worst = {.cause = IDLE_PYTHON};

    vec_each (sum, &path.sums) {
        struct host_place place = place_of_label(&sum->label);
        if ((sum->label.cost != COST_HOST && sum->label.cost != COST_COPY) ||
            idling_of(place.cause) != idling)
            continue;

        double *time = map_at(&times, KEY(place.cause, place.site, place.op));
        *time += sum->time * (double)rank->steps.n;
        if (*time > (double)worst.time)
            worst = (struct idle_site){
                .site = place.site, .op = place.op, .cause = place.cause, .time = round_to_int(*time)};
    }

    map_free(&times);
    mean_path_free(&path);
    return worst;
}

static struct idle_site site_of_idling(struct inquiry *q, size_t place, enum idling idling)
{
    const struct rank *rank = rank_at(q, place);
    bool has_warm_up = rank->steps.n && !q->ranks[place].steps[rank->steps.v[0].slot];
    if (has_warm_up && !q->graph->coarse)
        return worst_site_on_path(q, rank, idling);
    return worst_idle_site(rank, idling);
}

/* The step that holds nearly all of a rank's idle time, if there is one among several; else NO_SLOT. */
static size_t only_idle_step(const struct inquiry *q, size_t place)
{
    const struct judged_rank *rank = &q->ranks[place];
    double all = rank->mean.of[IDLE] * (double)q->verdict->steps;

    for (size_t slot = 0; slot < q->slots && q->verdict->steps > FEWEST_REPEATS; slot++)
        if (rank->steps[slot] && rank->steps[slot]->of[IDLE] > STALL_PART_OF_IDLING * all)
            return slot;
    return NO_SLOT;
}

/* Without the ranks' own graphs, a cost comes from the steps' sums, and the path that is shown may differ. */
static bool path_lacks_idling(const struct inquiry *q, double cost)
{
    const struct verdict *v = q->verdict;
    if (!q->graph->coarse || !v->detailed_graph)
        return false;

    struct mean_path path = mean_path_of(v->detailed_graph, v->detailed_timing);
    double idle = 0, host = 0;
    vec_each (sum, &path.sums) {
        idle += sum->label.cost == COST_IDLE ? sum->time : 0;
        host += sum->label.cost == COST_HOST ? sum->time : 0;
    }

    mean_path_free(&path);
    return idle < cost / 2 && host > cost;
}

static void find_idling(struct inquiry *q)
{
    struct job_idling found = {.typical = typical_measures(q), .rank = typical_rank(q, IDLE)};
    if (found.typical.of[IDLE] <= HEALTHY_IDLE_SHARE * q->step_time)
        return;

    size_t stalled = only_idle_step(q, found.rank);
    if (stalled != NO_SLOT) {
        note_job_stall(q,
                       &(struct stall){found.rank, stalled, q->ranks[found.rank].steps[stalled]->of[IDLE]});
        return;
    }

    struct idle_parts parts = idle_parts_of(&found.typical, NULL);
    struct remedy remedies[IDLING_COUNT];
    double costs[IDLING_COUNT];

    /* Each is costed by itself, before any of them is among the remedies. */
    for (enum idling idling = 0; idling < IDLING_COUNT; idling++) {
        bool counts = idling == parts.largest || parts.of[idling] > HEALTHY_IDLE_SHARE * q->step_time;
        remedies[idling] = (struct remedy){REMOVE_IDLING, .idling = idling};
        costs[idling] = counts ? gain_of(q, &remedies[idling]) : NAN;
    }

    for (enum idling idling = 0; idling < IDLING_COUNT; idling++) {
        if (isnan(costs[idling]))
            continue;

        found.idling = idling;
        found.parts = parts;
        found.site = site_of_idling(q, found.rank, idling);
        report_job_idling(q, &found, costs[idling]);
        if (costs[idling] < smallest_cost(q))
            demote_as_hidden(vec_last(&q->verdict->findings));
        else
            add_remedy(q, remedies[idling]);

        if (idling == IDLING_UNEXPLAINED && costs[idling] >= smallest_cost(q) &&
            path_lacks_idling(q, costs[idling]))
            note_host_may_wait(q);
    }
}

/* Whether the length of an operation is known to be all transfer: its members were matched and are all here,
 * or its sub-tasks show the waiting. */
static bool is_pure_transfer(const struct inquiry *q, const struct job_node *node)
{
    const struct rank_summary *summary = &rank_at(q, node->rank)->summary;
    uint32_t meeting = q->matching->ranks[node->rank].meeting_of[node->node.comm];
    return summary->links.n || (meeting != NO_ID && q->is_seen_whole[meeting]);
}

bool can_see_waiting(const struct inquiry *q, size_t rank)
{
    const struct job_graph *g = q->graph;
    if (g->coarse)
        return (int64_t)q->verdict->ranks >= q->matching->world_size && q->verdict->ranks > 1 &&
               q->matching->stage_count < 2;

    double all = 0, unsure = 0;
    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        if (node->node.type != NODE_TRANSFER || !g->slots[node->node.step].counts)
            continue;

        all += (double)q->base.dur[i];
        if (!is_pure_transfer(q, node))
            unsure += (double)q->base.dur[i];
    }
    return unsure <= all / 2;
}

static void describe_transfers(const struct inquiry *q, struct exposure *exposure)
{
    const struct job_graph *g = q->graph;
    double all = 0, bytes = 0, time_with_bytes = 0;

    for (uint32_t i = g->ranks[exposure->rank].first_node; i < g->ranks[exposure->rank].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        if (node->node.type != NODE_TRANSFER || !g->slots[node->node.step].counts)
            continue;

        double time = (double)q->base.dur[i];
        int64_t size = kind_of(q->job, comm_of(g, node))->size;
        all += time;
        if (size > 0) {
            bytes += (double)size;
            time_with_bytes += time;
        }
    }

    vec_each (link, &rank_at(q, exposure->rank)->summary.links) {
        exposure->link_bytes += (double)link->bytes;
        exposure->link_time += (double)link->total;
    }

    exposure->may_be_waiting = !can_see_waiting(q, exposure->rank);
    exposure->bandwidth = time_with_bytes > all / 2 ? bytes / time_with_bytes : NAN;
}

static double transfer_on_path(struct inquiry *q)
{
    struct timing timing = timing_so_far(q);
    struct mean_path path = mean_path_of(q->graph, &timing);
    double time = 0;
    vec_each (sum, &path.sums)
        if (sum->label.cost == COST_COMM)
            time += sum->time;

    mean_path_free(&path);
    timing_free(&timing);
    return time;
}

static void find_exposed_transfers(struct inquiry *q)
{
    struct exposure exposure = {.rank = typical_rank(q, EXPOSED)};
    if (rank_at(q, exposure.rank)->summary.from_marks)
        return;

    exposure.transfer = fmin(transfer_on_path(q), parts_of_step(q).exposed);
    if (exposure.transfer <= HEALTHY_TRANSFER_SHARE * q->step_time)
        return;

    struct remedy remedy = {REMOVE_TRANSFERS};
    double lost = gain_of(q, &remedy);
    if (lost < smallest_cost(q))
        return;

    describe_transfers(q, &exposure);
    report_exposed_transfers(q, &exposure, lost);
    add_remedy(q, remedy);
}

/* The first stage sends each microbatch once. Where its sends and receives go in batches that say neither, it
 * has one more batch for each later stage, as the pipeline fills and drains. 0 when that cannot be told. */
static int64_t count_microbatches(const struct inquiry *q)
{
    judged_each (place, q) {
        const struct rank *rank = rank_at(q, place);
        if (q->matching->ranks[place].stage != 0)
            continue;

        int64_t sends = 0, batches = 0, step = vec_last(&rank->steps)->number;
        vec_each (op, &rank->comm_ops) {
            sends += op->step == step && kind_of(q->job, op)->operation == OPERATION_SEND;
            batches += op->step == step && kind_of(q->job, op)->operation == OPERATION_SEND_RECEIVE;
        }
        return batches ? MOST(batches + sends - (q->matching->stage_count - 1), 0) : sends;
    }
    return 0;
}

static void find_bubble(struct inquiry *q)
{
    if (q->matching->stage_count < 2 || q->graph->coarse)
        return;

    struct remedy remedy = {REMOVE_BUBBLE};
    double lost = gain_of(q, &remedy);
    if (lost <= HEALTHY_BUBBLE_SHARE * q->step_time)
        return;

    report_bubble(q, count_microbatches(q), lost);
    add_remedy(q, remedy);
}

/* Much waiting without a finding is no all-clear. */
static void check_waiting(struct inquiry *q)
{
    vec_each (f, &q->verdict->findings)
        if (!f->is_note || f->limits_verdict)
            return;

    double waiting = parts_of_step(q).waiting;
    if (waiting > MUCH_WAITING_SHARE * q->step_time)
        note_unexplained_waiting(q, waiting);
}

void find_job_causes(struct inquiry *q)
{
    find_idling(q);
    find_exposed_transfers(q);
    find_bubble(q);
    check_waiting(q);
}
