/* The directly-follows graph of two runs, cut down to what only one of them does. */
#include "base/sort.h"
#include "compare/match.h"

/* A larger graph would not be read. */
enum { MAX_ACTIVITIES = 20, MAX_EDGES = 60 };

struct joiner {
    const struct comparison *c;
    const struct work_match *match;
    MAP(uint32_t)
    renamed; /* by the name of a kernel that only one run has: that of its counterpart in the later one */
    struct dfg whole;
};

static void find_renamed(struct joiner *j)
{
    vec_each (group, &j->match->groups) {
        if (!group->in[RUN_BEFORE].n || !group->in[RUN_AFTER].n)
            continue;

        uint32_t common = group->in[RUN_AFTER].v[0]->name;
        for (enum run run = 0; run < RUN_COUNT; run++) {
            vec_each (work, &group->in[run]) {
                uint32_t name = (*work)->name;
                if (name && common && !map_find(&j->c->runs[other_run(run)]->follows.nodes, KEY(name)))
                    *map_at(&j->renamed, KEY(name)) = common;
            }
        }
    }
}

static uint32_t common_name(const struct joiner *j, enum run run, uint32_t name)
{
    const uint32_t *renamed = map_find(&j->renamed, KEY(name));
    return renamed ? *renamed : position_of_frame(j->match, run, name);
}

static void add_run(struct joiner *j, enum run run, enum side side)
{
    const struct dfg *own = &j->c->runs[run]->follows;

    vec_each (node, &own->nodes) {
        struct dfg_count *sum = dfg_node(&j->whole, common_name(j, run, node->from));
        sum->count[side] += node->count[SIDE_FAST];
        sum->time[side] += node->time[SIDE_FAST];
    }

    vec_each (edge, &own->edges) {
        uint32_t from = common_name(j, run, edge->from), to = common_name(j, run, edge->to);
        dfg_edge(&j->whole, from, to)->count[side] += edge->count[SIDE_FAST];
    }
}

SORT_DEFINE(sort_longest_first, struct dfg_count,
            a->time[SIDE_FAST] + a->time[SIDE_SLOW] > b->time[SIDE_FAST] + b->time[SIDE_SLOW])

/* Each runtime and each format has its own names for the calls that wait for the device. Between two of them,
 * only frames and work can be told to be new. */
static struct intern find_comparable(const struct joiner *j)
{
    struct intern names = {0};
    const uint32_t *before = j->c->runs[RUN_BEFORE]->facts, *after = j->c->runs[RUN_AFTER]->facts;
    bool alike = before[FACT_FORMAT] == after[FACT_FORMAT] && before[FACT_HARDWARE] == after[FACT_HARDWARE];

    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (node, &j->c->runs[run]->follows.nodes)
            if (alike || map_find(&j->match->indexes[run], KEY(node->from)))
                intern_add(&names, KEY(common_name(j, run, node->from)));

        vec_each (work, &j->c->runs[run]->work[BASIS_PATH])
            if (work->cost != COST_HOST)
                intern_add(&names, KEY(work->name));
    }
    return names;
}

static void keep_one_sided(struct joiner *j, struct dfg *kept)
{
    struct dfg *whole = &j->whole;
    struct intern comparable = find_comparable(j);
    VEC(struct dfg_count) one_sided = {0};
    vec_each (node, &whole->nodes)
        if (!node->count[SIDE_FAST] != !node->count[SIDE_SLOW] &&
            intern_find(&comparable, KEY(node->from)) != NO_ID)
            vec_push(&one_sided, *node);
    sort_longest_first(one_sided.v, one_sided.n);
    one_sided.n = MIN(one_sided.n, (size_t)MAX_ACTIVITIES);

    struct intern chosen = {0};
    vec_each (node, &one_sided) {
        *dfg_node(kept, node->from) = *node;
        intern_add(&chosen, KEY(node->from));
    }

    vec_each (edge, &whole->edges) {
        bool touches =
            intern_find(&chosen, KEY(edge->from)) != NO_ID || intern_find(&chosen, KEY(edge->to)) != NO_ID;
        bool is_comparable = intern_find(&comparable, KEY(edge->from)) != NO_ID &&
                             intern_find(&comparable, KEY(edge->to)) != NO_ID;
        if (!touches || !is_comparable || kept->edges.n == MAX_EDGES)
            continue;

        *dfg_edge(kept, edge->from, edge->to) = *edge;
        *dfg_node(kept, edge->from) = *dfg_node(whole, edge->from);
        *dfg_node(kept, edge->to) = *dfg_node(whole, edge->to);
    }

    intern_free(&comparable);
    intern_free(&chosen);
    vec_free(&one_sided);
}

void compare_follows(struct comparison *c, const struct work_match *match)
{
    /* What a profile does not record is not what its run does not do. */
    const struct digest *before = c->runs[RUN_BEFORE], *after = c->runs[RUN_AFTER];
    if (c->basis != BASIS_PATH || before->sees_host != after->sees_host ||
        c->has_sites[RUN_BEFORE] != c->has_sites[RUN_AFTER] || leaves_out_ranks(c))
        return;

    struct joiner j = {c, match};
    enum run fast = c->change == STEP_FASTER ? RUN_AFTER : RUN_BEFORE;
    find_renamed(&j);
    add_run(&j, fast, SIDE_FAST);
    add_run(&j, other_run(fast), SIDE_SLOW);

    keep_one_sided(&j, &c->follows);
    dfg_sort(&c->follows, after->names);

    dfg_free(&j.whole);
    map_free(&j.renamed);
}
