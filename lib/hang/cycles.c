/* Waits that form a cycle. No rank there waits for nobody, so the culprit is the one that differs from its
 * peers. */
#include "base/sort.h"
#include "hang/state.h"

typedef VEC(struct stall *) stall_vec;
typedef MAP(size_t) count_map;

/* Leaves `in_cycle` on the unexplained stalls that both wait for such a stall and hold one up. */
static void trim(struct hang *hang)
{
    stall_vec dropped = {0};

    vec_each (stall, &hang->stalls) {
        stall->in_cycle = stall->kind == STALL_WAITS && !stall->explained;
        stall->ahead_count = stall->behind_count = 0;
    }

    /* Both counts go by holder, so that they are taken down as they were made. */
    MAP(stall_vec) behind = {0};
    vec_each (stall, &hang->stalls) {
        vec_each (holder, &stall->holders) {
            struct stall *ahead = hang->ranks.v[*holder].stall;
            if (!stall->in_cycle || !ahead || !ahead->in_cycle)
                continue;

            stall_vec *list = map_at(&behind, KEY(ahead - hang->stalls.v));
            vec_push(list, stall);
            stall->ahead_count++;
            ahead->behind_count++;
        }
    }

    vec_each (stall, &hang->stalls)
        if (!stall->ahead_count || !stall->behind_count)
            vec_push(&dropped, stall);

    while (dropped.n) {
        struct stall *stall = dropped.v[--dropped.n];
        if (!stall->in_cycle)
            continue;

        stall->in_cycle = false;
        vec_each (holder, &stall->holders) {
            struct stall *ahead = hang->ranks.v[*holder].stall;
            if (ahead && ahead->in_cycle && !--ahead->behind_count)
                vec_push(&dropped, ahead);
        }

        const stall_vec *list = map_at(&behind, KEY(stall - hang->stalls.v));
        vec_each (other, list)
            if (!--(*other)->ahead_count)
                vec_push(&dropped, *other);
    }

    vec_each (list, &behind)
        vec_free(list);
    map_free(&behind);
    vec_free(&dropped);
}

static void take(stall_vec *cycle, struct stall *stall)
{
    if (stall && stall->in_cycle) {
        stall->in_cycle = false;
        vec_push(cycle, stall);
    }
}

/* Takes all stalls that are connected with `first` out of the trimmed graph. */
static stall_vec take_cycle(const struct hang *hang, struct stall *first)
{
    stall_vec cycle = {0};

    take(&cycle, first);
    for (size_t i = 0; i < cycle.n; i++) {
        const struct stall *stall = cycle.v[i];
        vec_each (holder, &stall->holders)
            take(&cycle, hang->ranks.v[*holder].stall);
        vec_each (behind, &stall->behind)
            take(&cycle, *behind);
    }
    return cycle;
}

/* How many ranks of the job are blocked at the same point of the program, in this group or in one like it. */
static size_t *ranks_at(count_map *counts, const struct call *call)
{
    return map_at(counts,
                  KEY(call->id.op, call->id.site, call->id.description, call->local_group, call->elements));
}

/* The signs that a call is the odd one, the strongest first. */
enum sign { UNUSUAL_MINORITY, UNUSUAL, LONE_MINORITY, SIGNS };

static bool shows(const struct hang *hang, const struct stall *stall, enum sign sign, count_map *counts)
{
    size_t there = stall->waiters.n, absent = stall->holders.n;
    bool minority = !stall->call->direction && there + stall->missing.n < absent;

    if (there > absent || 2 * there >= (size_t)hang->verdict.dumps)
        return false;
    if (sign == LONE_MINORITY)
        return minority && *ranks_at(counts, stall->call) == there;

    vec_each (waiter, &stall->waiters)
        if (!hang->ranks.v[*waiter].unusual_call)
            return false;
    return minority || sign == UNUSUAL;
}

/* The only stall with the strongest sign that any shows, or NULL. */
static struct stall *odd_stall(const struct hang *hang, const stall_vec *cycle, count_map *counts)
{
    vec_each (stall, cycle)
        if (any_overrun(hang, *stall))
            return NULL;

    for (enum sign sign = 0; sign < SIGNS; sign++) {
        struct stall *odd = NULL;
        size_t found = 0;

        vec_each (stall, cycle) {
            if (shows(hang, *stall, sign, counts)) {
                odd = *stall;
                found++;
            }
        }
        if (found == 1)
            return odd;
    }

    /* Of two calls that wait for each other, it is the one that fewer ranks made. */
    if (cycle->n != 2 || cycle->v[0]->missing.n || cycle->v[1]->missing.n)
        return NULL;
    for (size_t i = 0; i < 2; i++)
        if (cycle->v[i]->waiters.n < cycle->v[!i]->waiters.n &&
            *ranks_at(counts, cycle->v[i]->call) < *ranks_at(counts, cycle->v[!i]->call) &&
            cycle->v[i]->waiters.n < cycle->v[i]->holders.n)
            return cycle->v[i];
    return NULL;
}

static void report_unresolved(struct hang *hang, const stall_vec *cycle)
{
    if (cycle->n == 2 && cycle->v[0]->waiters.n == cycle->v[1]->waiters.n &&
        !any_overrun(hang, cycle->v[0]) && !any_overrun(hang, cycle->v[1])) {
        struct hang_finding *finding = hang_add_finding(hang, HANG_EVEN_SPLIT, -1, cycle->v[0]);
        for (size_t i = 0; i < 2; i++)
            vec_each (rank, &cycle->v[i]->waiters)
                vec_push(&finding->sides[i], *rank);
        say_split(hang, finding, cycle->v[0]->call, cycle->v[1]->call);
        return;
    }

    int_vec ranks = {0};
    vec_each (stall, cycle)
        vec_each (rank, &(*stall)->waiters)
            vec_push(&ranks, *rank);
    sort_unique(&ranks);

    say_undecided(hang, hang_add_finding(hang, HANG_UNDECIDED, -1, cycle->v[0]),
                  "The waits form a cycle, in which no rank differs from its peers", &ranks);
    vec_free(&ranks);
}

void judge_cycles(struct hang *hang, bool give_up)
{
    count_map counts = {0};

    vec_each (stall, &hang->stalls)
        *ranks_at(&counts, stall->call) += stall->waiters.n;
    trim(hang);

    vec_each (first, &hang->stalls) {
        if (!first->in_cycle)
            continue;

        stall_vec cycle = take_cycle(hang, first);
        const struct stall *odd = odd_stall(hang, &cycle, &counts);
        if (odd) {
            vec_each (rank, &odd->waiters)
                blame_other_call(hang, *rank, &hang->ranks.v[*rank].open.v[0], odd->behind.v[0],
                                 odd->behind.v[0]->call);
        } else if (give_up) {
            report_unresolved(hang, &cycle);
        }

        if (odd || give_up)
            vec_each (stall, &cycle)
                hang_explain(*stall);
        vec_free(&cycle);
    }
    map_free(&counts);
}
