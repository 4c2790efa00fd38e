/* Pairs sends with receives: by their order where they name their peers, else by their ends. */
#include <math.h>

#include "base/sort.h"
#include "model/match.h"

/* A send and its receive end within this time of each other, on aligned clocks; a long transfer within half
 * of its length. */
#define END_TOLERANCE INT64_C(100000)
/* A difference between two ends speaks against a pair so many times more than a long transfer does. */
#define WEIGHT_OF_ENDS 10.0
/* Two ranks are neighbours only if this share of the operations of one of them pair up. Less may be chance.
 */
#define LEAST_SHARE_PAIRED 0.25
/* The differences between the ends of partners agree within this time, if only their clocks differ. */
#define SAME_DIFFERENCE INT64_C(20000)
enum { FEWEST_ENDS_FOR_CLOCK = 8, RANKS_TRIED_FOR_CLOCK = 2 };
/* In a larger job, only a few ranks are tried against all others, and the rest at the distances found. */
enum { MOST_RANKS_TO_TRY_ALL = 64, SAMPLED_RANKS = 4 };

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
            int64_t slot = step ? (int64_t)rank->steps.v[*step].slot : NONE;
            int64_t from = sends ? rank->rank : op->peer, to = sends ? op->peer : rank->rank;
            struct channel *channel = map_at(&channels, KEY(from, to, slot, batch));
            member_list *side = sends ? &channel->sends : &channel->receives;
            vec_push(side, (struct matched_member){(uint32_t)place_of(job, rank), i});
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

/* An operation that has no partner yet, on the job's clock. */
struct loose_end {
    int64_t start, end;
    uint32_t op;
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

static loose_list loose_ends_of(const struct pairer *p, const struct rank *rank)
{
    const struct matched_rank *matched = &p->m->ranks[place_of(p->job, rank)];
    loose_list loose = {0};

    for (uint32_t i = 0; i < rank->comm_ops.n; i++) {
        const struct comm_op *op = &rank->comm_ops.v[i];
        int64_t start = op->ts + matched->shift;
        if (matched->meeting_of[i] == NO_ID && is_point_to_point_operation(kind_of(p->job, op)->operation))
            vec_push(&loose, (struct loose_end){start, start + op->dur, i});
    }
    sort_by_end(loose.v, loose.n);
    return loose;
}

static bool is_free(const struct pairer *p, struct matched_member member)
{
    return p->m->ranks[member.rank].meeting_of[member.op] == NO_ID;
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
    return kind_a->operation != kind_b->operation || kind_a->operation == OPERATION_SEND_RECEIVE;
}

/* What speaks against the pair, or -1 if they do not end together. Two ranks of one stage also end together,
 * but both after a long wait. */
static double cost_of_pair(const struct loose_end *a, const struct loose_end *b)
{
    int64_t transfer = LEAST(a->end - a->start, b->end - b->start);
    int64_t apart = llabs(a->end - b->end);
    if (apart > MOST(END_TOLERANCE, transfer / 2))
        return -1;
    return (double)transfer + WEIGHT_OF_ENDS * (double)apart;
}

/* The free operation of rank `b` that fits `own` best, among those that end nearest to it; or NULL. */
static const struct loose_end *best_partner(const struct pairer *p, uint32_t a, const struct loose_end *own,
                                            uint32_t b, double *cost)
{
    enum { REACH = 4 };
    const loose_list *others = &p->loose[b];
    const struct loose_end *best = NULL;
    size_t nearest;
    FIRST_WHERE(nearest, others->n, others->v[nearest].end >= own->end);

    for (size_t i = nearest > REACH ? nearest - REACH : 0; i < LEAST(nearest + REACH, others->n); i++) {
        struct matched_member other = {b, others->v[i].op};
        double fit = cost_of_pair(own, &others->v[i]);
        if (fit < 0 || !is_free(p, other) ||
            !may_be_partners(p->job, (struct matched_member){a, own->op}, other))
            continue;
        if (!best || fit < *cost) {
            best = &others->v[i];
            *cost = fit;
        }
    }
    return best;
}

/* The median cost of the pairs that the two ranks' free operations would make, or -1 if those are too few. */
static double cost_of_neighbours(const struct pairer *p, uint32_t a, uint32_t b)
{
    double_vec costs = {0};
    double cost = 0;
    vec_each (own, &p->loose[a])
        if (is_free(p, (struct matched_member){a, own->op}) && best_partner(p, a, own, b, &cost))
            vec_push(&costs, cost);

    double enough = LEAST_SHARE_PAIRED * (double)LEAST(p->loose[a].n, p->loose[b].n);
    cost = costs.n && (double)costs.n >= enough ? median(costs.v, costs.n) : -1;
    vec_free(&costs);
    return cost;
}

/* How far the clock of rank `b` is behind that of `a`: the difference that the most of their ends share. */
struct clock_guess {
    uint32_t a, b;
    int64_t difference;
    size_t ends; /* that share it; 0 if too few do */
};

SORT_DEFINE(sort_guesses, struct clock_guess, a->ends > b->ends)

static struct clock_guess guess_clock(const struct pairer *p, uint32_t a, uint32_t b)
{
    enum { MOST_ENDS = 128, REACH = 8 };
    const loose_list *own = &p->loose[a], *others = &p->loose[b];
    size_t tried = LEAST(own->n, (size_t)MOST_ENDS);
    int_vec differences = {0};

