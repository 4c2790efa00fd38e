#include "analysis/quantiles.h"

#include "base/number.h"
#include "base/sort.h"
#include "base/spool.h"

/* The spool gets one in so many of the memory budget. */
enum { BUDGET_PARTS = 64 };

struct timed {
    int64_t time;
    size_t set;
};

struct quantile_set *quantiles_set(struct quantiles *q, size_t set)
{
    while (q->sets.n <= set)
        vec_push(&q->sets, (struct quantile_set){0});
    return &q->sets.v[set];
}

void quantiles_add(struct quantiles *q, size_t set, int64_t time)
{
    if (!q->times)
        q->times = spool_new(sizeof(struct timed), memory_budget() / BUDGET_PARTS);

    quantiles_set(q, set)->count++;
    spool_add(q->times, &(struct timed){time, set}, 1);
}

/* Takes the set's next time, and finds the quantiles that lie between the one before and this. */
static void pass_time(struct quantile_set *set, int64_t time)
{
    static const double shares[QUANTILE_COUNT] = {0, 0.25, 0.5, 0.75, 0.99, 1};
    const double neighbours[] = {(double)(set->seen ? set->last : time), (double)time};

    for (; set->found < QUANTILE_COUNT; set->found++) {
        double ahead = shares[set->found] * (double)(set->count - 1) - (double)set->seen;
        if (ahead > 0)
            break;
        set->at[set->found] = round_to_int(quantile(neighbours, 2, 1 + ahead));
    }

    set->seen++;
    set->last = time;
}

int quantiles_finish(struct quantiles *q)
{
    enum { BATCH = 256 };
    if (!q->times)
        return 0;

    struct timed batch[BATCH];
    struct spool_reader *reader = spool_open(q->times);
    for (size_t count; (count = spool_read(reader, batch, BATCH, INT64_MAX));)
        for (size_t i = 0; i < count; i++)
            pass_time(&q->sets.v[batch[i].set], batch[i].time);
    spool_close(reader);

    int status = spool_check(q->times);
    spool_free(q->times);
    q->times = NULL;
    return status;
}
