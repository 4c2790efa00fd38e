#include "report/wait_tree.h"

#include "base/sort.h"
#include "hang/hang.h"

/* What can still be read in a narrow window. */
enum { MAX_SETS = 40, MAX_DEPTH = 12 };

struct rank_state {
    int64_t rank;
    const struct hang_waiters *blocked_with; /* or NULL */
    VEC(const struct hang_waiters *) waiters;
    size_t set;
    bool is_placed, is_walked;
};

struct builder {
    wait_tree tree;
    MAP(struct rank_state) ranks;
    MAP(bool) placed_waiters; /* by address */
    int_vec placed;           /* ranks, in the order in which they were */
    size_t spread;            /* how many of those have had their waiters placed */
};

static struct rank_state *state_of(struct builder *b, int64_t rank)
{
    struct rank_state *state = map_at(&b->ranks, KEY(rank));
    state->rank = rank;
    return state;
}

static size_t set_at(struct builder *b, struct str key, enum wait_role role, size_t parent)
{
    size_t known = b->tree.n;
    struct wait_set *set = map_at(&b->tree, key);
    if (b->tree.n == known)
        return (size_t)(set - b->tree.v);

    *set = (struct wait_set){.role = role, .parent = parent, .root = known};
    if (parent != NO_PARENT) {
        set->root = b->tree.v[parent].root;
        set->depth = b->tree.v[parent].depth + 1;
    }
    return known;
}

static size_t root_for(struct builder *b, enum wait_role role, uint32_t how)
{
    size_t root = set_at(b, KEY(role, how), role, NO_PARENT);
    b->tree.v[root].how = how;
    return root;
}

static size_t rest_behind(struct builder *b, size_t set)
{
    if (set == NO_PARENT)
        return root_for(b, WAIT_REST, 0);
    if (b->tree.v[set].role == WAIT_REST)
        return set;

    size_t root = b->tree.v[set].root;
    return set_at(b, KEY(WAIT_REST, (int64_t)root, 0), WAIT_REST, root);
}

static bool waits_alike(const struct builder *b, size_t set, const struct hang_waiters *waiters)
{
    const struct hang_waiters *first = set == NO_PARENT ? NULL : b->tree.v[set].first;
    return first && first->operation == waiters->operation && first->purpose == waiters->purpose &&
           first->site == waiters->site;
}

/* The set for these waiters behind `parent`, which is NO_PARENT if they wait for no known rank. */
static size_t set_for(struct builder *b, const struct hang_waiters *waiters, size_t parent)
{
    /* The third link of a chain of like calls, and each after it, joins the second. */
    if (waits_alike(b, parent, waiters) && waits_alike(b, b->tree.v[parent].parent, waiters))
        return parent;

    struct str key = KEY((int64_t)parent, waiters->operation, waiters->purpose, waiters->site);
    bool has_room = b->tree.n < MAX_SETS || map_find(&b->tree, key);
    if (parent != NO_PARENT)
        has_room &= b->tree.v[parent].depth < MAX_DEPTH && b->tree.v[parent].role != WAIT_REST;

    if (!has_room)
        return rest_behind(b, parent);
    return set_at(b, key, parent == NO_PARENT ? WAIT_NO_HOLDER : WAIT_VICTIMS, parent);
}

static void place_rank(struct builder *b, int64_t rank, size_t set)
{
    struct rank_state *state = state_of(b, rank);
    if (state->is_placed)
        return;

    state->is_placed = true;
    state->set = set;
    vec_push(&b->tree.v[set].ranks, rank);
    vec_push(&b->placed, rank);
}

static void place_waiters(struct builder *b, const struct hang_waiters *waiters, size_t index)
{
    *map_at(&b->placed_waiters, KEY((intptr_t)waiters)) = true;
    vec_each (rank, &waiters->ranks)
        place_rank(b, *rank, index);

    struct wait_set *set = &b->tree.v[index];
    if (!set->first)
        set->first = waiters;
    set->calls_differ |= waiters->call != set->first->call;
    if (waiters->waits_for == NONE)
        return;

    if (state_of(b, waiters->waits_for)->set == index)
        set->is_chain = true;
    else
        vec_push(&set->waited_for, waiters->waits_for);
}

static bool is_placed(struct builder *b, const struct hang_waiters *waiters)
{
    return map_find(&b->placed_waiters, KEY((intptr_t)waiters)) != NULL;
}

/* Breadth first, so that what is left out of a large tree is what lies furthest from the culprits. */
static void spread(struct builder *b)
{
    while (b->spread < b->placed.n) {
        struct rank_state holder = *state_of(b, b->placed.v[b->spread++]);
        vec_each (waiters, &holder.waiters)
            if (!is_placed(b, *waiters))
                place_waiters(b, *waiters, set_for(b, *waiters, holder.set));
    }
}

static void index_waiters(struct builder *b, const struct hang_text *text)
{
    vec_each (waiters, &text->waiters) {
        vec_each (rank, &waiters->ranks)
            state_of(b, *rank)->blocked_with = waiters;
        if (waiters->waits_for == NONE)
            continue;

        struct rank_state *holder = state_of(b, waiters->waits_for);
        vec_push(&holder->waiters, waiters);
    }
}

static void place_roots(struct builder *b, const struct hang_text *text, const int_vec *missing)
{
    vec_each (culprit, &text->culprits)
        if (culprit->rank != NONE)
            place_rank(b, culprit->rank, root_for(b, WAIT_CULPRITS, b->tree.n < MAX_SETS ? culprit->how : 0));

    vec_each (rank, missing)
        if (!state_of(b, *rank)->is_placed)
            place_rank(b, *rank, root_for(b, WAIT_NO_DUMP, 0));

    vec_each (waiters, &text->waiters)
        if (waiters->waits_for == NONE)
            place_waiters(b, waiters, set_for(b, waiters, NO_PARENT));

    vec_each (state, &b->ranks)
        if (!state->is_placed && !state->blocked_with)
            place_rank(b, state->rank, root_for(b, WAIT_UNBLAMED, 0));
}

/* Waits that lead to no root lead into a cycle: the first rank that the walk meets twice is on it. */
static void place_cycle_ahead_of(struct builder *b, const struct hang_waiters *waiters)
{
    struct rank_state *state = state_of(b, waiters->waits_for);
    while (!state->is_placed && !state->is_walked) {
        state->is_walked = true;
        state = state_of(b, state->blocked_with->waits_for);
    }

    while (!state->is_placed) {
        place_waiters(b, state->blocked_with, root_for(b, WAIT_CYCLE, 0));
        state = state_of(b, state->blocked_with->waits_for);
    }
}

wait_tree wait_tree_of(const struct hang_text *text, const int_vec *missing)
{
    struct builder b = {0};
    index_waiters(&b, text);
    place_roots(&b, text, missing);
    spread(&b);

    vec_each (waiters, &text->waiters) {
        if (!is_placed(&b, waiters))
            place_cycle_ahead_of(&b, waiters);
        spread(&b);
    }

    vec_each (set, &b.tree) {
        sort_unique(&set->ranks);
        sort_unique(&set->waited_for);
    }

    vec_each (state, &b.ranks)
        vec_free(&state->waiters);
    map_free(&b.ranks);
    map_free(&b.placed_waiters);
    vec_free(&b.placed);
    return b.tree;
}

void wait_tree_free(wait_tree *tree)
{
    vec_each (set, tree) {
        vec_free(&set->ranks);
        vec_free(&set->waited_for);
    }
    map_free(tree);
}
