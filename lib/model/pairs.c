/* Pairs sends with receives: by their order where they name their peers, else by their ends. */
#include "base/sort.h"
#include "model/match.h"

/* A difference between two ends speaks against a pair so many times more than a long transfer does. */
#define WEIGHT_OF_ENDS 10.0
/* In a larger job, only a few ranks are tried against all others, and the rest at the distances found. */
enum { MAX_RANKS_TO_TRY_ALL = 64, SAMPLED_RANKS = 4 };

/* The sends from one rank to another in one step, and their receives. A batch of both may go either way, so
 * batches have a channel of their own, in which the lower rank counts as the sender. */
struct channel {
    member_list sends, receives;
};

void pair_named_peers(const struct job *job, struct matching *m)
{
    MAP(struct channel) channels = {0};
    vec_each (rank, &job->ranks) {
        step_index steps = index_steps(rank);

        for (uint32_t i = 0; i < rank->comm_ops.n; i++) {
            const struct comm_op *op = &rank->comm_ops.v[i];
            enum operation operation = kind_of(job, op)->operation;
            if (op->peer == NONE || !is_point_to_point_operation(operation))
                continue;

            bool batch = operation == OPERATION_SEND_RECEIVE;
            bool sends = batch ? rank->rank < op->peer : operation == OPERATION_SEND;
            const uint32_t *step = map_find(&steps, KEY(op->step));
            int64_t job_step = step ? (int64_t)rank->steps.v[*step].job_step : NONE;
            int64_t from = sends ? rank->rank : op->peer, to = sends ? op->peer : rank->rank;
            struct channel *channel = map_at(&channels, KEY(from, to, job_step, batch));
            member_list *side = sends ? &channel->sends : &channel->receives;
            vec_push(side, (struct matched_member){(uint32_t)rank_index(job, rank), i});
        }
        map_free(&steps);
    }

    vec_each (channel, &channels) {
        for (size_t i = 0; channel->sends.n == channel->receives.n && i < channel->sends.n; i++)
            add_meeting(m, (struct matched_member[]){channel->sends.v[i], channel->receives.v[i]}, 2, true);
        vec_free(&channel->sends);
        vec_free(&channel->receives);
    }
    map_free(&channels);
}

/* An operation that names no partner, on the job's clock. */
struct loose_end {
    int64_t start, end;
    struct matched_member member;
    struct loose_end *partner; /* the best so far, or NULL */
    double cost;               /* of that pair */
};

typedef VEC(struct loose_end) loose_list;

/* Two ranks that may be neighbours. */
struct candidate {
    uint32_t a, b;
    double cost; /* the median over their pairs; the lower, the likelier */
};

struct pairer {
    const struct job *job;
    struct matching *m;
    loose_list *loose; /* by rank, in the order of their ends */
    VEC(struct candidate) candidates;
};

SORT_DEFINE(sort_by_end, struct loose_end, a->end < b->end)
SORT_DEFINE(sort_by_cost, struct candidate, a->cost < b->cost)

static loose_list loose_ends_of(const struct pairer *p, uint32_t index)
{
    const struct rank *rank = &p->job->ranks.v[index];
    loose_list loose = {0};

    for (uint32_t i = 0; i < rank->comm_ops.n; i++) {
        const struct comm_op *op = &rank->comm_ops.v[i];
        struct matched_member member = {index, i};
        int64_t start = op->ts + p->m->ranks[index].shift;
        /* In a larger job it takes too long to rule out a third member. */
        bool too_many = is_anonymous(p->job, op) && p->job->ranks.n > MAX_RANKS_TO_TRY_ALL;
        if (lacks_partner(p->job, p->m, member) && !too_many)
            vec_push(&loose, (struct loose_end){start, start + op->dur, member});
    }
    sort_by_end(loose.v, loose.n);
    return loose;
}

/* Whether what the profiles say of the two allows that they are partners. */
static bool may_be_partners(const struct job *job, struct matched_member a, struct matched_member b)
{
    const struct comm_op *op_a = op_of(job, &a), *op_b = op_of(job, &b);
    const struct comm_kind *kind_a = kind_of(job, op_a), *kind_b = kind_of(job, op_b);
    const struct rank *rank_a = &job->ranks.v[a.rank], *rank_b = &job->ranks.v[b.rank];

    if (kind_a->group_id != kind_b->group_id || rank_a->origin.replica != rank_b->origin.replica)
        return false;
    if ((op_a->peer != NONE && op_a->peer != rank_b->rank) ||
        (op_b->peer != NONE && op_b->peer != rank_a->rank))
        return false;
    return kind_a->operation != kind_b->operation ||
           (kind_a->operation != OPERATION_SEND && kind_a->operation != OPERATION_RECEIVE);
}

/* What speaks against the pair, or -1 if they do not end together: a long transfer within half of its length.
 * Two ranks of one stage also end together, but both after a long wait. */
static double cost_of_pair(const struct loose_end *a, const struct loose_end *b)
{
    int64_t transfer = MIN(a->end - a->start, b->end - b->start);
    int64_t apart = llabs(a->end - b->end);
    if (apart > MAX(END_TOLERANCE, transfer / 2))
        return -1;
    return (double)transfer + WEIGHT_OF_ENDS * (double)apart;
}

static bool would_take(const struct loose_end *loose, double cost)
{
    return !loose->partner || cost < loose->cost;
}

/* The operation of rank `b` that fits `own` best, among those that end nearest to it; or NULL. With
 * `unless_taken`, none that has a better partner. */
