/* From the stalls to the findings. Evidence in a rank's own dump goes first; a missing dump explains only
 * what is left. */
#include "base/sort.h"
#include "hang/state.h"

const char *hang_how_name(enum hang_how how)
{
    static const char *const names[] = {"never_called", "device_stopped", "no_dump",  "other_call",
                                        "network",      "even_split",     "undecided"};
    return names[how];
}

void hang_explain(struct stall *stall)
{
    VEC(struct stall *) pending = {0};

    if (!stall->explained)
        vec_push(&pending, stall);
    stall->explained = true;

    while (pending.n) {
        const struct stall *next = pending.v[--pending.n];
        vec_each (behind, &next->behind) {
            if (!(*behind)->explained)
                vec_push(&pending, *behind);
            (*behind)->explained = true;
        }
    }
    vec_free(&pending);
}

/* A dump does not say when it was taken, so this is the time until the last thing that the rank recorded. */
static int64_t waited_by(const struct rank *rank)
{
    int64_t waited;
    if (rank->open.v[0].created == NONE ||
        __builtin_sub_overflow(rank->last_time, rank->open.v[0].created, &waited))
        return -1;
    return waited > 0 ? waited : -1;
}

struct hang_finding *hang_add_finding(struct hang *hang, enum hang_how how, int64_t rank,
                                      const struct stall *stall)
{
    struct hang_finding finding = {.how = how, .rank = rank, .waited = -1};

    if (rank >= 0)
        hang->ranks.v[rank].blamed = true;
    if (stall) {
        vec_each (waiter, &stall->waiters) {
            const struct rank *other = &hang->ranks.v[*waiter];
            if (other->blamed)
                continue;

            if (!finding.waiting.n)
                finding.waited_in = other->open.v[0].id;
            vec_push(&finding.waiting, *waiter);
            finding.waited = MAX(finding.waited, waited_by(other));
        }
    }
    if (rank < 0)
        finding.site = finding.waited_in.site;

    vec_push(&hang->verdict.findings, finding);
    return vec_last(&hang->verdict.findings);
}

void blame_other_call(struct hang *hang, int64_t rank, const struct call *own, const struct stall *others,
                      const struct call *theirs)
{
    struct hang_finding *finding = hang_add_finding(hang, HANG_OTHER_CALL, rank, others);
    finding->site = own->id.site;
    say_other_call(hang, finding, own, theirs);
}

/* The members that made one kind of call. */
struct side {
    const struct call *call;
    int_vec ranks;
};
SORT_DEFINE(sort_sides, struct side, a->ranks.n > b->ranks.n)

static void blame_smaller_sides(struct hang *hang, struct stall *stall, const struct side *sides,
                                size_t count)
{
    id_vec named_before = {0};

    /* All are marked first, so that none is listed as waiting for another. */
    for (size_t i = 1; i < count; i++) {
        vec_each (rank, &sides[i].ranks) {
            vec_push(&named_before, hang->ranks.v[*rank].blamed);
            hang->ranks.v[*rank].blamed = true;
            if (stall->odd_rank < 0 || *rank < stall->odd_rank)
                stall->odd_rank = *rank;
        }
    }

    size_t next = 0;
    for (size_t i = 1; i < count; i++)
        vec_each (rank, &sides[i].ranks)
            if (!named_before.v[next++])
                blame_other_call(hang, *rank, open_collective(&hang->ranks.v[*rank], stall->call->id.group),
                                 stall, sides[0].call);
    vec_free(&named_before);
}

