#include "read/merged.h"

#include "base/sort.h"

/* What a process of the host does. */
struct process_work {
    uint32_t pid;
    unsigned kinds; /* of the spans of its lanes */
    int64_t rank;
};

typedef MAP(struct process_work) process_map;

/* Labels such as "[TP01] 501" give the order of the ranks. Other processes stay in the order of the file. */
static bool label_before(struct str a, struct str b)
{
    return str_starts(a, "[") && str_starts(b, "[") && strverscmp(a.p, b.p) < 0;
}

SORT_DEFINE_WITH(sort_by_label, struct process_work *, struct timeline,
                 label_before(timeline_text(context, (*a)->pid), timeline_text(context, (*b)->pid)))

static bool rank_by_name(struct merged *merged, const struct timeline *t, const struct profile *p)
{
    int64_t first = NONE;
    bool several = false;

    vec_each (lane, &t->lanes) {
        if (lane->rank >= 0 && first == NONE)
            first = lane->rank;
        several |= lane->rank >= 0 && lane->rank != first;
    }

    if (several)
        vec_each (lane, &t->lanes)
            vec_push(&merged->lane_ranks, lane->rank >= 0 ? lane->rank + p->rank_offset : NONE);
    return several;
}

static void find_work(process_map *processes, const struct timeline *t)
{
    vec_each (lane, &t->lanes) {
        struct process_work *process = map_at(processes, KEY(lane->host));
        process->pid = lane->host;
        process->rank = NONE;
        process->kinds |= lane->kinds;
    }
}

static bool is_rank(const struct process_work *process, const struct timeline *t)
{
    if (!process->pid)
        return false;
    if (process->kinds & DEVICE_KINDS)
        return true;
    return t->host_computes && (process->kinds & 1 << KIND_OP) && (process->kinds & 1 << KIND_STEP);
}

/* The first process takes the file's rank, and the others follow. */
static void rank_by_process(struct merged *merged, const struct timeline *t, const struct profile *p)
{
    process_map processes = {0};
    VEC(struct process_work *) ranks = {0};

    find_work(&processes, t);
    vec_each (process, &processes)
        if (is_rank(process, t))
            vec_push(&ranks, process);

    if (ranks.n > 1) {
        sort_by_label(ranks.v, ranks.n, t);
        for (size_t i = 0; i < ranks.n; i++)
            ranks.v[i]->rank = p->rank + (int64_t)i;
        vec_each (lane, &t->lanes)
            vec_push(&merged->lane_ranks, map_at(&processes, KEY(lane->host))->rank);
    }

    vec_free(&ranks);
    map_free(&processes);
}

static void list_ranks(struct merged *merged)
{
    int_vec all = {0};

    vec_each (rank, &merged->lane_ranks)
        if (*rank != NONE)
            vec_push(&all, *rank);
    sort_ints(all.v, all.n);

    vec_each (rank, &all)
        if (rank == all.v || rank[-1] != *rank)
            vec_push(&merged->ranks, *rank);
    vec_free(&all);
}

struct merged merged_ranks(const struct timeline *t, const struct profile *p)
{
    struct merged merged = {0};

    if (!p->rank_is_forced && !rank_by_name(&merged, t, p))
        rank_by_process(&merged, t, p);

    list_ranks(&merged);
    if (!merged.ranks.n)
        vec_push(&merged.ranks, p->rank);
    return merged;
}

const bool *merged_lanes(struct merged *merged, int64_t rank)
{
    const int_vec *lane_ranks = &merged->lane_ranks;
    if (!lane_ranks->n)
        return NULL;

    /* Lanes of no rank, such as the profiler's own, go with the first, so that nothing is lost. */
    merged->chosen = xrealloc(merged->chosen, lane_ranks->n, sizeof *merged->chosen);
    for (size_t i = 0; i < lane_ranks->n; i++)
        merged->chosen[i] =
            lane_ranks->v[i] == rank || (lane_ranks->v[i] == NONE && rank == merged->ranks.v[0]);
    return merged->chosen;
}

void merged_free(struct merged *merged)
{
    vec_free(&merged->ranks);
    vec_free(&merged->lane_ranks);
    xfree(merged->chosen);
}
