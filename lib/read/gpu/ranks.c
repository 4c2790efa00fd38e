/* Which processes of a recording are ranks, and which rank each is. */
#include "base/message.h"
#include "base/sort.h"
#include "read/finish.h"
#include "read/gpu/recording.h"
#include "read/kineto/kineto.h"

typedef VEC(struct gpu_process *) rank_list;

static bool device_before(const struct gpu_process *a, const struct gpu_process *b)
{
    if (a->device != b->device)
        return a->device < b->device;
    return a->pid < b->pid;
}

SORT_DEFINE(sort_by_device, struct gpu_process *, device_before(*a, *b))
SORT_DEFINE(sort_by_own_rank, struct gpu_process *, (*a)->own_rank < (*b)->own_rank)

/* Sorts them by those. */
static bool have_distinct_ranks(rank_list *ranks)
{
    sort_by_own_rank(ranks->v, ranks->n);
    for (size_t i = 0; i < ranks->n; i++) {
        int64_t rank = ranks->v[i]->own_rank;
        if (rank < 0 || rank > INT32_MAX || (i > 0 && rank == ranks->v[i - 1]->own_rank))
            return false;
    }
    return true;
}

/* The environment is that of the only rank, or that of a launcher which starts as many on each node. */
static void rank_by_environment(struct gpu_recording *r, const rank_list *ranks)
{
    struct job_place index = environment_place(&r->environment);
    int64_t node = environment_node(&r->environment);

    if (ranks->n == 1) {
        ranks->v[0]->own_rank = index.rank;
        r->world_size = index.world_size;
        return;
    }

    for (size_t i = 0; i < ranks->n; i++)
        ranks->v[i]->own_rank = node == NONE ? NONE : node * (int64_t)ranks->n + (int64_t)i;
}

/* The processes that are ranks, in their order. Either all of them have an own_rank afterwards, or none. */
static rank_list find_ranks(struct gpu_recording *r)
{
    rank_list ranks = {0};
    bool has_kernels = gpu_has_kernels(r);

    vec_each (process, &r->processes)
        if (has_kernels ? (*process)->has_kernels : (*process)->end != NONE)
            vec_push(&ranks, *process);

    if (!have_distinct_ranks(&ranks)) {
        sort_by_device(ranks.v, ranks.n);
        rank_by_environment(r, &ranks);
    }
    return ranks;
}

/* How far a process's rank lies from that of the file's first. */
static int64_t rank_distance(const rank_list *ranks, size_t index)
{
    int64_t first_own = ranks->v[0]->own_rank;
    return first_own == NONE ? (int64_t)index : ranks->v[index]->own_rank - first_own;
}

static struct memberships memberships_of(const struct gpu_recording *r, const rank_list *ranks,
                                         int64_t first_rank)
{
    /* A launcher's world is one of nodes. */
    int64_t launched = MAX(environment_place(&r->environment).world_size, 0) * (int64_t)ranks->n;
    struct memberships all = {.min_world_size = MAX(r->world_size, launched)};

    for (size_t i = 0; i < ranks->n; i++) {
        int64_t rank = first_rank + rank_distance(ranks, i);
        vec_each (item, &ranks->v[i]->memberships)
            vec_push(&all.list, (struct membership){item->communicator, rank, item->order});
        all.min_world_size = MAX(all.min_world_size, ranks->v[i]->min_world_size);
    }
    return all;
}

void gpu_survey(struct gpu_recording *r, struct survey *s)
{
    rank_list ranks = find_ranks(r);
    s->device_work = gpu_has_kernels(r) ? DEVICE_WORK_PRESENT : DEVICE_WORK_ABSENT;
    s->several_ranks = ranks.n > 1;
    s->is_empty = !ranks.n;

    if (ranks.n) {
        const struct gpu_process *first = ranks.v[0];
        s->rank = first->own_rank;
        s->world_size = r->world_size;
        s->memberships = memberships_of(r, &ranks, 0);
        s->fingerprint = hash_bytes(KEY(r->base, first->pid, first->start, first->end));
    }

    if (r->base && ranks.n) {
        s->pid = ranks.v[0]->pid;
        s->base = r->base;
        vec_each (process, &ranks)
            survey_cover(s, (*process)->start, (*process)->end);
    }
    vec_free(&ranks);
}