static void judge_mismatch(struct hang *hang, struct stall *stall)
{
    MAP(struct side) sides = {0};

    vec_each (member, &group_of(hang, stall->call)->members) {
        const struct call *call = open_collective(&hang->ranks.v[*member], stall->call->id.group);
        if (!call || call->id.seq != stall->call->id.seq || !call->id.op)
            continue;

        struct side *side = map_at(&sides, KEY(call->id.op, call->elements, call->dtypes));
        side->call = call;
        vec_push(&side->ranks, *member);
    }
    sort_sides(sides.v, sides.n);

    stall->odd_rank = -1;
    if (sides.n > 1 && sides.v[0].ranks.n > sides.v[1].ranks.n) {
        blame_smaller_sides(hang, stall, sides.v, sides.n);
    } else if (sides.n > 1) {
        struct hang_finding *finding = hang_add_finding(hang, HANG_EVEN_SPLIT, -1, stall);
        for (size_t i = 0; i < 2; i++)
            vec_each (rank, &sides.v[i].ranks)
                vec_push(&finding->sides[i], *rank);
        say_split(hang, finding, sides.v[0].call, sides.v[1].call);
    }
    hang_explain(stall);

    vec_each (side, &sides)
        vec_free(&side->ranks);
    map_free(&sides);
}

/* Peers cannot finish a collective that a rank has not made. If they have, its dump is older than theirs. */
static bool is_outdated(struct hang *hang, int64_t number)
{
    vec_each (progress, &hang->ranks.v[number].progress) {
        const struct group *group = map_find(&hang->groups, KEY(progress->group));

        /* One call is allowed for: a member may finish a rooted call alone. */
        if (group && !progress->from_status && group->finished - 1 > progress->issued &&
            !hang->ranks.v[number].last.rooted) {
            vec_push(&hang->outdated, number);
            return true;
        }
    }
    return false;
}

static void judge_stopped(struct hang *hang, struct stall *stall)
{
    vec_each (number, &stall->waiters) {
        const struct rank *rank = &hang->ranks.v[*number];
        if (rank->blamed || is_outdated(hang, *number))
            continue;

        struct hang_finding *finding = hang_add_finding(hang, HANG_DEVICE_STOPPED, *number, rank->holds_up);
        finding->site = rank->open.v[0].id.site;
        say_stopped(hang, finding, &rank->open.v[0]);
    }
    hang_explain(stall);
}

/* Whether a few ranks wait in a call that most members, who are all done, did not make. */
static bool is_one_too_many(const struct hang *hang, const struct stall *stall, const uint32_t *calls_held)
{
    if (stall->holders.n <= stall->waiters.n + stall->missing.n || stall->call->direction ||
        !group_of(hang, stall->call)->complete)
        return false;

    vec_each (holder, &stall->holders)
        if (!is_idle(&hang->ranks.v[*holder]) || calls_held[*holder] > 1)
            return false;
    return true;
}

static void blame_idle_holders(struct hang *hang, struct stall *stall)
{
    vec_each (holder, &stall->holders) {
        const struct rank *rank = &hang->ranks.v[*holder];
        if (!is_idle(rank))
            continue;

        hang_explain(stall);
        if (rank->blamed || is_outdated(hang, *holder))
            continue;

        struct hang_finding *finding = hang_add_finding(hang, HANG_NEVER_CALLED, *holder, rank->holds_up);
        finding->site = rank->last.id.site;
        say_never_called(hang, finding);
    }
}

static void judge_idle_ranks(struct hang *hang)
{
    uint32_t *calls_held = xcalloc(hang->ranks.n + 1, sizeof *calls_held);

    vec_each (stall, &hang->stalls)
        vec_each (holder, &stall->holders)
            calls_held[*holder]++;

    vec_each (stall, &hang->stalls) {
        if (stall->kind != STALL_WAITS)
            continue;
        if (!is_one_too_many(hang, stall, calls_held)) {
            blame_idle_holders(hang, stall);
            continue;
        }

        vec_each (waiter, &stall->waiters)
            if (!hang->ranks.v[*waiter].blamed)
                blame_other_call(hang, *waiter, &hang->ranks.v[*waiter].open.v[0], NULL, NULL);
        hang_explain(stall);
    }
    xfree(calls_held);
}

static void judge_network(struct hang *hang, struct stall *stall)
{
    struct hang_finding *finding = hang_add_finding(hang, HANG_NETWORK, -1, stall);

    if (stall->call->direction) {
        const struct group *group = group_of(hang, stall->call);
        vec_push(&finding->waiting, group->members.v[stall->call->peer]);
        sort_unique(&finding->waiting);
    }
    say_network(hang, finding);
    hang_explain(stall);
}

