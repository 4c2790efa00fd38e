/* Links that are slower than their like at the same transfer sizes. */
#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "verdict/verdict.h"

#define SLOWER 1.2

static const char *const link_advice =
    "Check that link's cable, port, switch and error counters, or place the job so that it is not used.";

/* A link's transfers, against what they would take at the usual pace. */
struct link_time {
    const struct link_sum *link;
    double time, usual, bytes, transfers, exposed;
};

typedef MAP(double_vec) value_map;

static void free_values(value_map *map)
{
    vec_each (values, map)
        vec_free(values);
    map_free(map);
}

static bool is_at_fault(const struct verdict *v, int64_t rank)
{
    vec_each (f, &v->findings)
        if (!f->note && f->rank == rank)
            return true;
    return false;
}

/* The two ends of a link may both show it. */
static struct finding *other_direction(struct verdict *v, const struct link_sum *link)
{
    vec_each (f, &v->findings)
        if (f->src_rank == link->dst && f->dst_rank == link->src && !link->group)
            return f;
    return NULL;
}

static void judge_link(struct verdict *v, const struct link_time *t)
{
    const struct link_sum *link = t->link;
    const struct member_rank *rank = map_find(&v->ranks, KEY(link->rank));
    double lost = rank->steps.n ? fmin(fmin(t->time - t->usual, t->exposed) / (double)rank->recorded_steps,
                                       rank_mean(rank, EXPOSED))
                                : 0;
    struct str transport = name_text(&v->names, link->transport), group = name_text(&v->names, link->group);
    /* An RDMA transfer lasts until the peer answers, so a late peer looks like a slow link. */
    if (t->time < SLOWER * t->usual || lost < SMALLEST_SHARE * v->step_time || t->transfers < 2 ||
        other_direction(v, link) || (str_is(transport, "RDMA") && is_at_fault(v, link->dst)))
        return;
    struct finding *f = finding_add(v, "slow_link", NONE, lost);
    f->src_rank = link->src;
    f->dst_rank = link->dst;
    f->summary = xprintf("The %s link from %s %" PRId64 " to %" PRId64
                         "%s%s runs at %.1f GB/s, and its like at %.1f GB/s.",
                         transport.p, group.n ? "member" : "rank", link->src, link->dst,
                         group.n ? " of group " : "", group.p, t->bytes / t->time, t->bytes / t->usual);
    f->advice = xstrdup(link_advice);
    f->dig = dig_command(v, rank, "comm-matrix --total | trace-write");
    put_ratio(&f->evidence, "bandwidth", t->bytes, t->time);
    put_ratio(&f->evidence, "peers_bandwidth", t->bytes, t->usual);
    put_real(&f->evidence, "transfers", t->transfers);
}

void find_slow_links(struct verdict *v)
{
    value_map paces = {0};
    MAP(struct link_time) links = {0};
    vec_each (link, &v->links) {
        double_vec *like = map_at(&paces, KEY(link->transport, link->size_class));
        vec_push(like, link->pace);
    }
    vec_each (like, &paces)
        like->v[0] = lower_median(like->v, like->n);
    vec_each (link, &v->links) {
        struct link_time *t = map_at(&links, KEY(link->rank, link->group, link->dst, link->transport));
        double usual = map_at(&paces, KEY(link->transport, link->size_class))->v[0];
        *t = (struct link_time){link,
                                t->time + link->bytes * link->pace,
                                t->usual + link->bytes * usual,
                                t->bytes + link->bytes,
                                t->transfers + link->count,
                                t->exposed + link->exposed};
    }
    vec_each (t, &links)
        judge_link(v, t);
    map_free(&links);
    free_values(&paces);
}

/* Without sub-tasks there are only whole collectives. The member that comes last does not wait, so the
 * shortest of a group is its transfer time, and groups of one size can be compared. */
struct group_time {
    const struct collective_sum *fastest;
    int_vec present;
    double time, usual;
};

