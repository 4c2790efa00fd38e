/* All members leave a collective together, so the one that spends the least time in it came last. That time
 * is the device's, or else the host's time until its next call. Neither needs a common clock. */
#include <math.h>

#include "base/sort.h"
#include "hang/recurring.h"

enum {
    MIN_MAJORITY = 3,    /* in a smaller group, no member is outvoted */
    MIN_DELAY_RATIO = 2, /* hosts differ by less than this without a fault */
};

#define MIN_SHARE 0.05    /* of a step; the times between calls are noisier than a profile's */
#define MIN_WAIT 1e5      /* ns; a host's jitter is below this */
#define MIN_EXPLAINED 0.5 /* of a wait, for another time to count as its cause */

/* What the members of one collective have in common. */
struct members {
    struct recurring *v; /* by the time inside, shortest first */
    size_t n;
    bool is_whole; /* no member is missing */
};

SORT_DEFINE(sort_by_collective, struct recurring,
            a->collective != b->collective ? a->collective < b->collective : a->inside < b->inside)
SORT_DEFINE(sort_by_lost, struct late_rank, a->lost != b->lost ? a->lost > b->lost : a->rank < b->rank)

struct judging {
    double *late_in_all;     /* by context: the lateness of all ranks together, in a step */
    struct members *members; /* by collective */
    double *shortest_before; /* by context: the least that any rank needs to get to the call */
};

/* By how much `a` comes after `b` if their clocks agree; NAN if they have no call in common. */
static double lead_by_clocks(const struct recurring *a, const struct recurring *b)
{
    double leads[ARRIVALS];
    size_t count = 0;

    for (const struct arrival *own = a->last; own < a->last + ARRIVALS; own++) {
        for (const struct arrival *other = b->last; other < b->last + ARRIVALS; other++) {
            if (own->seq == other->seq) {
                leads[count++] = (double)own->time - (double)other->time;
                break;
            }
        }
    }
    return count ? median(leads, count) : NAN;
}

/* A long time between two calls is either a wait in the first, or work before the second. */
static bool waited_before(const struct judging *j, const struct recurring *call, const struct recurring *peer,
                          double wait)
{
    /* After a send, a receive or a call that no peer's dump has, nothing tells the two apart. */
    if (call->previous == NO_ID || j->members[call->previous].n < 2)
        return true;

    const struct members *earlier = &j->members[call->previous];
    double enough = MIN_EXPLAINED * wait;

    /* No member that is here went on sooner, but a missing one may have. */
    if (call->before - earlier->v->inside < enough)
        return !earlier->is_whole;

    /* Where most members went on at once, this rank was slow; it did not wait for them all. */
    if (call->before - earlier->v[earlier->n / 2].inside >= enough)
        return false;

    /* In a pair, the two look alike. The clocks decide, if they show that both came to the earlier call
     * together, and the very wait that was seen in this one. */
    return !(earlier->n == 2 && fabs(lead_by_clocks(&earlier->v[0], &earlier->v[1])) < enough / 2 &&
             fabs(lead_by_clocks(call, peer) - wait) < enough / 2);
}

/* How much longer the rank needs to get to the call than most members of the one before. Where calls return
 * at once, its peers wait for it only later, so this is all that shows. */
static double delay_on_host(const struct judging *j, const struct recurring *call)
{
    if (call->by_device || call->previous == NO_ID || j->members[call->previous].n < MIN_MAJORITY)
        return 0;

    const struct members *earlier = &j->members[call->previous];
    const struct recurring *usual = &earlier->v[earlier->n / 2];
    bool stands_out = !usual->by_device && call->before > MIN_DELAY_RATIO * usual->high;
    return stands_out ? call->before - usual->inside : 0;
}

/* The part of its peer's wait that the rank caused itself, in one call. */
static double own_lateness(const struct judging *j, const struct recurring *call,
                           const struct recurring *peer)
{
    double wait = peer->inside - call->inside;
    if (wait < MIN_WAIT || call->high >= peer->low || call->by_device != peer->by_device)
        return 0;

    double own = call->before - j->shortest_before[call->context];
    if (call->by_device)
        own = (peer->in_all_calls - call->in_all_calls) / call->per_step;
    else if (waited_before(j, call, peer, wait))
        return 0;
    return own >= MIN_EXPLAINED * wait ? wait : 0;
}

typedef MAP(struct late_rank) late_map;

static void judge_collective(const struct judging *j, const struct members *members, late_map *late)
{
    const struct recurring *peer = &members->v[members->n / 2];

    for (const struct recurring *call = members->v; call < members->v + members->n; call++) {
        double seen = own_lateness(j, call, peer);
        double wait = seen > 0 ? seen : delay_on_host(j, call);
        if (wait < MIN_WAIT)
            continue;

        struct late_rank *rank = map_at(late, KEY(call->rank));
        double lost = rank->lost + wait * call->per_step;

        /* One delay can make it late in several groups, and still costs only once. */
        if (call->by_device)
            lost = fmin(lost, fmax(rank->lost, peer->in_all_calls - call->in_all_calls));

        /* The delay begins at the call for which few others are late too. */
        double cost = wait * call->per_step, weight = cost * cost / fmax(j->late_in_all[call->context], cost);
        if (weight > rank->weight)
            *rank = (struct late_rank){.rank = call->rank,
                                       .group = call->group,
                                       .operation = call->operation,
                                       .site = call->site,
                                       .calls = call->count,
                                       .wait = wait,
                                       .weight = weight,
                                       .step = call->step,
                                       .is_bound = seen <= 0};
        rank->lost = lost;
    }
}

static struct judging index_calls(struct lateness *l, bool has_all)
{
    struct judging j = {.members = xcalloc(l->collectives.items.n, sizeof *j.members),
                        .shortest_before = xcalloc(l->contexts.items.n, sizeof *j.shortest_before)};
    for (size_t i = 0; i < l->contexts.items.n; i++)
        j.shortest_before[i] = INFINITY;

    sort_by_collective(l->calls.v, l->calls.n);
    vec_each (call, &l->calls) {
        struct members *members = &j.members[call->collective];
        if (!members->n++)
            members->v = call;

        const size_t *size = map_find(&l->group_sizes, KEY(call->group));
        members->is_whole = size ? members->n >= *size : has_all;
        j.shortest_before[call->context] = fmin(j.shortest_before[call->context], call->before);
    }

    j.late_in_all = xcalloc(l->contexts.items.n, sizeof *j.late_in_all);
    vec_each (call, &l->calls) {
        const struct members *members = &j.members[call->collective];
        j.late_in_all[call->context] +=
            call->per_step * fmax(members->v[members->n / 2].inside - call->inside, 0);
    }
    return j;
}

struct lateness_verdict lateness_judge(struct lateness *l, bool has_all)
{
    struct lateness_verdict verdict = {0};
    struct judging j = index_calls(l, has_all);
    late_map late = {0};

    for (const struct members *members = j.members; members < j.members + l->collectives.items.n; members++) {
        if (members->n < 2)
            continue;
        verdict.compared = true;
        verdict.by_host |= !members->v->by_device;
        judge_collective(&j, members, &late);
    }

    vec_each (rank, &late)
        if (rank->step > 0 && rank->lost >= MIN_SHARE * rank->step)
            vec_push(&verdict.ranks, *rank);
    sort_by_lost(verdict.ranks.v, verdict.ranks.n);

    map_free(&late);
    xfree(j.members);
    xfree(j.late_in_all);
    xfree(j.shortest_before);
    return verdict;
}
