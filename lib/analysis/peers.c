#include "analysis/peers.h"

/* The median of so many peers is as good as that of all. */
enum { MAX_PEERS = 8 };
/* A rank is compared with the first ranks of so many cohorts, which keeps the time linear. */
enum { MAX_LEADERS = 64 };
/* Two ranks are alike if each spends this share of its time in kernels that the other runs too. A rank that
 * is left alone joins the nearest cohort, if that reaches the second share. */
#define ALIKE 0.97
#define NEAR_ENOUGH 0.6

struct sorter_of_ranks {
    const struct job *job;
    struct cohorts cohorts;
    bool *runs;              /* by name; all false between uses */
    size_t first_by_kernels; /* the cohorts before it are stages */
};

/* The share of a's kernel time in kernels that b runs too. */
static double share_in_common(const struct rank *a, const struct rank *b, bool *runs)
{
    vec_each (kernel, &b->summary.kernels)
        runs[kernel->name] = true;

    double common = 0, all = 0;
    vec_each (kernel, &a->summary.kernels) {
        all += kernel->total;
        if (runs[kernel->name])
            common += kernel->total;
    }

    vec_each (kernel, &b->summary.kernels)
        runs[kernel->name] = false;
    return all > 0 && b->summary.kernels.n ? common / all : 1;
}

/* The most alike cohort but the rank's own, if it passes `least`; else NO_COHORT. */
static size_t most_alike(const struct sorter_of_ranks *s, size_t index, double least)
{
    const struct rank *rank = &s->job->ranks.v[index];
    size_t best = NO_COHORT, end = MIN(s->cohorts.members.n, s->first_by_kernels + MAX_LEADERS);

    for (size_t i = s->first_by_kernels; i < end; i++) {
        const id_vec *members = &s->cohorts.members.v[i];
        if (!members->n || members->v[0] == index)
            continue;

        const struct rank *leader = &s->job->ranks.v[members->v[0]];
        double alike = share_in_common(rank, leader, s->runs), back = share_in_common(leader, rank, s->runs);
        if (MIN(alike, back) > least) {
            least = MIN(alike, back);
            best = i;
        }
    }
    return best;
}

static void join(struct cohorts *cohorts, size_t rank, size_t cohort)
{
    while (cohorts->members.n <= cohort)
        vec_push(&cohorts->members, (id_vec){0});
    vec_push(&cohorts->members.v[cohort], (uint32_t)rank);
    cohorts->of_rank[rank] = cohort;
}

struct cohorts cohorts_of(const struct job *job, const struct matching *m)
{
    struct sorter_of_ranks s = {
        job, {xcalloc(job->ranks.n, sizeof(size_t))}, xcalloc(job->names.items.n + 1, 1)};
    for (size_t i = 0; i < job->ranks.n; i++) {
        s.cohorts.of_rank[i] = NO_COHORT;
        if (job->ranks.v[i].steps.n && m->ranks[i].stage != NONE)
            join(&s.cohorts, i, (size_t)m->ranks[i].stage);
    }

    s.first_by_kernels = s.cohorts.members.n;
    for (size_t i = 0; i < job->ranks.n; i++) {
        if (!job->ranks.v[i].steps.n || m->ranks[i].stage != NONE)
            continue;
        size_t cohort = most_alike(&s, i, ALIKE);
        join(&s.cohorts, i, cohort == NO_COHORT ? s.cohorts.members.n : cohort);
    }

    for (size_t i = s.first_by_kernels; i < s.cohorts.members.n; i++) {
        id_vec *alone = &s.cohorts.members.v[i];
        size_t nearest = alone->n == 1 ? most_alike(&s, alone->v[0], NEAR_ENOUGH) : NO_COHORT;
        if (nearest != NO_COHORT) {
            alone->n = 0;
            join(&s.cohorts, alone->v[0], nearest);
        }
    }

    xfree(s.runs);
    return s.cohorts;
}

void cohorts_free(struct cohorts *cohorts)
{
    vec_each (members, &cohorts->members)
        vec_free(members);
    vec_free(&cohorts->members);
    xfree(cohorts->of_rank);
}

static void add_peers(id_vec *peers, const id_vec *members, size_t rank, const bool *excluded, size_t most)
{
    for (size_t i = 0; i < members->n && peers->n < most; i++)
        if (members->v[i] != rank && !excluded[members->v[i]])
            vec_push(peers, members->v[i]);
}

id_vec peers_of(const struct cohorts *cohorts, size_t rank, const bool *excluded)
{
    id_vec peers = {0};
    if (cohorts->of_rank[rank] != NO_COHORT)
        add_peers(&peers, &cohorts->members.v[cohorts->of_rank[rank]], rank, excluded, MAX_PEERS);
    if (peers.n)
        return peers;

    /* Each of the other cohorts gives about as many. */
    size_t from_each = MAX(MAX_PEERS / MAX(cohorts->members.n, 1U), 1U);
    vec_each (members, &cohorts->members)
        add_peers(&peers, members, rank, excluded, MIN(peers.n + from_each, (size_t)MAX_PEERS));
    return peers;
}
