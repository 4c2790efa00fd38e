#include "analysis/comm_groups.h"

#include <math.h>

#include "analysis/bandwidth.h"
#include "base/sort.h"

/* A row while it is summed. Its amounts are those of a mean step, summed over the ranks. */
struct group_sum {
    struct comm_group row;
    size_t last_rank;
    double unmatched;           /* the transfer of the calls whose waiting cannot be seen */
    double bus_bytes, bus_time; /* of the calls that show a bandwidth */
    double line_transfer;       /* of the line that the row names */
};

struct grouping {
    const struct account *account;
    const struct job_graph *g;
    MAP(struct group_sum) sums;
    MAP(double) line_transfers; /* by row, site and operator */
};

/* The transfer or the waiting of one call. */
struct call_part {
    struct interval time;
    uint32_t row;
    double exposed;
};

typedef VEC(struct call_part) call_parts;

SORT_DEFINE(sort_by_start, struct call_part, a->time.start < b->time.start)
SORT_DEFINE(sort_most_exposed_first, struct comm_group, a->exposed > b->exposed)

static int64_t round_up_to_power_of_two(int64_t size)
{
    if (size <= 0)
        return size == 0 ? 0 : NONE;

    int64_t power = 1;
    while (power < size && power <= INT64_MAX / 2)
        power *= 2;
    return power;
}

/* Where the profile names no operation, only the kernel's name tells calls apart. */
static struct group_sum *sum_of(struct grouping *s, const struct job_node *transfer)
{
    struct comm_kind kind = *kind_of(s->g->job, comm_of(s->g, transfer));
    kind.size = round_up_to_power_of_two(kind.size);

    struct group_sum *sum = map_at(&s->sums, KEY(kind.group_id, kind.group_size, kind.operation,
                                                 kind.operation ? 0 : kind.family, kind.size));
    if (!sum->row.ranks)
        sum->row = (struct comm_group){kind, .best_bus_bandwidth = NAN};
    if (!sum->row.ranks || sum->last_rank != transfer->rank)
        sum->row.ranks++;
    sum->last_rank = transfer->rank;
    return sum;
}

static void add_line(struct grouping *s, struct group_sum *sum, uint32_t node, double transfer)
{
    const struct label *label = first_label_of(s->g, node);
    double *total = map_at(&s->line_transfers, KEY(sum - s->sums.v, label->site, label->op));
    *total += transfer;
    if (*total < sum->line_transfer)
        return;

    sum->line_transfer = *total;
    sum->row.name = comm_of(s->g, &s->g->nodes.v[node])->name;
    sum->row.site = label->site;
    sum->row.op = label->op;
}

/* A send into a buffer, or the root of a broadcast, ends before its data has arrived. The data of an
 * operation that stays open until the host asks for it may have moved earlier. Neither shows a bandwidth. */
static bool spans_its_transfer(const struct job_graph *g, uint32_t node, enum operation operation)
{
    bool meets = holds_all_members(operation);
    edges_into (edge, g, node) {
        if (edge->type == EDGE_EVENT)
            return false;
        meets |= edge->type == EDGE_MEETING;
    }
    return meets;
}

static void add_bandwidth(const struct grouping *s, struct group_sum *sum, uint32_t node, bool sees_waiting)
{
    const struct job_node *transfer = &s->g->nodes.v[node];
    const struct comm_kind *kind = kind_of(s->g->job, comm_of(s->g, transfer));
    double time = (double)s->account->path_timing->dur[node];
    if (kind->size <= 0 || time <= 0 || !spans_its_transfer(s->g, node, kind->operation))
        return;

    double bytes = (double)kind->size * bus_factor(kind->operation, kind->group_size);
    if (!(bytes > 0))
        return;

    sum->row.best_bus_bandwidth = fmax(sum->row.best_bus_bandwidth, bytes / time);
    if (sees_waiting) {
        sum->bus_bytes += bytes;
        sum->bus_time += time;
    }
}

/* Returns the index of its row. */
static uint32_t add_call(struct grouping *s, uint32_t node, struct interval wait)
{
    const struct job_node *call = &s->g->nodes.v[node];
    const struct rank_account *own = &s->account->ranks[call->rank];
    double steps = (double)own->counted_steps;
    double transfer = (double)s->account->path_timing->dur[node] / steps;
    int64_t size = kind_of(s->g->job, comm_of(s->g, call))->size;
    bool sees_waiting = shows_its_waiting(s->account, call);

    struct group_sum *sum = sum_of(s, call);
    sum->row.calls += 1 / steps;
    sum->row.bytes += size < 0 ? NAN : (double)size / steps;
    sum->row.transfer += transfer;
    sum->row.waiting += (double)(wait.end - wait.start) / steps;
    if (!sees_waiting)
        sum->unmatched += transfer;

    add_line(s, sum, node, transfer);
    add_bandwidth(s, sum, node, sees_waiting);
    return (uint32_t)(sum - s->sums.v);
}

