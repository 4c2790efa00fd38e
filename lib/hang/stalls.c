/* Finds the calls that ranks are blocked in, and the ranks that hold each of them up. */
#include "base/sort.h"
#include "hang/state.h"

/* In a hang a group is blocked in one call, or a few. Beyond these, its members are not searched again for
 * each. */
enum { MAX_STALLS_IN_GROUP = 16 };
/* More possible members of a group than these are no evidence against any. */
enum { MAX_POSSIBLE_MEMBERS = 64 };

/* Ranks with counters that belong to no known group, by the count of calls that they have made there. */
struct unplaced {
    int_vec idle;
};
typedef MAP(struct unplaced) unplaced_map;

const struct call *open_collective(const struct rank *rank, uint32_t group)
{
    vec_each (call, &rank->open)
        if (call->id.group == group && !call->direction)
            return call;
    return NULL;
}

bool hang_same_call(const struct call *a, const struct call *b)
{
    if (!a->id.op || !b->id.op)
        return true;
    if (a->id.op != b->id.op)
        return false;
    return a->elements == NONE || b->elements == NONE ||
           (a->elements == b->elements && a->dtypes == b->dtypes);
}

/* With no device to ask, a call that failed is retired like one that succeeded. A rank's last collective has
 * failed if a member never made it, and stopped just before it. */
static void reopen_failed_calls(struct hang *hang)
{
    MAP(int64_t) least_issued = {0};

    vec_each (rank, &hang->ranks) {
        vec_each (progress, &rank->progress) {
            int64_t *plus_one = map_at(&least_issued, KEY(progress->group));
            if (!progress->from_status && progress->issued < INT64_MAX &&
                (!*plus_one || progress->issued < *plus_one))
                *plus_one = progress->issued + 1;
        }
    }

    vec_each (rank, &hang->ranks) {
        struct call last = rank->last;
        if (!is_idle(rank) || rank->has_device || !last.id.op || !last.id.group || last.direction ||
            last.rooted || last.id.seq < 1 || last.id.seq != *map_at(&least_issued, KEY(last.id.group)))
            continue;

        struct group *group = group_of(hang, &last);
        if (group->finished > last.id.seq)
            continue;

        last.blocks = true;
        vec_push(&rank->open, last);
        progress_in(rank, last.id.group)->finished = group->finished = last.id.seq - 1;
        vec_push(&hang->timed_out, rank - hang->ranks.v);
    }
    map_free(&least_issued);
}

static bool has_finished(const struct rank *member, const struct rank *waiter, const struct call *call)
{
    const struct progress *progress = progress_in(member, call->id.group);
    const struct progress *own = progress_in(waiter, call->id.group);

    /* A counter of no known group is taken for this one's if its number and its value both fit. */
    vec_each (unnamed, &member->progress)
        if (!progress && !unnamed->group && unnamed->local_group == call->local_group &&
            unnamed->finished <= own->issued)
            progress = unnamed;

    if (!progress || progress->finished < call->id.seq)
        return false;
    return !progress->from_status || !call->mixed_count || progress->finished <= own->issued;
}

/* Where a group's members are not listed, a rank that never names it may still be the one that it waits for.
 */
static void add_possible_members(const struct hang *hang, struct stall *stall, const unplaced_map *unplaced)
{
    const struct unplaced *behind = map_find(unplaced, KEY(stall->call->id.seq - 1));
    if (!behind)
        behind = map_find(unplaced, KEY(NONE));

    if (behind && behind->idle.n && behind->idle.n <= MAX_POSSIBLE_MEMBERS) {
        vec_each (rank, &behind->idle)
            vec_push(&stall->holders, *rank);
        stall->kind = STALL_WAITS;
    } else if (!behind && hang->missing.n == 1) {
        vec_push(&stall->missing, hang->missing.v[0]);
        stall->kind = STALL_MISSING;
    } else if (behind || hang->missing.n || stall->waiters.n == 1) {
        stall->kind = STALL_UNKNOWN;
    }
}

static void examine_collective(struct hang *hang, struct stall *stall, const unplaced_map *unplaced)
{
    const struct call *call = stall->call;
    const struct rank *waiter = &hang->ranks.v[stall->waiters.v[0]];
    struct group *group = group_of(hang, call);
    size_t finished = 0;
    bool differ = false;

    if (!group->stalls++)
        group->first_waiter = stall->waiters.v[0];
    if (group->stalls > MAX_STALLS_IN_GROUP) {
        vec_push(&stall->holders, group->first_waiter);
        return;
    }

    vec_each (number, &group->members) {
        const struct rank *member = &hang->ranks.v[*number];
        const struct call *theirs = open_collective(member, call->id.group);

        if (theirs && theirs->id.seq == call->id.seq)
            differ |= !hang_same_call(call, theirs);
        if (!member->has_dump)
            vec_push(&stall->missing, *number);
        else if (member->stall != stall && has_finished(member, waiter, call))
            finished++;
        else if (member->stall != stall)
            vec_push(&stall->holders, *number);
    }

    /* A member can finish a rooted call alone, and one that dies in mid-call can leave most of the others in
     * it. */
    bool held_up = (call->rooted && stall->holders.n) ||
                   (stall->missing.n && finished < stall->waiters.n + call->rooted);

    if (differ)
        stall->kind = STALL_MISMATCH;
    else if (finished && !held_up)
        stall->kind = STALL_STOPPED;
    else if (stall->holders.n)
        stall->kind = STALL_WAITS;
    else if (stall->missing.n)
        stall->kind = STALL_MISSING;
    else
        stall->kind = STALL_ALL_THERE;

    if (stall->kind == STALL_ALL_THERE && !group->complete)
        add_possible_members(hang, stall, unplaced);
    else if (stall->kind == STALL_ALL_THERE && stall->waiters.n == 1)
        stall->kind = STALL_UNKNOWN;
}

