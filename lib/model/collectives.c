/* Matches collectives: by the profiler's own number where there is one, else by their order within the group
 * and the step. Anonymous operations must also end together. */
#include "base/sort.h"
#include "model/match.h"

/* Members of one collective overlap in time, to within this much, once a constant is taken off each clock. */
#define CLOCK_TOLERANCE INT64_C(200000)

/* Anonymous operations are collectives of all ranks only if so many of them end together, and most do. */
enum { MIN_ENDING_TOGETHER = 3 };
/* The members of a long collective end within this share of its transfer. */
#define END_SHARE 0.1

/* The operations that every member of a group has in the same order: those with one number, or of one step.
 */
struct series {
    uint32_t first_entry, entries;
    bool numbered, grouped;
};

struct entry {
    uint32_t series;
    struct matched_member member;
};

struct collector {
    const struct job *job;
    MAP(struct series) series;
    VEC(struct entry) entries; /* by rank, then time */

    /* Anonymous operations that their order would match, before their times are checked. */
    VEC(member_list) doubtful;
    MAP(int_vec) end_differences; /* by the first member's rank and another's; sorted before use */
};

SORT_DEFINE_WITH(sort_by_issue, uint32_t, struct comm_op, context[*a].issue < context[*b].issue)

/* All members issue their collectives in one order, though two streams or threads may start them in another.
 */
static id_vec order_of_issue(const struct rank *rank)
{
    id_vec order = {0};
    bool all_known = true;
    for (uint32_t i = 0; i < rank->comm_ops.n; i++) {
        vec_push(&order, i);
        all_known &= rank->comm_ops.v[i].issue != NONE || rank->comm_ops.v[i].step == NONE;
    }

    if (all_known)
        sort_by_issue(order.v, order.n, rank->comm_ops.v);
    return order;
}

static void collect_rank(struct collector *c, const struct rank *rank)
{
    step_index steps = index_steps(rank);
    id_vec order = order_of_issue(rank);

    vec_each (index, &order) {
        uint32_t i = *index;
        const struct comm_op *op = &rank->comm_ops.v[i];
        const struct comm_kind *kind = kind_of(c->job, op);
        if (is_point_to_point_operation(kind->operation))
            continue;

        const uint32_t *step = map_find(&steps, KEY(op->step));
        bool numbered = op->seq != NONE;
        int64_t job_step = step && !numbered ? (int64_t)rank->steps.v[*step].job_step : NONE;
        int64_t number = numbered ? op->seq : NONE;
        int64_t bare_step = step || numbered ? NONE : op->step;

        struct series *series =
            map_at(&c->series, KEY(rank->origin.replica, kind->group_id, number, job_step, bare_step));
        series->entries++;
        series->numbered = numbered;
        series->grouped = kind->group_id != 0;
        vec_push(&c->entries,
                 (struct entry){(uint32_t)(series - c->series.v), {(uint32_t)rank_index(c->job, rank), i}});
    }

    vec_free(&order);
    map_free(&steps);
}

/* The operations series by series, each still by rank and time. The caller frees them. */
static struct matched_member *sort_into_series(struct collector *c)
{
    struct matched_member *sorted = xcalloc(c->entries.n, sizeof *sorted);
    uint32_t next = 0;
    vec_each (series, &c->series) {
        series->first_entry = next;
        next += series->entries;
        series->entries = 0;
    }

    vec_each (entry, &c->entries) {
        struct series *series = &c->series.v[entry->series];
        sorted[series->first_entry + series->entries++] = entry->member;
    }
    return sorted;
}

/* A series in which each of `members` ranks has `length` operations. */
struct table {
    const struct matched_member *cells;
    size_t members, length;
};

static const struct matched_member *cell(const struct table *t, size_t member, size_t ordinal)
{
    return &t->cells[member * t->length + ordinal];
}

/* False when the ranks' counts differ. */
static bool as_table(const struct matched_member *cells, size_t count, struct table *t)
{
    size_t length = 1;
    while (length < count && cells[length].rank == cells[0].rank)
        length++;
    *t = (struct table){cells, count / length, length};

    if (count % length)
        return false;
    for (size_t i = 1; i < count; i++)
        if ((cells[i].rank != cells[i - 1].rank) != (i % length == 0))
            return false;
    return true;
}

static bool operations_agree(const struct job *job, const struct table *t)
{
    for (size_t member = 1; member < t->members; member++) {
        for (size_t i = 0; i < t->length; i++) {
            uint32_t first = kind_of(job, op_of(job, cell(t, 0, i)))->operation;
            uint32_t own = kind_of(job, op_of(job, cell(t, member, i)))->operation;
            if (first != own && first != OPERATION_UNKNOWN && own != OPERATION_UNKNOWN)
                return false;
        }
    }
    return true;
}

/* Whether one offset between the two members' clocks lets all their all-reduces overlap. It does not where
 * collectives that name no group are really those of different groups. */