/* The first takes the rank that the file was given, and the others keep their distance from it. */
static void number_ranks(const rank_list *ranks, const struct profile *p)
{
    int64_t first_own = ranks->v[0]->own_rank;
    int64_t first = p->rank_is_guess && first_own != NONE ? first_own : p->rank;

    for (size_t i = 0; i < ranks->n; i++)
        ranks->v[i]->rank = p->rank_is_forced ? p->rank : first + rank_distance(ranks, i);
}

/* What the file states of its communicators comes first. Their users tell the rest. */
static communicator_map find_communicators(const struct gpu_recording *r, const rank_list *ranks,
                                           const struct profile *p)
{
    communicator_map communicators = {0};
    vec_each (process, ranks)
        communicators_add(&communicators, &(*process)->library_calls, (*process)->rank);
    if (p->rank_is_forced)
        return communicators;

    struct memberships own = memberships_of(r, ranks, ranks->v[0]->rank);
    member_map members = p->members ? members_parse(str_of(p->members)) : members_find(&own);
    vec_each (process, ranks)
        communicators_complete(&communicators, &(*process)->library_calls, &members);

    members_free(&members);
    vec_free(&own.list);
    return communicators;
}

static void warn_of_losses(const struct gpu_recording *r, const char *path)
{
    vec_each (each, &r->processes) {
        const struct gpu_process *process = *each;
        warning(process->untimed, "%s: dropped an event that has no start or no end", path);
        warning(process->rank == NONE && process->t.events.n,
                "%s: left out a process as a front end or a helper, because it runs no kernels and others do",
                path);
    }
}

/* What after_linking needs beside the timeline. */
struct explaining {
    library_calls *calls;
    const communicator_map *communicators;
};

static void explain_collectives(struct timeline *t, void *context)
{
    const struct explaining *explaining = context;
    explain_library_calls(t, explaining->calls, explaining->communicators);
}

static void finish_process(const struct reading *run, struct gpu_process *process,
                           const communicator_map *communicators, const char *path)
{
    struct explaining explaining = {&process->library_calls, communicators};
    struct producer producer = {.links = kineto_producer.links,
                                .plain_step_names = true,
                                .steps_by_own_start = !process->has_runtime_calls,
                                .after_linking = kineto_producer.after_linking,
                                .explain_more = explain_collectives,
                                .context = &explaining};

    producer.links.one_process = true;
    finish_timeline(run, &process->t, &producer, path);
}

/* The profile as that of one of its processes. It borrows all from `p`. */
static struct profile profile_of_rank(const struct profile *p, const struct gpu_recording *r,
                                      const struct gpu_process *process)
{
    struct profile one = *p;

    one.rank = process->rank;
    one.rank_offset = 0; /* the ranks in the lists of its groups have been moved already */
    if (p->own_rank != NONE)
        one.own_rank = p->own_rank + (process->rank - p->rank);
    /* The hash of a communicator is unique already. Files that share one are nodes of a job, not replicas. */
    if (process->memberships.n)
        one.replica = NONE;
    if (r->world_size > 0)
        one.world_size = r->world_size;
    return one;
}

void gpu_put(struct reading *run, const struct profile *p, struct gpu_recording *r, struct source source)
{
    rank_list ranks = find_ranks(r);

    /* A file with no events still has a source. */
    if (!ranks.n)
        vec_push(&ranks, gpu_process(r, STR("none")));
    number_ranks(&ranks, p);
    warn_of_losses(r, p->path);
    communicator_map communicators = find_communicators(r, &ranks, p);

    /* Each rank counts its steps from the same number. */
    int64_t first_step = run->first_step, next_step = first_step;
    vec_each (each, &ranks) {
        struct gpu_process *process = *each;
        struct profile one = profile_of_rank(p, r, process);

        run->first_step = first_step;
        finish_process(run, process, &communicators, p->path);
        put_timeline(run, &one, &process->t, source, r->base);
        next_step = MAX(next_step, run->first_step);

        timeline_free(&process->t);
        timeline_init(&process->t);
    }
    run->first_step = next_step;

    communicators_free(&communicators);
    vec_free(&ranks);
}
