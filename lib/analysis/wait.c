#include "analysis/wait.h"

#include "analysis/transfers.h"
#include "base/message.h"

struct wait {
    int64_t rank, step, ts, peer, wait;
    uint32_t name, group;
    bool local_peer;
};

static void put_wait(struct buf *out, const struct job *job, const struct wait *wait)
{
    put_begin(out, "comm_wait", wait->rank);
    put_int(out, "step", wait->step);
    put_name(out, "op_name", &job->names, wait->name);
    put_name(out, "group_name", &job->names, wait->group);
    put_int(out, "ts", wait->ts);
    put_int(out, "peer", wait->peer);
    put_text(out, "peer_scope", wait->local_peer ? "group" : "job");
    put_int(out, "wait", wait->wait);
    put_end(out);
}

/* The wait, summed by plane and peer, that is longest. */
static struct action longest_wait(const struct operator_pass *pass)
{
    MAP(int64_t) sums = {0};
    struct action longest = {0};
    vec_each (action, &pass->actions) {
        const struct task *task = action->task;
        if (is_transfer(action) || task->dst == NONE || task->dst == task->src)
            continue;
        int64_t sum = *map_at(&sums, KEY(task->plane, task->dst)) += action->dur;
        if (sum > longest.dur)
            longest = (struct action){task, 0, sum};
    }
    map_free(&sums);
    return longest;
}

void waits_write_own(const struct job *job, const struct rank *rank, struct buf *out)
{
    for (struct operator_pass pass = {job, rank}; operator_next(&pass);) {
        struct action longest = longest_wait(&pass);
        if (!longest.task)
            continue;
        bool known = longest.task->global_dst != NONE;
        put_wait(out, job,
                 &(struct wait){rank->rank, pass.op->step, pass.op->start,
                                known ? longest.task->global_dst : longest.task->dst, longest.dur,
                                pass.op->name, pass.op->group,
                                !known && !numbers_are_global(rank, longest.task)});
    }
}

struct shortest {
    int64_t dur, rank;
};

/* The collectives that every member of a group must have in the same order: those of one step, or of one
 * name. */
struct series {
    size_t members, count; /* `count` is the first member's */
    int64_t expected;      /* members, or NONE */
    bool uneven, anonymous;
    VEC(struct shortest) shortest;
};

struct matcher {
    const struct job *job;
    MAP(struct series) series;
    MAP(size_t) counts; /* of the current rank, by series */
    int64_t world_size;
    size_t communicating;
};

struct series_key series_key(const struct job *job, const struct work *work)
{
    struct str group = job_text(job, work->group);
    /* Ascend names each collective alike on all members. Its numbered groups differ from rank to rank,
     * though. */
    bool named = str_starts(job_text(job, work->name), "hcom_"),
         numbered = parse_int(group) != NONE && group.n < 6;
    return (struct series_key){named ? work->name : 0, named ? NONE : work->step,
                               named && numbered ? 0 : work->group, work->group_ranks};
}

static struct series *series_of(struct matcher *m, const struct work *work, size_t *ordinal)
{
    if (work->kind != KIND_COMM || work_is_point_to_point(m->job, work))
        return NULL;
    struct series_key key = series_key(m->job, work);
    struct series *series = map_at(&m->series, KEY(key.name, key.step, key.group, key.ranks));
    series->expected = work->group_size;
    series->anonymous = !key.name && !key.group && !key.ranks;
    *ordinal = (*map_at(&m->counts, KEY(series - m->series.v)))++;
    return series;
}

static void add_member(struct matcher *m, const struct rank *rank)
{
    size_t ordinal;
    vec_each (work, &rank->work) {
        struct series *series = series_of(m, work, &ordinal);
        if (series && ordinal == series->shortest.n)
            vec_push(&series->shortest, (struct shortest){work->dur, rank->rank});
        else if (series && work->dur < series->shortest.v[ordinal].dur)
            series->shortest.v[ordinal] = (struct shortest){work->dur, rank->rank};
    }
    vec_each (count, &m->counts) {
        struct series *series = &m->series.v[map_ints(&m->counts, count)[0]];
        series->uneven |= series->members && series->count != *count;
        series->count = series->members++ ? series->count : *count;
    }
    m->world_size = MOST(m->world_size, rank->world_size);
    map_free(&m->counts);
}

/* Collectives that name no group are taken for the whole job's, which needs the whole job. */
static bool is_matched(const struct matcher *m, const struct series *series)
{
    return series->members > 1 && !series->uneven &&
           !(series->anonymous && (int64_t)series->members * 2 < m->world_size);
}

static void write_matched(struct matcher *m, const struct rank *rank, struct buf *out)
{
    size_t ordinal;
    vec_each (work, &rank->work) {
        const struct series *series = series_of(m, work, &ordinal);
        const struct shortest *last = series && is_matched(m, series) ? &series->shortest.v[ordinal] : NULL;
        if (last && work->dur > last->dur)
            put_wait(out, m->job,
                     &(struct wait){rank->rank, work->step, work->ts, last->rank, work->dur - last->dur,
                                    work->name, work->group, false});
    }
    map_free(&m->counts);
}

static void warn_of_gaps(const struct matcher *m)
{
    size_t matched = 0, incomplete = 0, uneven = 0;
    vec_each (series, &m->series) {
        int64_t expected = series->anonymous ? m->world_size : series->expected;
        matched += is_matched(m, series) ? series->count : 0;
        incomplete += (int64_t)series->members < expected ? series->count : 0;
        uneven += series->uneven;
    }
    warning(uneven, "left out a step of a group, because its members' counts of collectives differ");
    warning(
        matched ? incomplete : 0,
        "members are missing from a collective, so the rank that came last may be one with no profile here");
    if (!matched && m->world_size > (int64_t)m->communicating)
        warning(1,
                "no collective could be matched across ranks: members are missing, with %zu of %lld ranks "
                "here; give all ranks of a group",
                m->communicating, (long long)m->world_size);
    else if (!matched)
        warning(1, "no collective could be matched across ranks; give all ranks of a group, or record Ascend "
                   "at level 1, where one rank is enough");
}

bool waits_write(const struct job *job, struct buf *out)
{
    struct matcher m = {.job = job};
    bool communicates = false, must_match = false;
    vec_each (rank, &job->ranks) {
        bool has_spans = false;
        vec_each (work, &rank->work)
            has_spans |= work->kind == KIND_COMM;
        m.communicating += has_spans;
        communicates |= has_spans || rank->tasks.n;
        must_match |= has_spans && !rank->tasks.n;
        add_member(&m, rank);
    }
    vec_each (rank, &job->ranks) {
        if (rank->tasks.n)
            waits_write_own(job, rank, out);
        else
            write_matched(&m, rank, out);
    }
    if (must_match)
        warn_of_gaps(&m);
    vec_each (series, &m.series)
        vec_free(&series->shortest);
    map_free(&m.series);
    return communicates;
}