/* The counts of a larger group show that a device stopped in a transfer, but not which. */
static void judge_half_finished(struct hang *hang)
{
    vec_each (group, &hang->groups) {
        if (!group->half_finished || hang->verdict.findings.n)
            continue;

        vec_each (member, &group->members) {
            const struct rank *rank = &hang->ranks.v[*member];
            if (!rank->stall || rank->shows_backlog)
                continue;

            say_undecided(hang, hang_add_finding(hang, HANG_UNDECIDED, -1, rank->stall),
                          "The counters show a send or receive that only one end has finished, as when a "
                          "device stops, but the call has left the ring",
                          &group->members);
            vec_each (stall, &hang->stalls)
                hang_explain(stall);
            return;
        }
    }
}

/* With no finding so far, says where the waits end. Both ends of a transfer may be there while one waits for
 * the rest of its batch, so that points to the network only now. */
static void judge_rest(struct hang *hang)
{
    vec_each (stall, &hang->stalls)
        if (!hang->verdict.findings.n && stall->kind == STALL_ALL_THERE)
            judge_network(hang, stall);

    vec_each (stall, &hang->stalls)
        if (!hang->verdict.findings.n && !stall->explained && stall->kind != STALL_STOPPED &&
            stall->kind != STALL_WAITS)
            say_undecided(hang, hang_add_finding(hang, HANG_UNDECIDED, -1, stall),
                          "The dumps do not show which rank holds that call up", &hang->missing);
}

static void list_waits(struct hang *hang)
{
    vec_each (rank, &hang->ranks) {
        const struct stall *stall = rank->stall;
        if (!stall)
            continue;

        struct hang_wait wait = {rank - hang->ranks.v, rank->open.v[0].id, -1, waited_by(rank), rank->blamed};
        if (stall->kind == STALL_WAITS)
            wait.waits_for = stall->holders.v[0];
        else if (stall->kind == STALL_MISSING)
            wait.waits_for = stall->missing.v[0];
        else if (stall->kind == STALL_MISMATCH && !rank->blamed)
            wait.waits_for = stall->odd_rank;
        vec_push(&hang->verdict.waits, wait);
    }
}

SORT_DEFINE(sort_findings, struct hang_finding, (uint64_t)a->rank < (uint64_t)b->rank)

struct hang_verdict hang_judge(struct hang *hang)
{
    bool anyone_waits = false;

    complete_groups(hang);
    hang_find_stalls(hang);
    vec_each (stall, &hang->stalls)
        anyone_waits |= stall->kind != STALL_STOPPED;

    vec_each (stall, &hang->stalls) {
        if (stall->kind == STALL_MISMATCH)
            judge_mismatch(hang, stall);
        else if (stall->kind == STALL_STOPPED && anyone_waits)
            judge_stopped(hang, stall);
        else if (stall->kind == STALL_ALL_THERE && !stall->call->direction)
            judge_network(hang, stall);
    }
    judge_idle_ranks(hang);
    judge_cycles(hang, false);
    judge_missing(hang);
    judge_half_finished(hang);
    judge_cycles(hang, true);
    judge_rest(hang);

    sort_findings(hang->verdict.findings.v, hang->verdict.findings.n);
    list_waits(hang);
    hang_add_notes(hang);
    vec_each (rank, &hang->missing)
        vec_push(&hang->verdict.missing, *rank);

    struct hang_verdict verdict = hang->verdict;
    verdict.ranks = (int64_t)hang->ranks.n;
    hang->verdict = (struct hang_verdict){0};
    return verdict;
}

void hang_verdict_free(struct hang_verdict *verdict)
{
    vec_each (finding, &verdict->findings) {
        vec_free(&finding->waiting);
        vec_free(&finding->sides[0]);
        vec_free(&finding->sides[1]);
        xfree(finding->text);
        xfree(finding->advice);
    }
    vec_each (note, &verdict->notes)
        xfree(*note);

    vec_free(&verdict->findings);
    vec_free(&verdict->waits);
    vec_free(&verdict->notes);
    vec_free(&verdict->missing);
}