static bool could_meet(const struct job *job, const struct table *t, size_t member)
{
    int64_t lowest = INT64_MIN, highest = INT64_MAX;
    for (size_t i = 0; i < t->length; i++) {
        const struct comm_op *a = op_of(job, cell(t, 0, i)), *b = op_of(job, cell(t, member, i));
        if (!holds_all_members(kind_of(job, a)->operation))
            continue;
        lowest = MAX(lowest, a->ts - (b->ts + b->dur));
        highest = MIN(highest, a->ts + a->dur - b->ts);
    }
    return lowest <= highest || lowest - highest <= CLOCK_TOLERANCE;
}

/* Collectives that name no group are taken for the whole job's, which needs most of the job. */
static bool is_whole_job(const struct job *job, const struct matching *m, const struct table *t)
{
    if ((int64_t)t->members * 2 < m->world_size && t->members > 1)
        return false;
    for (size_t member = 1; member < t->members; member++)
        if (!could_meet(job, t, member))
            return false;
    return true;
}

static bool has_whole_job(const struct job *job, const struct matching *m)
{
    return m->world_size > 0 && (int64_t)job->ranks.n >= m->world_size;
}

static bool are_anonymous(const struct job *job, const struct matched_member *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_anonymous(job, op_of(job, &members[i])))
            return false;
    return true;
}

static int64_t end_difference(const struct job *job, const struct matched_member *a,
                              const struct matched_member *b)
{
    return op_of(job, a)->ts + op_of(job, a)->dur - (op_of(job, b)->ts + op_of(job, b)->dur);
}

static void add_doubtful(struct collector *c, const struct matched_member *members, size_t count)
{
    member_list list = {0};
    for (size_t i = 0; i < count; i++) {
        int_vec *differences = map_at(&c->end_differences, KEY(members[0].rank, members[i].rank));
        vec_push(differences, end_difference(c->job, &members[0], &members[i]));
        vec_push(&list, members[i]);
    }
    vec_push(&c->doubtful, list);
}

/* The median difference between two ranks' ends is taken for that between their clocks. */
static bool end_together(const struct collector *c, const member_list *members)
{
    int64_t transfer = INT64_MAX, apart = 0;
    vec_each (member, members) {
        const int_vec *usual = map_find(&c->end_differences, KEY(members->v[0].rank, member->rank));
        apart = MAX(apart, llabs(end_difference(c->job, members->v, member) - usual->v[usual->n / 2]));
        transfer = MIN(transfer, op_of(c->job, member)->dur);
    }
    return apart <= END_TOLERANCE || (double)apart <= END_SHARE * (double)transfer;
}

static void match_doubtful(struct collector *c, struct matching *m)
{
    vec_each (differences, &c->end_differences)
        sort_ints(differences->v, differences->n);

    size_t together = 0;
    vec_each (members, &c->doubtful)
        together += end_together(c, members);
    bool borne_out = together >= MIN_ENDING_TOGETHER && together * 2 > c->doubtful.n;

    vec_each (members, &c->doubtful) {
        if (borne_out && end_together(c, members))
            add_meeting(m, members->v, members->n, has_whole_job(c->job, m));
        vec_free(members);
    }

    vec_each (differences, &c->end_differences)
        vec_free(differences);
    map_free(&c->end_differences);
    vec_free(&c->doubtful);
}

static void match_series(struct collector *c, struct matching *m, const struct series *series,
                         const struct matched_member *cells)
{
    const struct job *job = c->job;
    struct table t;
    if (!as_table(cells, series->entries, &t) || !operations_agree(job, &t)) {
        m->mismatches.uneven_steps++;
        return;
    }

    int64_t size = kind_of(job, op_of(job, cells))->group_size;
    if (size > 0 && (int64_t)t.members > size) {
        m->mismatches.overfull_groups++;
        return;
    }
    if (!series->grouped && !series->numbered && !is_whole_job(job, m, &t))
        return;

    /* With the whole job here, a member that lacks a numbered collective did not record it. */
    bool whole_job = has_whole_job(job, m);
    if (series->numbered && whole_job && (int64_t)t.members < size) {
        m->mismatches.uneven_steps++;
        if (t.members == 1)
            return;
    }

    /* A group of unknown size is whole if the job is. */
    bool complete = (int64_t)t.members == size;
    if (size <= 0)
        complete = t.members > 1 && whole_job;

    struct matched_member *members = xcalloc(t.members, sizeof *members);
    for (size_t i = 0; i < t.length; i++) {
        for (size_t member = 0; member < t.members; member++)
            members[member] = *cell(&t, member, i);
        if (t.members > 1 && are_anonymous(job, members, t.members))
            add_doubtful(c, members, t.members);
        else
            add_meeting(m, members, t.members, complete);
    }
    xfree(members);
}

void match_collectives(const struct job *job, struct matching *m)
{
    struct collector c = {job};
    vec_each (rank, &job->ranks)
        collect_rank(&c, rank);

    struct matched_member *sorted = sort_into_series(&c);
    vec_each (series, &c.series)
        match_series(&c, m, series, sorted + series->first_entry);
    match_doubtful(&c, m);

    xfree(sorted);
    map_free(&c.series);
    vec_free(&c.entries);
}
