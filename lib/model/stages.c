/* Pipeline stages: as the profiles state them, else from the chains of sends and receives. */
#include "base/sort.h"
#include "model/match.h"

struct stage_finder {
    const struct job *job;
    struct matching *m;
    id_vec *neighbours; /* by rank */
    bool *seen;         /* by rank */
};

SORT_DEFINE(sort_positions, uint32_t, *a < *b)

static void add_neighbour(id_vec *neighbours, uint32_t index)
{
    vec_each (known, neighbours)
        if (*known == index)
            return;
    vec_push(neighbours, index);
}

static void find_neighbours(struct stage_finder *f)
{
    vec_each (meeting, &f->m->meetings) {
        const struct matched_member *pair = &f->m->members.v[meeting->first];
        if (meeting->count != 2 ||
            !is_point_to_point_operation(kind_of(f->job, op_of(f->job, pair))->operation))
            continue;
        add_neighbour(&f->neighbours[pair[0].rank], pair[1].rank);
        add_neighbour(&f->neighbours[pair[1].rank], pair[0].rank);
    }
}

/* The ranks that `first` reaches, nearest first. The caller frees the list. */
static id_vec chain_from(const struct stage_finder *f, uint32_t first)
{
    id_vec chain = {0};
    vec_push(&chain, first);
    f->seen[first] = true;

    for (size_t i = 0; i < chain.n; i++) {
        vec_each (next, &f->neighbours[chain.v[i]]) {
            if (!f->seen[*next])
                vec_push(&chain, *next);
            f->seen[*next] = true;
        }
    }
    return chain;
}

static bool begins_by_receiving(const struct job *job, uint32_t index)
{
    vec_each (op, &job->ranks.v[index].comm_ops)
        if (is_point_to_point_operation(kind_of(job, op)->operation))
            return kind_of(job, op)->operation == OPERATION_RECEIVE;
    return false;
}

/* Puts a chain in the order of its stages. A line runs from the end that sends first, and a ring, as an
 * interleaved schedule makes, in the order of the ranks. Returns false for any other pattern. */
static bool order_chain(const struct stage_finder *f, id_vec *chain)
{
    id_vec ends = {0};
    bool branches = false;
    sort_positions(chain->v, chain->n);
    vec_each (index, chain) {
        branches |= f->neighbours[*index].n > 2;
        if (f->neighbours[*index].n == 1)
            vec_push(&ends, *index);
    }

    if (!branches && ends.n == 2) {
        bool reversed = begins_by_receiving(f->job, ends.v[0]) && !begins_by_receiving(f->job, ends.v[1]);
        vec_each (index, chain)
            f->seen[*index] = false;
        vec_free(chain);
        *chain = chain_from(f, ends.v[reversed]);
    }
    vec_free(&ends);
    return !branches;
}

/* A chain that lacks a rank would count from the wrong stage, so only the longest ones count. */
static void stages_from_chains(const struct job *job, struct matching *m)
{
    struct stage_finder f = {job, m, xcalloc(job->ranks.n, sizeof *f.neighbours),
                             xcalloc(job->ranks.n, sizeof *f.seen)};
    VEC(id_vec) chains = {0};
    find_neighbours(&f);

    for (uint32_t first = 0; first < job->ranks.n; first++) {
        if (f.seen[first] || !f.neighbours[first].n)
            continue;
        id_vec chain = chain_from(&f, first);
        if (!order_chain(&f, &chain))
            chain.n = 0;
        m->stage_count = MAX(m->stage_count, (int64_t)chain.n);
        vec_push(&chains, chain);
    }

    vec_each (chain, &chains) {
        for (size_t i = 0; (int64_t)chain->n == m->stage_count && i < chain->n; i++)
            m->ranks[chain->v[i]].stage = (int64_t)i;
        vec_free(chain);
    }

    for (size_t i = 0; i < job->ranks.n; i++)
        vec_free(&f.neighbours[i]);
    vec_free(&chains);
    xfree(f.neighbours);
    xfree(f.seen);
}

void find_stages(const struct job *job, struct matching *m)
{
    vec_each (rank, &job->ranks) {
        const struct rank_origin *origin = &rank->origin;
        if (origin->stage_count > 1 && origin->stage >= 0 && origin->stage < origin->stage_count) {
            m->ranks[rank_index(job, rank)].stage = origin->stage;
            m->stage_count = MAX(m->stage_count, origin->stage_count);
        }
    }

    if (!m->stage_count)
        stages_from_chains(job, m);
}
