/* Links and groups that are slower than comparable ones at the same transfer sizes. */
#include "base/sort.h"
#include "verdict/sentences.h"

typedef MAP(double_vec) value_map;

/* Leaves each list's lower median as its first value. */
static void take_lower_medians(value_map *map)
{
    vec_each (values, map)
        values->v[0] = lower_median(values->v, values->n);
}

static void value_map_free(value_map *map)
{
    vec_each (values, map)
        vec_free(values);
    map_free(map);
}

static bool lists_rank(const struct job *job, uint32_t group_ranks, int64_t rank)
{
    int_vec members = job_group_members(job, group_ranks);
    bool listed = !members.n;
    vec_each (member, &members)
        listed |= *member == rank;
    vec_free(&members);
    return listed;
}

/* Which of a rank's groups are meant: by name and list where they are set, and by a rank that is in them. */
struct group_choice {
    uint32_t group_name, group_ranks;
    int64_t member; /* or NONE */
};

static bool is_chosen(const struct job *job, const struct comm_kind *kind, struct group_choice choice)
{
    if ((choice.group_name && kind->group_name != choice.group_name) ||
        (choice.group_ranks && kind->group_ranks != choice.group_ranks))
        return false;
    return choice.member == NONE || lists_rank(job, kind->group_ranks, choice.member);
}

/* The remedy that takes `excess`, a step, off the transfers of the chosen groups of a rank. */
static struct remedy shorter_transfers(const struct inquiry *q, size_t rank, struct group_choice choice,
                                       double excess)
{
    struct remedy remedy = {SHORTEN_TRANSFERS};
    const struct job_graph *g = q->graph;
    double transfers = g->coarse ? q->ranks[rank].mean.of[EXPOSED] : 0;
    MAP(bool) chosen = {0}; /* by kind */

    for (uint32_t i = g->ranks[rank].first_node; i < g->ranks[rank].end_node; i++) {
        const struct job_node *node = &g->nodes.v[i];
        if (node->node.type != NODE_TRANSFER || !is_counted(g, node->node.step))
            continue;

        const struct comm_op *op = comm_of(g, node);
        size_t known = chosen.n;
        bool *is_meant = map_at(&chosen, KEY(op->kind));
        if (chosen.n > known && (*is_meant = is_chosen(q->job, kind_of(q->job, op), choice)))
            vec_push(&remedy.groups, (struct faster_group){kind_of(q->job, op)->group_id});
        if (*is_meant)
            transfers += (double)q->base.dur[i] / (double)q->account->counted_steps;
    }

    map_free(&chosen);
    remedy.transfers = transfers;
    if (g->coarse)
        vec_push(&remedy.groups, (struct faster_group){0});
    vec_each (group, &remedy.groups)
        group->factor = transfers > 0 ? fmax(1 - excess / transfers, 0) : 1;
    return remedy;
}

/* The two ends of a link may both show it. And a remote transfer lasts until the peer answers, so a late peer
 * looks like a slow link. */
static bool is_explained(const struct inquiry *q, const struct link_sum *link)
{
    bool remote = str_is(job_text(q->job, link->transport), "RDMA");
    vec_each (f, &q->verdict->findings) {
        if (f->src_rank == link->dst && f->dst_rank == link->src && !link->group)
            return true;
        if (remote && !f->is_note && f->rank == link->dst)
            return true;
    }
    return false;
}

static void judge_link(struct inquiry *q, const struct slow_link *link)
{
    double steps = (double)rank_at(q, link->rank)->steps.n, excess = (link->time - link->usual) / steps;
    if (link->time < SLOWER_LINK * link->usual || link->transfers < MIN_TRANSFERS ||
        excess < smallest_cost(q) || is_explained(q, link->sum))
        return;

    struct group_choice choice = {link->sum->group, 0, link->sum->group ? NONE : link->sum->dst};
    struct remedy remedy = shorter_transfers(q, link->rank, choice, excess);
    double lost = gain_of(q, &remedy);

    /* The link's transfers may run while other planes wait for an absent rank. They would show once that is
     * fixed. */
    if (q->graph->absentees.n)
        lost += fmax(fmin(excess, link->exposed / steps) - remedy.transfers, 0);
    if (lost < smallest_cost(q)) {
        remedy_free(&remedy);
        return;
    }

    report_slow_link(q, link, lost);
    add_remedy(q, remedy);
}

void find_slow_links(struct inquiry *q)
{
    value_map paces = {0};
    judged_each (rank, q) {
        vec_each (sum, &rank_at(q, rank)->summary.links) {
            double_vec *like = map_at(&paces, KEY(sum->transport, sum->size_class));
            vec_push(like, sum->pace);
        }
    }
    take_lower_medians(&paces);

    MAP(struct slow_link) links = {0};
    judged_each (rank, q) {
        vec_each (sum, &rank_at(q, rank)->summary.links) {
            struct slow_link *link = map_at(&links, KEY((int64_t)rank, sum->group, sum->dst, sum->transport));
            link->rank = rank;
            link->sum = sum;
            link->time += (double)sum->bytes * sum->pace;
            link->usual += (double)sum->bytes * map_at(&paces, KEY(sum->transport, sum->size_class))->v[0];
            link->bytes += (double)sum->bytes;
            link->exposed += (double)sum->exposed;
            link->transfers += sum->count;
        }
    }

    vec_each (link, &links)
        judge_link(q, link);
    map_free(&links);
    value_map_free(&paces);
}