static struct stall *stall_at(struct hang *hang, const struct rank *rank)
{
    const struct call *call = &rank->open.v[0];
    if (call->direction)
        return map_at(&hang->stalls, KEY(rank - hang->ranks.v));
    return map_at(&hang->stalls, KEY(call->id.group, call->id.seq));
}

/* A call's name may give its own rank as counted in the job. Its peer knows it by its index in the group. */
static void index_in_groups(const struct hang *hang, struct rank *rank)
{
    vec_each (call, &rank->open) {
        const struct group *group = group_of(hang, call);
        if (!call->direction || !group || !group->complete)
            continue;

        size_t index;
        FIRST_WHERE(index, group->members.n, group->members.v[index] >= rank - hang->ranks.v);
        call->self = (int64_t)index;
    }
}

/* A collective that peers have finished waits for nobody, so it goes before any that may be older. */
static void put_stopped_call_first(const struct hang *hang, struct rank *rank)
{
    vec_each (call, &rank->open) {
        const struct group *group = group_of(hang, call);
        if (call->direction || call->rooted || !group || call->id.seq < 1 || group->finished < call->id.seq)
            continue;

        struct call first = rank->open.v[0];
        rank->open.v[0] = *call;
        *call = first;
        return;
    }
}

static void gather_waiters(struct hang *hang)
{
    vec_each (rank, &hang->ranks) {
        if (!rank->open.n)
            continue;

        index_in_groups(hang, rank);
        if (!rank->shows_backlog)
            put_stopped_transfer_first(hang, rank);
        if (rank->overrun && !rank->stopped_in_transfer)
            put_stopped_call_first(hang, rank);
        struct stall *stall = stall_at(hang, rank);
        if (!stall->call || !stall->call->id.op)
            stall->call = &rank->open.v[0];
        vec_push(&stall->waiters, rank - hang->ranks.v);
    }

    /* The stalls no longer move. */
    vec_each (rank, &hang->ranks)
        if (rank->open.n)
            rank->stall = stall_at(hang, rank);
}

static void find_unplaced(const struct hang *hang, unplaced_map *unplaced)
{
    vec_each (rank, &hang->ranks) {
        if (is_idle(rank) && !rank->progress.n) {
            struct unplaced *silent = map_at(unplaced, KEY(NONE));
            vec_push(&silent->idle, rank - hang->ranks.v);
        }

        vec_each (progress, &rank->progress) {
            if (progress->group)
                continue;

            struct unplaced *same_count = map_at(unplaced, KEY(progress->issued));
            if (is_idle(rank))
                vec_push(&same_count->idle, rank - hang->ranks.v);
        }
    }
}

bool any_overrun(const struct hang *hang, const struct stall *stall)
{
    vec_each (waiter, &stall->waiters)
        if (hang->ranks.v[*waiter].overrun)
            return true;
    return false;
}

static void link_to_holders(struct hang *hang, struct stall *stall)
{
    vec_each (number, &stall->holders) {
        struct rank *holder = &hang->ranks.v[*number];
        if (!holder->holds_up || holder->holds_up->waiters.n < stall->waiters.n)
            holder->holds_up = stall;

        struct stall *ahead = holder->stall;
        if (ahead && (!ahead->behind.n || *vec_last(&ahead->behind) != stall))
            vec_push(&ahead->behind, stall);
    }
}

void hang_find_stalls(struct hang *hang)
{
    unplaced_map unplaced = {0};

    reopen_failed_calls(hang);
    gather_waiters(hang);
    find_unplaced(hang, &unplaced);

    vec_each (stall, &hang->stalls) {
        if (!stall->call->id.group || stall->call->id.seq == NONE)
            stall->kind = STALL_UNKNOWN;
        else if (hang->ranks.v[stall->waiters.v[0]].stopped_in_transfer)
            stall->kind = STALL_STOPPED;
        else if (stall->call->direction)
            examine_transfers(hang, stall);
        else
            examine_collective(hang, stall, &unplaced);

        if (stall->kind == STALL_ALL_THERE && any_overrun(hang, stall))
            stall->kind = STALL_UNKNOWN;
        if (stall->kind == STALL_WAITS)
            link_to_holders(hang, stall);
    }

    vec_each (same_count, &unplaced)
        vec_free(&same_count->idle);
    map_free(&unplaced);
}
