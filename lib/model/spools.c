#include "model/spools.h"

#include "base/spool.h"

static const struct {
    size_t size;   /* of an item */
    size_t weight; /* the memory that modelling it takes, in host spans */
    size_t parts;  /* each of its spools gets one in so many of the budget */
} lists[LIST_COUNT] = {
    [LIST_WORK] = {sizeof(struct span), 8, 16},
    [LIST_HOST] = {sizeof(struct host_span), 1, 16},
    [LIST_WAITS] = {sizeof(struct recorded_wait), 1, 128},
    [LIST_TASKS] = {sizeof(struct task), 1, 32},
};

/* In a spool, a key stands before each item. A rank's spools are keyed by time, and the job's by rank. */
struct spools {
    struct spool *of[LIST_COUNT];
    struct spool_reader *readers[LIST_COUNT]; /* of the job's: at the rank that is loaded next */
};

typedef int64_t item_batch[ITEM_BATCH * (1 + sizeof(struct span) / sizeof(int64_t))];

static size_t keyed_size(enum window_list list)
{
    return sizeof(int64_t) + lists[list].size;
}

/* The key of the item at `index`. The item follows it. */
static int64_t *key_at(item_batch batch, enum window_list list, size_t index)
{
    return batch + index * keyed_size(list) / sizeof(int64_t);
}

/* Every item begins with its time. */
static int64_t time_of(enum window_list list, const void *item)
{
    if (list == LIST_WORK)
        return issue_time(item);
    return *(const int64_t *)item;
}

static void add_item(struct rank *rank, enum window_list list, const void *item)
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

static struct spools *spools_new(void)
{
    struct spools *spools = xcalloc(1, sizeof *spools);
    for (enum window_list list = 0; list < LIST_COUNT; list++)
        spools->of[list] = spool_new(keyed_size(list), memory_budget() / lists[list].parts);
    return spools;
}

void spools_free(struct spools *spools)
{
    for (enum window_list list = 0; spools && list < LIST_COUNT; list++) {
        if (spools->readers[list])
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

static void spool_list(struct job *job, const struct rank *rank, enum window_list list, const void *items,
                       size_t count)
{
    struct spool *spool = (rank->spools ? rank->spools : job->spools)->of[list];
    item_batch batch;

    for (size_t first = 0; first < count; first += ITEM_BATCH) {
        size_t taken = MIN(count - first, (size_t)ITEM_BATCH);
        for (size_t i = 0; i < taken; i++) {
            const void *item = (const char *)items + (first + i) * lists[list].size;
            int64_t *key = key_at(batch, list, i);
            *key = rank->spools ? time_of(list, item) : rank->rank;
            memcpy(key + 1, item, lists[list].size);
        }
        spool_add(spool, batch, taken);
    }
}

/* As a rule the input is one rank, which then skips the sort by rank. */
static void spool_all(struct job *job)
{
    if (!job->spools) {
        job->spools = spools_new();
        if (job->ranks.n == 1)
            job->ranks.v[0].spools = spools_new();
    }

    vec_each (rank, &job->ranks) {
        spool_list(job, rank, LIST_WORK, rank->work.v, rank->work.n);
        spool_list(job, rank, LIST_HOST, rank->host.v, rank->host.n);
        spool_list(job, rank, LIST_WAITS, rank->recorded_waits.v, rank->recorded_waits.n);
        spool_list(job, rank, LIST_TASKS, rank->tasks.v, rank->tasks.n);

        /* A rank that is still being read keeps the room. */
        if (!rank->work.n && !rank->host.n)
            rank_free_window(rank);
        rank->work.n = rank->host.n = rank->recorded_waits.n = rank->tasks.n = 0;
    }
    job->held_size = 0;
}

void spools_count_item(struct job *job, struct rank *rank, enum window_list list)
{
    /* The lists are emptied often once that has begun, so that they stay small and in the cache. */
    size_t limit = job->spools ? WINDOW_SIZE / 16 + job->ranks.n : WINDOW_SIZE;

    rank->size += lists[list].weight;
    job->held_size += lists[list].weight;
    if (job->streams && job->held_size > limit)
        spool_all(job);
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

/* Moves a rank's items out of the job's spool: into its own if it has one, else into its list. */
static void take_from_job(const struct job *job, struct rank *rank, enum window_list list)
{
    item_batch batch;

    for (size_t count; (count = spool_read(job->spools->readers[list], batch, ITEM_BATCH, rank->rank));) {
        for (size_t i = 0; i < count; i++) {
            int64_t *key = key_at(batch, list, i);
            if (rank->spools)
                *key = time_of(list, key + 1);
            else
                add_item(rank, list, key + 1);
        }

        if (rank->spools)
            spool_add(rank->spools->of[list], batch, count);
    }
}

void spools_take_rank(const struct job *job, struct rank *rank)
{
    if (!job->spools || rank->spools)
        return;

    if (rank->size > WINDOW_SIZE)
        rank->spools = spools_new();
    for (enum window_list list = 0; list < LIST_COUNT; list++)
        take_from_job(job, rank, list);
}

struct spool_reader *spools_open(const struct rank *rank, enum window_list list)
{
    return spool_open(rank->spools->of[list]);
}

size_t spools_read(struct spool_reader *reader, struct rank *rank, enum window_list list, size_t max,
                   int64_t until, int64_t *latest)
{
    item_batch batch;
    size_t count = spool_read(reader, batch, max, until);

    for (size_t i = 0; i < count; i++) {
        const int64_t *key = key_at(batch, list, i);
        add_item(rank, list, key + 1);
        *latest = *key;
    }
    return count * lists[list].weight;
}

void spools_peek(const struct spool_reader *reader, struct rank *rank, enum window_list list)
{
    const int64_t *key = spool_peek(reader);
    if (key)
        add_item(rank, list, key + 1);
}