    for (size_t i = 0; i < tried; i++) {
        size_t nearest;
        FIRST_WHERE(nearest, others->n, others->v[nearest].end >= own->v[i].end);
        for (size_t k = nearest > REACH ? nearest - REACH : 0; k < LEAST(nearest + REACH, others->n); k++)
            vec_push(&differences, own->v[i].end - others->v[k].end);
    }
    sort_ints(differences.v, differences.n);

    struct clock_guess best = {a, b};
    for (size_t first = 0, last = 0; last < differences.n; last++) {
        while (differences.v[last] - differences.v[first] > SAME_DIFFERENCE)
            first++;
        struct clock_guess guess = {a, b, differences.v[(first + last) / 2], last - first + 1};
        if (guess.ends > best.ends ||
            (guess.ends == best.ends && llabs(guess.difference) < llabs(best.difference)))
            best = guess;
    }

    if (best.ends < FEWEST_ENDS_FOR_CLOCK || (double)best.ends < LEAST_SHARE_PAIRED * (double)tried)
        best.ends = 0;
    vec_free(&differences);
    return best;
}

/* Moves rank `b`, and all that share its clock, onto the clock of `a`. */
static void join_clocks(struct pairer *p, uint32_t a, uint32_t b, int64_t difference)
{
    size_t joined = p->m->ranks[b].clock, kept = p->m->ranks[a].clock;
    for (size_t i = 0; joined != kept && i < p->m->rank_count; i++) {
        if (p->m->ranks[i].clock != joined)
            continue;
        p->m->ranks[i].clock = kept;
        p->m->ranks[i].shift += difference;
        vec_each (loose, &p->loose[i]) {
            loose->start += difference;
            loose->end += difference;
        }
    }
}

/* Stages may share no collective that would align their clocks. Then the ranks whose ends agree best do. A
 * few ranks of each clock are tried against all others. */
static void join_clocks_by_ends(struct pairer *p, const id_vec *ranks)
{
    enum { MOST_TRIED = 256 };
    VEC(struct clock_guess) guesses = {0};
    size_t *tried_of_clock = xcalloc(p->m->rank_count, sizeof *tried_of_clock), tried = 0;

    vec_each (a, ranks) {
        size_t clock = p->m->ranks[*a].clock;
        if (tried_of_clock[clock]++ >= RANKS_TRIED_FOR_CLOCK || tried++ >= MOST_TRIED)
            continue;
        for (const uint32_t *b = a + 1; b < ranks->v + ranks->n; b++) {
            struct clock_guess guess = {0};
            if (p->m->ranks[*b].clock != clock)
                guess = guess_clock(p, *a, *b);
            if (guess.ends)
                vec_push(&guesses, guess);
        }
    }

    /* Each join moves a clock, so the later guesses are made again. */
    sort_guesses(guesses.v, guesses.n);
    vec_each (guess, &guesses)
        if (p->m->ranks[guess->a].clock != p->m->ranks[guess->b].clock)
            join_clocks(p, guess->a, guess->b, guess_clock(p, guess->a, guess->b).difference);

    xfree(tried_of_clock);
    vec_free(&guesses);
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
    for (size_t i = 0; i < LEAST(p->candidates.n, (size_t)SAMPLED_RANKS); i++)
        vec_push(&distances,
                 p->job->ranks.v[p->candidates.v[i].b].rank - p->job->ranks.v[p->candidates.v[i].a].rank);
    sort_ints(distances.v, distances.n);

    p->candidates.n = 0;
    for (size_t i = 0; distances.n && i < ranks->n; i++) {
        const struct rank *other =
            job_rank(p->job, p->job->ranks.v[ranks->v[i]].rank + distances.v[distances.n / 2]);
        if (other)
            try_neighbours(p, ranks->v[i], (uint32_t)place_of(p->job, other));
    }
    sort_by_cost(p->candidates.v, p->candidates.n);
    vec_free(&distances);
}

/* Likelier neighbours may have taken their operations meanwhile. */
static void pair_neighbours(struct pairer *p, const struct candidate *c)
{
    if (cost_of_neighbours(p, c->a, c->b) < 0)
        return;

    vec_each (own, &p->loose[c->a]) {
        struct matched_member member = {c->a, own->op};
        double cost = 0;
        const struct loose_end *partner = is_free(p, member) ? best_partner(p, c->a, own, c->b, &cost) : NULL;
        if (partner)
            add_meeting(p->m, (struct matched_member[]){member, {c->b, partner->op}}, 2, true);
    }

    /* They met by their own clocks, so those agree. */
    join_clocks(p, c->a, c->b, 0);
}

void pair_by_ends(const struct job *job, struct matching *m)
{
    struct pairer p = {job, m, xcalloc(job->ranks.n, sizeof *p.loose)};
    id_vec ranks = {0};
    for (uint32_t i = 0; i < job->ranks.n; i++) {
        p.loose[i] = loose_ends_of(&p, &job->ranks.v[i]);
        if (p.loose[i].n)
            vec_push(&ranks, i);
    }

    join_clocks_by_ends(&p, &ranks);
    if (ranks.n <= MOST_RANKS_TO_TRY_ALL)
        try_all(&p, &ranks, ranks.n);
    else
        try_at_best_distance(&p, &ranks);
    vec_each (candidate, &p.candidates)
        pair_neighbours(&p, candidate);

    for (size_t i = 0; i < job->ranks.n; i++)
        vec_free(&p.loose[i]);
    xfree(p.loose);
    vec_free(&p.candidates);
    vec_free(&ranks);
}
