/* Communication that slows all ranks alike, once the named ones are fixed. */
#include "analysis/path.h"
#include "base/sort.h"
#include "verdict/sentences.h"

typedef MAP(struct comm_line) comm_lines;

SORT_DEFINE(sort_longest_first, struct comm_line, a->transfer > b->transfer)

/* The longest first. The caller frees the map. */
static comm_lines lines_of(const struct inquiry *q, size_t rank)
{
    const struct job_graph *g = q->graph;
    double steps = (double)q->account->ranks[rank].counted_steps;
    comm_lines lines = {0};

    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        if (node->node.type != NODE_TRANSFER || !is_counted(g, node->node.step))
            continue;

        const struct label *label = first_label_of(g, i);
        const struct comm_kind *kind = kind_of(q->job, comm_of(g, node));
        struct comm_line *line = map_at(&lines, KEY(label->site, label->op));
        *line = (struct comm_line){label->site,
                                   label->op,
                                   kind->operation,
                                   .calls = line->calls + 1 / steps,
                                   .bytes = line->bytes + (kind->size > 0 ? (double)kind->size / steps : NAN),
                                   .transfer = line->transfer + (double)q->base.dur[i] / steps};
    }

    sort_longest_first(lines.v, lines.n);
    return lines;
}

/* With only sums, the least that any rank communicates is taken for the transfer. That needs all ranks. */
static bool can_see_waiting(const struct inquiry *q, size_t rank)
{
    if (!q->graph->coarse)
        return !isnan(q->account->ranks[rank].mean.waiting);

    int64_t ranks = (int64_t)q->account->counted_ranks;
    return ranks >= q->matching->world_size && ranks > 1 && q->matching->stage_count < 2;
}