static struct loose_end *best_partner(const struct pairer *p, const struct loose_end *own, uint32_t b,
                                      bool unless_taken)
{
    enum { REACH = 4 };
    const loose_list *others = &p->loose[b];
    struct loose_end *best = NULL;
    size_t nearest;
    FIRST_WHERE(nearest, others->n, others->v[nearest].end >= own->end);

    for (size_t i = nearest > REACH ? nearest - REACH : 0; i < MIN(nearest + REACH, others->n); i++) {
        struct loose_end *other = &others->v[i];
        double cost = cost_of_pair(own, other);
        if (cost < 0 || (unless_taken && !would_take(other, cost)) ||
            !may_be_partners(p->job, own->member, other->member))
            continue;
        if (!best || cost < cost_of_pair(own, best))
            best = other;
    }
    return best;
}

/* The median cost of the pairs that the two ranks' free operations would make, or -1 if those are too few. */
static double cost_of_neighbours(const struct pairer *p, uint32_t a, uint32_t b)
{
    double_vec costs = {0};
    vec_each (own, &p->loose[a]) {
        const struct loose_end *other = own->partner ? NULL : best_partner(p, own, b, true);
        if (other && !other->partner)
            vec_push(&costs, cost_of_pair(own, other));
    }

    double enough = MIN_SHARE_PAIRED * (double)MIN(p->loose[a].n, p->loose[b].n);
    double cost = costs.n && (double)costs.n >= enough ? median(costs.v, costs.n) : -1;
    vec_free(&costs);
    return cost;
}

static void try_neighbours(struct pairer *p, uint32_t a, uint32_t b)
{
    double cost = cost_of_neighbours(p, a, b);
    if (cost >= 0)
        vec_push(&p->candidates, (struct candidate){a, b, cost});
}

static void try_all(struct pairer *p, const id_vec *ranks, size_t first_count)
{
    for (size_t i = 0; i < first_count; i++)
        for (size_t k = i + 1; k < ranks->n; k++)
            try_neighbours(p, ranks->v[i], ranks->v[k]);
    sort_by_cost(p->candidates.v, p->candidates.n);
}

/* Frameworks lay stages out at a fixed distance of ranks. */
static void try_at_best_distance(struct pairer *p, const id_vec *ranks)
{
    try_all(p, ranks, SAMPLED_RANKS);
    int_vec distances = {0};
    for (size_t i = 0; i < MIN(p->candidates.n, (size_t)SAMPLED_RANKS); i++)
        vec_push(&distances,
                 p->job->ranks.v[p->candidates.v[i].b].rank - p->job->ranks.v[p->candidates.v[i].a].rank);
    sort_ints(distances.v, distances.n);

    p->candidates.n = 0;
    for (size_t i = 0; distances.n && i < ranks->n; i++) {
        const struct rank *other =
            job_rank(p->job, p->job->ranks.v[ranks->v[i]].rank + distances.v[distances.n / 2]);
        if (other)
            try_neighbours(p, ranks->v[i], (uint32_t)rank_index(p->job, other));
    }
    sort_by_cost(p->candidates.v, p->candidates.n);
    vec_free(&distances);
}

static void set_partner(struct loose_end *own, struct loose_end *partner)
{
    if (own->partner)
        own->partner->partner = NULL;
    own->partner = partner;
    own->cost = cost_of_pair(own, partner);
}

/* Stages 0 and 1 exchange at about the time when 2 and 3 do, so 1 and 2 may take operations that are not
 * theirs. A pair therefore gives way to a better one. */
static void pair_neighbours(struct pairer *p, const struct candidate *c)
{
    /* Likelier neighbours may have taken their operations meanwhile. */
    if (cost_of_neighbours(p, c->a, c->b) < 0)
        return;

    vec_each (own, &p->loose[c->a]) {
        struct loose_end *other = best_partner(p, own, c->b, true);
        if (other && would_take(own, cost_of_pair(own, other))) {
            set_partner(own, other);
            set_partner(other, own);
        }
    }
}

/* Whether the pair may be a part of a larger collective, as a third rank ends an operation with it. */
static bool has_third_member(const struct pairer *p, const struct loose_end *own)
{
    if (!is_anonymous(p->job, op_of(p->job, &own->member)))
        return false;

    for (uint32_t i = 0; i < p->job->ranks.n; i++)
        if (i != own->member.rank && i != own->partner->member.rank && best_partner(p, own, i, false))
            return true;
    return false;
}

static void add_pairs(struct pairer *p, uint32_t index)
{
    bool whole_job = (int64_t)p->job->ranks.n >= p->m->world_size;

    vec_each (own, &p->loose[index]) {
        if (!own->partner || own->partner->member.rank < index || has_third_member(p, own))
            continue;

        bool complete = whole_job || !is_anonymous(p->job, op_of(p->job, &own->member));
        add_meeting(p->m, (struct matched_member[]){own->member, own->partner->member}, 2, complete);
        /* They met by their own clocks, so those agree. */
        merge_clocks(p->m, index, own->partner->member.rank, 0);
    }
}

void pair_by_ends(const struct job *job, struct matching *m)
{
    struct pairer p = {job, m, xcalloc(job->ranks.n, sizeof *p.loose)};
    id_vec ranks = {0};
    for (uint32_t i = 0; i < job->ranks.n; i++) {
        p.loose[i] = loose_ends_of(&p, i);
        if (p.loose[i].n)
            vec_push(&ranks, i);
    }

    if (ranks.n <= MAX_RANKS_TO_TRY_ALL)
        try_all(&p, &ranks, ranks.n);
    else
        try_at_best_distance(&p, &ranks);
    vec_each (candidate, &p.candidates)
        pair_neighbours(&p, candidate);
    vec_each (index, &ranks)
        add_pairs(&p, *index);

    for (size_t i = 0; i < job->ranks.n; i++)
        vec_free(&p.loose[i]);
    xfree(p.loose);
    vec_free(&p.candidates);
    vec_free(&ranks);
}
