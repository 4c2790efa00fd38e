/* Which of the ranks that left no dump are to blame. */
#include "hang/state.h"

/* So many neighbouring ranks with no dump are taken for a lost host, and not for dumps lost by chance. */
enum { MIN_RANKS_OF_HOST = 4 };

/* What is known of a rank with no dump. */
struct absentee {
    struct stall *stall; /* one that only ranks with no dump hold up; if possible, this one alone */
    size_t stalls;       /* how many such there are */
    bool alone;
    bool may_be_victim;   /* of a fault that has a finding */
    bool may_wait;        /* for another rank with no dump */
    bool may_be_covered;  /* another rank with no dump would explain all that is seen of it */
    bool waits_elsewhere; /* the dumps of its peers show that it does */
};

/* Whether the collective that the group waits in comes after the one that the rank is missing from. Its peers
 * there run the same program, and show that by not having finished it in their own such group. */
static bool is_still_ahead(const struct hang *hang, const struct group *group,
                           const struct absentee *absentee)
{
    if (!group->stalls || group->has_transfers || !absentee->alone || absentee->stall->call->direction)
        return false;

    const struct call *call = &hang->ranks.v[group->first_waiter].open.v[0];
    vec_each (progress, &hang->ranks.v[absentee->stall->waiters.v[0]].progress)
        if (progress->local_group == call->local_group)
            return progress->finished == call->id.seq - 1;
    return false;
}

/* A rank with no dump may be waiting in any of its groups, unless the other members wait there for it alone.
 * It is not in a collective of all ranks: those that wait for it would have come there first. */
static void weigh_group(const struct hang *hang, const struct group *group, struct absentee *absent)
{
    bool held_by_finding = false, waits_for_absent = false;
    size_t suspects = 0, dumps = 0;

    if (group->is_world && !group->has_transfers)
        return;

    vec_each (member, &group->members) {
        const struct rank *rank = &hang->ranks.v[*member];
        const struct stall *stall = rank->stall;

        suspects += absent[*member].alone;
        dumps += rank->has_dump;
        held_by_finding |= rank->blamed || (stall && stall->explained);
        waits_for_absent |= stall && stall->kind == STALL_MISSING && stall->missing.n == 1 &&
                            !stall->call->direction && group_of(hang, stall->call) == group;
    }

    /* Members come to a collective together, so those with a dump show whether the group is in one. */
    bool may_be_in_use = group->stalls || group->has_transfers || !dumps;

    vec_each (member, &group->members) {
        absent[*member].may_be_victim |= held_by_finding && !waits_for_absent;
        absent[*member].may_be_covered |= suspects > 1 && group->has_transfers;
        absent[*member].may_wait |=
            suspects > 1 && may_be_in_use && !is_still_ahead(hang, group, &absent[*member]);
    }
}

/* Whether the waiters of `stall` are waited for in a call like `call`, which so comes later in the program.
 */
static bool comes_before(const struct hang *hang, const struct stall *stall, const struct call *call)
{
    if (hang->ranks.v[stall->waiters.v[0]].overrun)
        return false;

    vec_each (behind, &stall->behind) {
        const struct call *other = (*behind)->call;
        if (other->local_group == call->local_group && other->direction == call->direction &&
            other->id.seq == call->id.seq)
            return true;
    }
    return false;
}

/* A rank whose peers are held up by another on the way to the call that it is missing from waits with them.
 */
static void find_waiting_elsewhere(const struct hang *hang, struct absentee *absent)
{
    vec_each (stall, &hang->stalls) {
        if (stall->kind != STALL_WAITS || stall->call->direction)
            continue;

        vec_each (rank, &stall->missing)
            if (absent[*rank].stall && comes_before(hang, stall, absent[*rank].stall->call))
                absent[*rank].waits_elsewhere = true;
    }
}

