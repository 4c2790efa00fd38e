/* Pairs sends with receives, to find what holds up a rank that is blocked in one. */
#include "base/sort.h"
#include "hang/state.h"

/* The rank at the other end of a send or receive, or NONE. */
static int64_t peer_of(const struct hang *hang, int64_t rank, const struct call *call)
{
    const struct group *group = group_of(hang, call);
    int64_t size = (int64_t)group->members.n;

    if (call->peer < 0 || call->peer >= size)
        return NONE;
    if (!group->complete &&
        (call->self < 0 || call->self >= size || group->members.v[call->self] != rank || hang->missing.n))
        return NONE;
    return group->members.v[call->peer];
}

static const struct call *open_counterpart(const struct rank *peer, const struct call *call)
{
    vec_each (theirs, &peer->open)
        if (theirs->id.group == call->id.group && theirs->direction && theirs->direction != call->direction &&
            theirs->peer == call->self)
            return theirs;
    return NULL;
}

static int64_t unfinished_on(const struct rank *rank, uint32_t group, enum call_direction direction,
                             int64_t peer)
{
    vec_each (channel, &rank->channels)
        if (channel->group == group && channel->direction == direction && channel->peer == peer)
            return channel->calls - channel->finished;
    return 0;
}

/* Two hosts that have come to the same collective have made the same transfers with each other. So the end
 * that has one more of them unfinished is in one that the other has finished. */
static bool is_one_behind(const struct rank *rank, const struct rank *peer, const struct call *call)
{
    const struct call *own = &rank->last, *theirs = &peer->last;
    if (own->direction || theirs->direction || own->id.group != theirs->id.group ||
        own->id.seq != theirs->id.seq)
        return false;

    if (!rank->shows_backlog || !peer->shows_backlog)
        return false;

    enum call_direction opposite = call->direction == CALL_SEND ? CALL_RECEIVE : CALL_SEND;
    return unfinished_on(rank, call->id.group, call->direction, call->peer) ==
           unfinished_on(peer, call->id.group, opposite, call->self) + 1;
}

/* Sends and receives share no number. They can be paired by counting from the start of the job or back from
 * a common collective, or in a group of two, where each call of one member is a call of the other. */
static bool counterpart_finished(const struct hang *hang, const struct rank *rank, const struct rank *peer,
                                 const struct call *call)
{
    bool is_pair = group_of(hang, call)->members.n == 2 && !rank->has_batches && !peer->has_batches;

    if (group_of(hang, call)->half_finished && is_one_behind(rank, peer, call))
        return true;
    if (is_pair) {
        const struct call *theirs = open_counterpart(peer, call);
        if (theirs && theirs->id.seq <= call->id.seq)
            return false;
    }

    vec_each (channel, &peer->channels) {
        if (channel->group != call->id.group || channel->direction == call->direction ||
            channel->peer != call->self)
            continue;

        if (rank->whole_history && peer->whole_history)
            return call->ordinal != NONE && channel->finished >= call->ordinal;
        return is_pair && channel->finished && channel->last_finished_seq >= call->id.seq;
    }
    return false;
}

/* Otherwise the peer's open call may be a later one than the counterpart. */
static bool can_pair(const struct hang *hang, const struct rank *rank, const struct rank *peer,
                     const struct call *call)
{
    if (rank->whole_history && peer->whole_history)
        return true;
    return group_of(hang, call)->members.n == 2 && open_counterpart(peer, call)->id.seq == call->id.seq;
}

void examine_transfers(const struct hang *hang, struct stall *stall)
{
    const struct rank *rank = &hang->ranks.v[stall->waiters.v[0]];
    bool unknown = false, matched = false;

    vec_each (call, &rank->open) {
        if (!call->blocks)
            continue;

        int64_t number = peer_of(hang, stall->waiters.v[0], call);
        if (number == NONE) {
            unknown = true;
            continue;
        }

        const struct rank *peer = &hang->ranks.v[number];
        const struct call *theirs = open_counterpart(peer, call);
        if (!peer->has_dump)
            vec_push(&stall->missing, number);
        else if (counterpart_finished(hang, rank, peer, call))
            continue;
        else if (theirs && theirs->blocks && can_pair(hang, rank, peer, call))
            matched = true;
        else if (theirs && theirs->blocks)
            unknown = true;
        else
            vec_push(&stall->holders, number);
    }
    sort_unique(&stall->holders);
    sort_unique(&stall->missing);

    if (stall->holders.n)
        stall->kind = STALL_WAITS;
    else if (stall->missing.n)
        stall->kind = STALL_MISSING;
    else if (unknown)
        stall->kind = STALL_UNKNOWN;
    else
        stall->kind = matched ? STALL_ALL_THERE : STALL_STOPPED;
}

/* In a group of two, the counters alone show which end of a half-finished transfer is behind. */
void put_stopped_transfer_first(const struct hang *hang, struct rank *rank)
{
    vec_each (call, &rank->open) {
        const struct group *group = group_of(hang, call);
        if (!call->direction || !group || !group->half_finished || group->members.n != 2)
            continue;

        const struct rank *peer = &hang->ranks.v[group->members.v[call->self == 0]];
        const struct progress *own = progress_in(rank, group->name), *theirs = progress_in(peer, group->name);
        if (!own || own->transfers != theirs->transfers || own->open_transfers - 1 != theirs->open_transfers)
            continue;

        struct call stopped = *call;
        stopped.id = (struct hang_call){.group = call->id.group,
                                        .description = call->id.description,
                                        .seq = own->transfers - theirs->open_transfers};
        *call = rank->open.v[0];
        rank->open.v[0] = stopped;
        rank->stopped_in_transfer = true;
        return;
    }
}