static double length_of(const struct call_part *part)
{
    return (double)(part->time.end - part->time.start);
}

/* Shares `total` out among the parts, by their time within `exposed`; a moment goes to the part that began
 * first. A short graph hides the gaps within its runs of kernels, so `total` may be more than that. The rest
 * goes to the parts by their other time. Returns what they have no room for. */
static double share_out(call_parts *parts, const cover *exposed, double total)
{
    int64_t counted_until = NONE;
    double found = 0, room = 0;
    sort_by_start(parts->v, parts->n);

    vec_each (part, parts) {
        struct interval fresh = {MIN(MAX(part->time.start, counted_until), part->time.end), part->time.end};
        part->exposed = (double)cover_within(exposed, fresh);
        found += part->exposed;
        room += length_of(part) - part->exposed;
        counted_until = MAX(counted_until, fresh.end);
    }

    vec_each (part, parts) {
        if (total < found)
            part->exposed *= total / found;
        else if (room > 0)
            part->exposed += (length_of(part) - part->exposed) * fmin((total - found) / room, 1);
    }
    return fmax(total - found - room, 0);
}

static void add_exposed(struct grouping *s, size_t rank, call_parts *transfers, call_parts *waits)
{
    const struct rank_account *own = &s->account->ranks[rank];
    struct rank_covers covers = rank_covers_of(s->g, rank);
    cover only_waiting = cover_minus(&covers.communicating, &covers.transferring);
    double steps = (double)own->counted_steps, waiting = 0;
    vec_each (wait, &own->waits)
        waiting += wait->exposed;

    double rest = share_out(transfers, &covers.communicating, fmax(own->mean.exposed - waiting, 0) * steps);
    vec_each (part, transfers) {
        s->sums.v[part->row].row.exposed += part->exposed / steps;
        s->sums.v[part->row].row.exposed_transfer += part->exposed / steps;
    }

    share_out(waits, &only_waiting, waiting * steps + rest);
    vec_each (part, waits)
        s->sums.v[part->row].row.exposed += part->exposed / steps;

    vec_free(&only_waiting);
    rank_covers_free(&covers);
}

static void add_rank(struct grouping *s, size_t rank)
{
    const struct job_graph *g = s->g;
    call_parts transfers = {0}, waits = {0};

    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        if (!is_counted_transfer(g, i))
            continue;

        const struct node *node = &g->nodes.v[i].node;
        struct interval wait = {MIN(start_of_wait(g, i), node->ts), node->ts};
        uint32_t row = add_call(s, i, wait);
        vec_push(&transfers, (struct call_part){{node->ts, node_end(node)}, row});
        vec_push(&waits, (struct call_part){wait, row});
    }

    if (transfers.n)
        add_exposed(s, rank, &transfers, &waits);
    vec_free(&transfers);
    vec_free(&waits);
}

static struct comm_group mean_of(const struct group_sum *sum)
{
    struct comm_group row = sum->row;
    double ranks = (double)row.ranks;
    row.calls /= ranks;
    row.bytes /= ranks;
    row.transfer /= ranks;
    row.waiting /= ranks;
    row.exposed /= ranks;
    row.exposed_transfer /= ranks;
    row.dur = row.transfer + row.waiting;
    row.bus_bandwidth = sum->bus_time > 0 ? sum->bus_bytes / sum->bus_time : NAN;

    if (sum->unmatched > sum->row.transfer / 2)
        row.transfer = row.waiting = row.exposed_transfer = row.bus_bandwidth = NAN;
    return row;
}

comm_group_list comm_groups_of(const struct account *account)
{
    struct grouping s = {account, account->path_graph};
    for (size_t rank = 0; s.g && rank < account->job->ranks.n; rank++)
        if (account->ranks[rank].counted_steps)
            add_rank(&s, rank);

    comm_group_list rows = {0};
    vec_each (sum, &s.sums)
        vec_push(&rows, mean_of(sum));
    sort_most_exposed_first(rows.v, rows.n);

    map_free(&s.sums);
    map_free(&s.line_transfers);
    return rows;
}