/* So does one whose peers are held up in their sends or receives, if no other call waits for it. */
static void find_waiting_in_transfer(const struct hang *hang, const struct group *group,
                                     struct absentee *absent)
{
    const struct stall *held = NULL;

    if (group->is_world || group->has_transfers)
        return;

    vec_each (member, &group->members) {
        const struct stall *stall = hang->ranks.v[*member].stall;
        if (stall && stall->kind == STALL_WAITS && stall->call->direction)
            held = stall;
    }

    vec_each (member, &group->members)
        if (held && absent[*member].stalls == 1 && comes_before(hang, held, absent[*member].stall->call))
            absent[*member].waits_elsewhere = true;
}

/* A call that lacks a rank which is waited for alone elsewhere needs no second culprit. */
static void find_covered(const struct hang *hang, struct absentee *absent)
{
    vec_each (stall, &hang->stalls) {
        bool covered = false;
        vec_each (rank, &stall->missing)
            covered |= absent[*rank].alone;

        vec_each (rank, &stall->missing)
            absent[*rank].may_be_covered |= covered && absent[*rank].stall == stall && !absent[*rank].alone;
    }
}

static struct absentee *find_absentees(const struct hang *hang)
{
    struct absentee *absent = xcalloc(hang->ranks.n + 1, sizeof *absent);

    vec_each (stall, &hang->stalls) {
        if (stall->explained || !(stall->kind == STALL_MISSING || stall->call->direction))
            continue;

        vec_each (rank, &stall->missing) {
            absent[*rank].stalls++;
            if (!absent[*rank].alone) {
                absent[*rank].stall = stall;
                absent[*rank].alone = stall->missing.n == 1;
            }
        }
    }

    vec_each (group, &hang->groups) {
        weigh_group(hang, group, absent);
        find_waiting_in_transfer(hang, group, absent);
    }
    find_waiting_elsewhere(hang, absent);
    find_covered(hang, absent);
    return absent;
}

void judge_missing(struct hang *hang)
{
    struct absentee *absent = find_absentees(hang);
    bool other_fault = hang->verdict.findings.n > 0;
    int_vec suspects = {0};
    size_t alone = 0;

    vec_each (rank, &hang->missing) {
        if (absent[*rank].stall && !absent[*rank].may_be_victim) {
            vec_push(&suspects, *rank);
            alone += absent[*rank].alone;
        }
    }
    bool lost_host = suspects.n >= MIN_RANKS_OF_HOST && !other_fault &&
                     *vec_last(&suspects) - suspects.v[0] == (int64_t)suspects.n - 1;

    /* A rank that only waits leaves a dump at its timeout. That is no evidence where dumps get lost, as they
     * do if half are missing, or that of a rank that nobody waits for. */
    bool waiters_dump = suspects.n == hang->missing.n && (int64_t)suspects.n < hang->verdict.dumps;

    /* Otherwise one may wait for another through ranks between them, so it must be the only one waited for
     * alone. */
    vec_each (rank, &suspects) {
        const struct absentee *suspect = &absent[*rank];
        bool only_waits = suspect->waits_elsewhere && hang->missing.n > 1;
        bool by_absence = waiters_dump && !suspect->may_be_covered;
        bool by_waits = suspect->alone && !suspect->may_wait && (alone == 1 || alone == hang->missing.n);
        if (lost_host || (!only_waits && (by_absence || by_waits)))
            say_no_dump(hang, hang_add_finding(hang, HANG_NO_DUMP, *rank, suspect->stall));
    }

    if (suspects.n && !hang->verdict.findings.n)
        say_undecided(
            hang, hang_add_finding(hang, HANG_UNDECIDED, -1, absent[suspects.v[0]].stall),
            "The waits end at ranks that left no dump, and any of them may only be waiting for another",
            &suspects);
    vec_each (rank, &suspects)
        hang_explain(absent[*rank].stall);

    vec_free(&suspects);
    xfree(absent);
}