/* Without sub-tasks there are only whole collectives. The member that comes last does not wait, so the
 * shortest of a group is its transfer time, and groups of one size can be compared. */

/* The one listed member that is not judged, or NONE. */
static int64_t only_absent_member(const struct inquiry *q, const int_vec *members)
{
    int64_t absent = NONE;
    size_t count = 0;
    vec_each (member, members) {
        const struct rank *rank = job_rank(q->job, *member);
        if (!rank || !q->ranks[rank_index(q->job, rank)].judged) {
            absent = *member;
            count++;
        }
    }
    return count == 1 ? absent : NONE;
}

/* The slow groups that lack one and the same member. */
struct absent_member {
    struct lateness late;
    struct remedy remedy;
};

typedef MAP(struct absent_member) absent_map;

/* Every profiled member waited, so the late one is the member with no profile. It is late in all of its
 * groups. */
static void blame_absent_member(const struct inquiry *q, absent_map *absent, int64_t peer,
                                const struct slow_group *group, const struct remedy *remedy)
{
    struct absent_member *member = map_at(absent, KEY(peer));
    member->remedy.kind = SHORTEN_TRANSFERS;
    vec_each (faster, &remedy->groups)
        vec_push(&member->remedy.groups, *faster);

    double wait = group->time - group->usual;
    if (wait > member->late.wait)
        member->late = (struct lateness){.peer = peer,
                                         .witness = group->rank,
                                         .waiting_ranks = group->present,
                                         .slow_steps = q->account->counted_steps,
                                         .wait = wait};
}

static void judge_group(struct inquiry *q, struct slow_group *group, absent_map *absent)
{
    double steps = (double)rank_at(q, group->rank)->steps.n;
    group->time /= steps;
    group->usual /= steps;
    if (group->time < SLOWER_LINK * group->usual ||
        group->time - group->usual < SMALLEST_EXCESS_SHARE * q->step_time)
        return;

    int_vec members = job_group_members(q->job, group->sum->group_ranks);
    int64_t missing = group->sum->group_size - (int64_t)group->present;
    int64_t peer = missing == 1 ? only_absent_member(q, &members) : NONE;
    struct group_choice choice = {group->sum->group_name, group->sum->group_ranks, NONE};
    struct remedy remedy = shorter_transfers(q, group->rank, choice, group->time - group->usual);
    double lost = missing <= 0 ? gain_of(q, &remedy) : 0;

    if (peer != NONE)
        blame_absent_member(q, absent, peer, group, &remedy);
    if (lost >= smallest_cost(q)) {
        report_slow_group(q, group, &members, lost);
        add_remedy(q, remedy);
    } else {
        remedy_free(&remedy);
    }
    vec_free(&members);
}

static void judge_absent_members(struct inquiry *q, absent_map *absent)
{
    vec_each (member, absent) {
        double lost = gain_of(q, &member->remedy);
        if (lost >= smallest_cost(q)) {
            report_late_peer(q, &member->late, lost);
            add_remedy(q, member->remedy);
        } else {
            remedy_free(&member->remedy);
        }
    }
    map_free(absent);
}

#define COMPARABLE_GROUPS(sum) KEY((sum)->collective, (sum)->size, (sum)->group_size)

void find_slow_groups(struct inquiry *q)
{
    MAP(struct slow_group) sets = {0}; /* by group, operation and size, each with its fastest member */
    judged_each (rank, q) {
        const struct rank *own = rank_at(q, rank);
        for (size_t i = 0; !own->summary.links.n && !own->on_host && i < own->summary.collectives.n; i++) {
            const struct collective_sum *sum = &own->summary.collectives.v[i];
            struct slow_group *set = map_at(&sets, KEY(own->origin.replica, sum->group_name, sum->group_ranks,
                                                       sum->collective, sum->size));
            if (!set->present++ || sum->lower_quartile < set->sum->lower_quartile) {
                set->sum = sum;
                set->rank = rank;
            }
        }
    }

    value_map shortest = {0};
    vec_each (set, &sets) {
        double_vec *like = map_at(&shortest, COMPARABLE_GROUPS(set->sum));
        vec_push(like, (double)set->sum->lower_quartile);
    }
    take_lower_medians(&shortest);

    MAP(struct slow_group) groups = {0};
    vec_each (set, &sets) {
        const struct collective_sum *sum = set->sum;
        struct slow_group *group =
            map_at(&groups, KEY(rank_at(q, set->rank)->origin.replica, sum->group_name, sum->group_ranks));
        *group = (struct slow_group){
            sum, set->rank, set->present, group->time + (double)(sum->count * sum->lower_quartile),
            group->usual + (double)sum->count * map_at(&shortest, COMPARABLE_GROUPS(sum))->v[0]};
    }

    absent_map absent = {0};
    vec_each (group, &groups)
        judge_group(q, group, &absent);
    judge_absent_members(q, &absent);

    map_free(&sets);
    map_free(&groups);
    value_map_free(&shortest);
}
