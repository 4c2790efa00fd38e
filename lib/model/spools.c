#include "model/spools.h"

/* The spools leave room for two windows. */
static const struct {
    size_t size;   /* of an item */
    size_t weight; /* the memory that modelling it takes, in host spans */
    size_t parts;  /* each of its spools gets one in so many of the budget */
} lists[LIST_COUNT] = {
    [LIST_WORK] = {sizeof(struct span), 8, 10},
    [LIST_HOST] = {sizeof(struct host_span), 1, 5},
    [LIST_WAITS] = {sizeof(struct recorded_wait), 1, 128},
    [LIST_TASKS] = {sizeof(struct task), 1, 32},
};

/* A rank's spools are keyed by time, and the job's by rank. */
struct spools {
    struct spool *of[LIST_COUNT];
    struct spool_reader *readers[LIST_COUNT]; /* of the job's: at the rank that is loaded next */
};

/* Calls an inline function with a `list` that is a constant, so that items are copied without a call. */
#define FOR_LIST(function, list, ...) \
    ((list) == LIST_HOST    ? function(LIST_HOST, __VA_ARGS__) \
     : (list) == LIST_WORK  ? function(LIST_WORK, __VA_ARGS__) \
     : (list) == LIST_WAITS ? function(LIST_WAITS, __VA_ARGS__) \
                            : function(LIST_TASKS, __VA_ARGS__))

/* The bytes before an item in a rank's spool. All but work begin with their key. */
HOT_INLINE size_t key_size(enum window_list list)
{
    return list == LIST_WORK ? sizeof(int64_t) : 0;
}

HOT_INLINE void add_to_list(enum window_list list, struct rank *rank, const void *item)
{
    if (list == LIST_HOST)
        vec_push(&rank->host, *(const struct host_span *)item);
    else if (list == LIST_WORK)
        vec_push(&rank->work, *(const struct span *)item);
    else if (list == LIST_WAITS)
        vec_push(&rank->recorded_waits, *(const struct recorded_wait *)item);
    else
        vec_push(&rank->tasks, *(const struct task *)item);
}

HOT_INLINE void add_to_own_spool(enum window_list list, struct rank *rank, const void *item)
{
    int64_t *room = spool_room(rank->spools->of[list], key_size(list) + lists[list].size);
    memcpy((char *)room + key_size(list), item, lists[list].size);

    if (list == LIST_WORK) {
        *room = issue_time(item);
        duties_add_work(rank, item);
    } else if (list == LIST_HOST) {
        duties_add_host_span(rank, item);
    }
}

static void add_to_rank(struct rank *rank, enum window_list list, const void *item)
{
    if (rank->spools)
        FOR_LIST(add_to_own_spool, list, rank, item);
    else
        FOR_LIST(add_to_list, list, rank, item);
}

static struct spools *spools_new(bool by_rank)
{
    struct spools *spools = xcalloc(1, sizeof *spools);
    for (enum window_list list = 0; list < LIST_COUNT; list++) {
        /* The job's spools are still held while those of a rank fill. */
        size_t budget = memory_budget() / lists[list].parts / (by_rank ? 4 : 1);
        spools->of[list] = spool_new((by_rank ? sizeof(int64_t) : key_size(list)) + lists[list].size, budget);
    }
    return spools;
}

void spools_free(struct spools *spools)
{
    for (enum window_list list = 0; spools && list < LIST_COUNT; list++) {
        spool_close(spools->readers[list]);
        spool_free(spools->of[list]);
    }
    xfree(spools);
}

int spools_check(const struct spools *spools)
{
    for (enum window_list list = 0; spools && list < LIST_COUNT; list++)
        if (spool_check(spools->of[list]))
            return -1;
    return 0;
}

static void spool_list(struct job *job, struct rank *rank, enum window_list list, const void *items,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const void *item = (const char *)items + i * lists[list].size;
        if (rank->spools) {
            add_to_rank(rank, list, item);
            continue;
        }

        int64_t *key = spool_room(job->spools->of[list], sizeof *key + lists[list].size);
        *key = rank->rank;
        memcpy(key + 1, item, lists[list].size);
    }
}