static void describe_transfers(const struct inquiry *q, struct exposure *exposure)
{
    const struct job_graph *g = q->graph;
    double all = 0, bytes = 0, time_with_bytes = 0;

    for (uint32_t i = g->ranks[exposure->rank].first_node; i < g->ranks[exposure->rank].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        if (node->node.type != NODE_TRANSFER || !is_counted(g, node->node.step))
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

static bool are_many_and_small(double calls, double bytes)
{
    return calls >= MANY_CALLS && bytes / calls < MAX_BYTES_OF_SMALL_CALL;
}

static enum exposure_reason reason_of(const struct inquiry *q, const struct exposure *exposure)
{
    const struct comm_group *row = &exposure->row;
    if (are_many_and_small(round(row->calls), row->bytes))
        return SMALL_CALLS;
    if (row->calls == 0 || row->bytes / row->calls < MIN_BYTES_OF_LARGE_CALL)
        return LARGE_TRANSFER;

    if (row->bus_bandwidth * SLOWER_CALLS < exposure->group_bandwidth)
        return SLOWER_THAN_GROUP;
    if (row->bus_bandwidth < MIN_DEVICE_BUS_BANDWIDTH && !rank_at(q, exposure->rank)->on_host)
        return SLOW_LINKS;
    return LARGE_TRANSFER;
}

/* Waiting that can be seen has its own findings. */
static double cost_of_row(const struct comm_group *row)
{
    return isnan(row->exposed_transfer) ? row->exposed : row->exposed_transfer;
}

static void find_costliest_row(const struct inquiry *q, struct exposure *exposure)
{
    comm_group_list rows = comm_groups_of(q->account);
    struct comm_group *costliest = &exposure->row;
    vec_each (row, &rows)
        if (cost_of_row(row) > cost_of_row(costliest))
            *costliest = *row;

    /* A send uses one link, and a collective all of them. */
    vec_each (row, &rows)
        if (row->kind.group_id == costliest->kind.group_id && holds_all_members(row->kind.operation) &&
            holds_all_members(costliest->kind.operation))
            exposure->group_bandwidth = fmax(exposure->group_bandwidth, row->bus_bandwidth);

    exposure->reason = reason_of(q, exposure);
    vec_free(&rows);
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

static void find_exposed_transfers(struct inquiry *q, size_t rank)
{
    struct exposure exposure = {.rank = rank, .row.bus_bandwidth = NAN};
    exposure.transfer = fmin(transfer_on_path(q), parts_of_step(q).exposed);
    if (exposure.transfer <= HEALTHY_TRANSFER_SHARE * q->step_time)
        return;

    struct remedy remedy = {REMOVE_TRANSFERS};
    double lost = gain_of(q, &remedy);
    if (lost < smallest_cost(q))
        return;

    describe_transfers(q, &exposure);
    find_costliest_row(q, &exposure);
    report_exposed_transfers(q, &exposure, lost);
    if (exposure.may_be_waiting)
        promise_nothing(q);
    else
        add_remedy(q, remedy);
}

/* How many of the line's calls a step would need, and why the others are needless. */
static struct repetition repetition_of(const struct inquiry *q, size_t rank, const struct comm_line *line)
{
    double calls = round(line->calls), syncs = round(q->ranks[rank].mean.of[GRADIENT_SYNCS]);
    struct repetition found = {rank, *line, .needed_calls = calls};

    if (line->operation == OPERATION_ALL_REDUCE && syncs > 1 && fmod(calls, syncs) == 0) {
        found.needed_calls = calls / syncs;
        found.backward_passes = syncs;
    } else if (are_many_and_small(calls, line->bytes) && (line->site || line->op) &&
               !is_point_to_point_operation(line->operation)) {
        found.needed_calls = 1;
    }
    return found;
}

/* Returns whether it found any. */
static bool find_repeated_transfers(struct inquiry *q, size_t rank, const comm_lines *lines)
{
    size_t findings = q->verdict->findings.n;
    vec_each (line, lines) {
        struct repetition found = repetition_of(q, rank, line);
        if (found.needed_calls >= round(line->calls) || line->transfer < smallest_cost(q))
            continue;

        struct remedy remedy = {REMOVE_TRANSFERS, .line = *line, .kept_calls = found.needed_calls,
                                .drops_packing = found.backward_passes > 0};
        double lost = gain_of(q, &remedy);
        if (lost >= REPEATED_TRANSFER_SHARE * q->step_time) {
            report_repeated_transfers(q, &found, lost);
            add_remedy(q, remedy);
        }
    }
    return q->verdict->findings.n > findings;
}

/* The first stage sends each microbatch once. Where its sends and receives go in batches that say neither, it
 * has one more batch for each later stage, as the pipeline fills and drains. 0 when that cannot be told. */
static int64_t count_microbatches(const struct inquiry *q)
{
    judged_each (index, q) {
        const struct rank *rank = rank_at(q, index);
        if (q->matching->ranks[index].stage != 0)
            continue;

        int64_t sends = 0, batches = 0, step = vec_last(&rank->steps)->number;
        vec_each (op, &rank->comm_ops) {
            sends += op->step == step && kind_of(q->job, op)->operation == OPERATION_SEND;
            batches += op->step == step && kind_of(q->job, op)->operation == OPERATION_SEND_RECEIVE;
        }
        return batches ? MAX(batches + sends - (q->matching->stage_count - 1), 0) : sends;
    }
    return 0;
}

static void find_bubble(struct inquiry *q)
{
    if (q->matching->stage_count < 2 || q->graph->coarse)
        return;

    struct remedy remedy = {REMOVE_BUBBLE};
    struct timing fixed = timing_so_far(q);
    double lost = gain_of(q, &remedy), step = replayed_mean_step(q->graph, &fixed);
    timing_free(&fixed);
    if (lost <= HEALTHY_BUBBLE_SHARE * step || lost < smallest_cost(q))
        return;

    report_bubble(q, count_microbatches(q), lost);
    add_remedy(q, remedy);
}

void find_job_communication(struct inquiry *q)
{
    size_t rank = typical_rank(q, EXPOSED);
    if (rank_at(q, rank)->summary.from_marks)
        return;

    comm_lines lines = lines_of(q, rank);
    /* Each of a server's collectives needs the result of the one before, so none is needless. */
    if (q->is_server || !can_see_waiting(q, rank) || !find_repeated_transfers(q, rank, &lines))
        find_exposed_transfers(q, rank);
    map_free(&lines);

    find_bubble(q);
}
