#include "model/match.h"

#include "model/borders.h"

void add_meeting(struct matching *m, const struct matched_member *members, size_t count, bool complete)
{
    struct meeting meeting = {(uint32_t)m->members.n, (uint32_t)count, complete};
    for (size_t i = 0; i < count; i++) {
        m->ranks[members[i].rank].meeting_of[members[i].op] = (uint32_t)m->meetings.n;
        vec_push(&m->members, members[i]);
    }
    vec_push(&m->meetings, meeting);
}

const struct matched_member *last_to_arrive(const struct job *job, const struct matching *m,
                                            const struct meeting *meeting)
{
    const struct matched_member *last = &m->members.v[meeting->first];
    meeting_each (member, m, meeting)
        if (op_of(job, member)->dur < op_of(job, last)->dur)
            last = member;
    return last;
}

bool holds_all_members(enum operation operation)
{
    switch (operation) {
    case OPERATION_ALL_REDUCE:
    case OPERATION_ALL_GATHER:
    case OPERATION_REDUCE_SCATTER:
    case OPERATION_BARRIER:
        return true;
    default:
        return false;
    }
}

bool is_anonymous(const struct job *job, const struct comm_op *op)
{
    const struct comm_kind *kind = kind_of(job, op);
    return kind->operation == OPERATION_UNKNOWN && !kind->group_id && op->seq == NONE;
}

bool lacks_partner(const struct job *job, const struct matching *m, struct matched_member member)
{
    const struct comm_op *op = op_of(job, &member);
    if (m->ranks[member.rank].meeting_of[member.op] != NO_ID)
        return false;
    return is_point_to_point_operation(kind_of(job, op)->operation) || is_anonymous(job, op);
}

static void count_mismatches(const struct job *job, struct matching *m)
{
    vec_each (rank, &job->ranks) {
        for (size_t i = 0; i < rank->comm_ops.n; i++) {
            uint32_t meeting = m->ranks[rank_index(job, rank)].meeting_of[i];
            if (meeting != NO_ID)
                m->mismatches.incomplete += !m->meetings.v[meeting].complete;
            else if (is_point_to_point_operation(kind_of(job, &rank->comm_ops.v[i])->operation))
                m->mismatches.point_to_point++;
            else
                m->mismatches.collectives++;
        }
    }
}

struct matching match_job(struct job *job)
{
    struct matching m = {.steps = find_job_steps(job),
                         .ranks = xcalloc(job->ranks.n, sizeof *m.ranks),
                         .rank_count = job->ranks.n};
    vec_each (rank, &job->ranks) {
        uint32_t *meeting_of = xcalloc(rank->comm_ops.n, sizeof *meeting_of);
        for (size_t i = 0; i < rank->comm_ops.n; i++)
            meeting_of[i] = NO_ID;
        m.ranks[rank_index(job, rank)] = (struct matched_rank){.meeting_of = meeting_of, .stage = NONE};
        m.world_size = MAX(m.world_size, rank->origin.world_size);
    }

    match_collectives(job, &m);
    pair_named_peers(job, &m);
    align_clocks(job, &m);
    pair_by_ends(job, &m);
    find_stages(job, &m);
    find_borders(job, &m);
    count_mismatches(job, &m);
    return m;
}

void matching_free(struct matching *m)
{
    for (size_t i = 0; i < m->rank_count; i++)
        xfree(m->ranks[i].meeting_of);
    xfree(m->ranks);
    vec_free(&m->steps);
    vec_free(&m->meetings);
    vec_free(&m->members);
}