/* As a rule the input is one rank, which then skips the sort by rank. */
static void spool_all(struct job *job)
{
    if (!job->spools) {
        job->spools = spools_new(true);
        if (job->ranks.n == 1)
            job->ranks.v[0].spools = spools_new(false);
    }

    vec_each (rank, &job->ranks) {
        spool_list(job, rank, LIST_WORK, rank->work.v, rank->work.n);
        spool_list(job, rank, LIST_HOST, rank->host.v, rank->host.n);
        spool_list(job, rank, LIST_WAITS, rank->recorded_waits.v, rank->recorded_waits.n);
        spool_list(job, rank, LIST_TASKS, rank->tasks.v, rank->tasks.n);

        /* A rank that is still being read into its lists keeps the room. */
        if (rank->spools || (!rank->work.n && !rank->host.n))
            rank_free_window(rank);
        rank->work.n = rank->host.n = rank->recorded_waits.n = rank->tasks.n = 0;
    }
    job->held_size = 0;
}

void spools_add(struct job *job, struct rank *rank, enum window_list list, const void *item)
{
    add_to_rank(rank, list, item);
    rank->size += lists[list].weight;
    if (rank->spools || !job->streams)
        return;

    /* The lists are emptied often once that has begun, so that they stay small and in the cache. */
    size_t limit = job->spools ? WINDOW_SIZE / 16 + job->ranks.n : WINDOW_SIZE;
    job->held_size += lists[list].weight;
    if (job->held_size > limit)
        spool_all(job);
}

void spools_expect(struct job *job, struct rank *rank, size_t work, size_t host)
{
    if (!job->streams || job->spools)
        return;

    if (job->held_size + work * lists[LIST_WORK].weight + host * lists[LIST_HOST].weight > WINDOW_SIZE) {
        spool_all(job);
    } else {
        vec_reserve(&rank->work, rank->work.n + work);
        vec_reserve(&rank->host, rank->host.n + host);
    }
}

void spools_close_input(struct job *job)
{
    if (!job->spools)
        return;

    spool_all(job);
    vec_each (rank, &job->ranks)
        rank_free_window(rank);
    for (enum window_list list = 0; list < LIST_COUNT; list++)
        job->spools->readers[list] = spool_open(job->spools->of[list]);
}

static void take_from_job(const struct job *job, struct rank *rank, enum window_list list)
{
    struct spool_reader *reader = job->spools->readers[list];

    for (const int64_t *key; (key = spool_peek(reader)) && *key <= rank->rank;) {
        add_to_rank(rank, list, key + 1);
        spool_skip(reader, sizeof *key + lists[list].size);
    }
}

void spools_take_rank(const struct job *job, struct rank *rank)
{
    if (!job->spools)
        return;

    if (!rank->spools && rank->size > WINDOW_SIZE)
        rank->spools = spools_new(false);
    for (enum window_list list = 0; list < LIST_COUNT; list++)
        take_from_job(job, rank, list);
}

size_t spools_count(const struct rank *rank, enum window_list list)
{
    return spool_count(rank->spools->of[list]);
}

struct spool_reader *spools_open(const struct rank *rank, enum window_list list)
{
    return spool_open(rank->spools->of[list]);
}

HOT_INLINE size_t read_items(enum window_list list, struct spool_reader *reader, struct rank *rank,
                             size_t max, int64_t until, int64_t *latest)
{
    size_t count = 0;
    for (const char *next; count < max && (next = spool_peek(reader)) && spool_key_of(next) <= until;
         count++) {
        *latest = spool_key_of(next);
        add_to_list(list, rank, next + key_size(list));
        spool_skip(reader, key_size(list) + lists[list].size);
    }
    return count * lists[list].weight;
}

size_t spools_read(struct spool_reader *reader, struct rank *rank, enum window_list list, size_t max,
                   int64_t until, int64_t *latest)
{
    return FOR_LIST(read_items, list, reader, rank, max, until, latest);
}

void spools_peek(const struct spool_reader *reader, struct rank *rank, enum window_list list)
{
    const char *next = spool_peek(reader);
    if (next)
        add_to_list(list, rank, next + key_size(list));
}