/* The group's listed members, and of those the last that has no steps here, or NONE. */
static int_vec members_of(const struct verdict *v, const struct group_time *g, int64_t *absent)
{
    int_vec members = {0};
    struct str rest = name_text(&v->names, g->fastest->ranks), item;
    *absent = NONE;
    for (rest = rest.n ? str_after(rest, 1) : (struct str){0}; str_split(&rest, ",", &item);) {
        const struct member_rank *rank = map_find(&v->ranks, KEY(parse_leading(item)));
        vec_push(&members, parse_leading(item));
        *absent = rank && rank->steps.n ? *absent : parse_leading(item);
    }
    return members;
}

static void judge_group(struct verdict *v, const struct group_time *g)
{
    const struct member_rank *rank = map_find(&v->ranks, KEY(g->fastest->rank));
    double more = (g->time - g->usual) / (double)rank->recorded_steps,
           lost = fmin(more, rank_mean(rank, EXPOSED));
    int64_t absent, missing = g->fastest->members - (int64_t)g->present.n;
    int_vec members = members_of(v, g, &absent);
    bool slow = g->time >= SLOWER * g->usual && lost >= SMALLEST_SHARE * v->step_time;
    /* All that are here waited, so for the one that is not. */
    for (size_t i = 0; slow && missing == 1 && absent != NONE && i < g->present.n; i++)
        vec_each (step, &map_find(&v->ranks, KEY(g->present.v[i]))->steps)
            *map_at(&v->waits, KEY(absent, true, g->present.v[i], step->number)) += more;
    if (slow && missing <= 0) {
        struct finding *f = finding_add(v, "slow_link", NONE, lost);
        f->src_rank = members.n == 2 ? members.v[0] : NONE;
        f->dst_rank = members.n == 2 ? members.v[1] : NONE;
        f->summary = xprintf("Transfers in group %s %s take %.1f times as long as in like groups, so a link "
                             "between its ranks is slow.",
                             name_text(&v->names, g->fastest->group).p,
                             name_text(&v->names, g->fastest->ranks).p, g->time / g->usual);
        f->advice = xstrdup(
            members.n == 2
                ? link_advice
                : "NCCL's kernels do not show which link; run nccl-tests between pairs of these ranks.");
        f->dig = dig_command(v, rank, "comm-bw --total | trace-write");
        put_time(v, f, "transfer", g->time / (double)rank->recorded_steps);
        put_time(v, f, "peers_transfer", g->usual / (double)rank->recorded_steps);
    }
    vec_free(&members);
}

void find_slow_groups(struct verdict *v)
{
    MAP(struct group_time) sets = {0}, groups = {0};
    value_map lows = {0};
    vec_each (c, &v->collectives) {
        if (!map_find(&v->ranks, KEY(c->rank))->steps.n)
            continue;
        struct group_time *set = map_at(&sets, KEY(c->group, c->ranks, c->collective, c->size));
        set->fastest = set->fastest && set->fastest->low <= c->low ? set->fastest : c;
        vec_push(&set->present, c->rank);
    }
#define LIKE(c) map_at(&lows, KEY((c)->collective, (c)->size, (c)->members))
    vec_each (set, &sets) {
        double_vec *like = LIKE(set->fastest);
        vec_push(like, set->fastest->low);
    }
    vec_each (like, &lows)
        like->v[0] = lower_median(like->v, like->n);
    vec_each (set, &sets) {
        const struct collective_sum *c = set->fastest;
        struct group_time *g = map_at(&groups, KEY(c->group, c->ranks));
        vec_free(&g->present);
        *g = (struct group_time){c, set->present, g->time + c->count * c->low,
                                 g->usual + c->count * LIKE(c)->v[0]};
    }
    vec_each (g, &groups) {
        judge_group(v, g);
        vec_free(&g->present);
    }
    map_free(&sets);
    map_free(&groups);
    free_values(&lows);
}
