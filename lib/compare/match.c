/* Work is joined into groups in rounds, from the surest likeness to the weakest. A round gives keys to work,
 * and joins all that has a key which both runs have. */
#include "compare/match.h"

#include <math.h>

#include "base/buf.h"
#include "base/sort.h"

#define NO_ORDER SIZE_MAX
/* A recording that cuts a step makes the calls of one kernel differ by up to this share. */
#define MAX_CALLS_APART 0.2

struct entry {
    const struct run_work *work;
    enum run run;
    uint32_t index;  /* its site, by the name that it has in both runs */
    uint32_t leader; /* another entry of its group; itself for the one that stands for the group */
    size_t order;    /* of its name, by first launch; NO_ORDER if the digest does not tell */
    bool matched;    /* its group has work of both runs */
    bool by_class;
};

/* What a round does with the entries that have one key. */
enum joining {
    JOIN_ALL,      /* if both runs have the key */
    JOIN_IN_ORDER, /* the same, but kernel by kernel where the runs launch them alike */
    JOIN_RENAMED,  /* only kernel by kernel, and only if the runs' names differ */
    JOIN_ALONE,    /* also if only one run has the key */
};

/* The entries with one key. */
struct holders {
    id_vec entries;
    bool in[RUN_COUNT];
};

struct matcher {
    struct intern *names;
    VEC(struct entry) entries;
    MAP(struct holders) round;
    struct buf text;
};

static uint32_t leader_of(struct matcher *m, uint32_t index)
{
    struct entry *entries = m->entries.v;
    while (entries[index].leader != index) {
        entries[index].leader = entries[entries[index].leader].leader;
        index = entries[index].leader;
    }
    return index;
}

static void offer(struct matcher *m, const struct entry *entry, struct str key)
{
    struct holders *holders = map_at(&m->round, key);
    vec_push(&holders->entries, (uint32_t)(entry - m->entries.v));
    holders->in[entry->run] = true;
}

/* Some of the holders of a key, which have one run and one name. */
struct kernel {
    uint32_t name;
    size_t order;
    double calls; /* on a mean rank */
    id_vec entries;
};

typedef MAP(struct kernel) kernel_list;

SORT_DEFINE(sort_by_launch, struct kernel, a->order < b->order)

/* In the order of their launches. Free the list with kernels_free. */
static kernel_list kernels_among(const struct matcher *m, const struct holders *holders, enum run run)
{
    kernel_list kernels = {0};
    vec_each (index, &holders->entries) {
        const struct entry *entry = &m->entries.v[*index];
        if (entry->run != run)
            continue;

        struct kernel *kernel = map_at(&kernels, KEY(entry->work->name));
        kernel->name = entry->work->name;
        kernel->order = entry->order;
        vec_push(&kernel->entries, *index);
        vec_each (part, &entry->work->ranks)
            kernel->calls += part->calls / (double)entry->work->ranks.n;
    }
    sort_by_launch(kernels.v, kernels.n);
    return kernels;
}

static void kernels_free(kernel_list *kernels)
{
    vec_each (kernel, kernels)
        vec_free(&kernel->entries);
    map_free(kernels);
}

/* Whether the runs launch as many kernels, and the n-th of each about as often. */
static bool launched_alike(const kernel_list *before, const kernel_list *after)
{
    if (before->n != after->n)
        return false;

    for (size_t i = 0; i < before->n; i++) {
        const struct kernel *old = &before->v[i], *new = &after->v[i];
        if (old->order == NO_ORDER || new->order == NO_ORDER ||
            fabs(new->calls - old->calls) > MAX_CALLS_APART * old->calls)
            return false;
    }
    return true;
}

static bool has_new_name(const kernel_list *before, const kernel_list *after)
{
    vec_each (kernel, after)
        if (intern_find(&before->keys, KEY(kernel->name)) == NO_ID)
            return true;
    return false;
}

static void join(struct matcher *m, uint32_t first, const id_vec *entries, bool in_both)
{
    vec_each (index, entries) {
        uint32_t leader = leader_of(m, first);
        m->entries.v[leader_of(m, *index)].leader = leader;
        m->entries.v[*index].matched |= in_both;
    }
}

/* Joins the n-th kernel of one run with the n-th of the other, if it can. */
static bool join_in_order(struct matcher *m, const struct holders *holders, bool only_renamed)
{
    kernel_list before = kernels_among(m, holders, RUN_BEFORE), after = kernels_among(m, holders, RUN_AFTER);
    bool joins = launched_alike(&before, &after) && (!only_renamed || has_new_name(&before, &after));

    for (size_t i = 0; joins && i < before.n; i++) {
        join(m, before.v[i].entries.v[0], &before.v[i].entries, true);
        join(m, before.v[i].entries.v[0], &after.v[i].entries, true);
    }

    kernels_free(&before);
    kernels_free(&after);
    return joins;
}

static void join_holders(struct matcher *m, const struct holders *holders, enum joining how)
{
    bool in_both = holders->in[RUN_BEFORE] && holders->in[RUN_AFTER];
    if (!in_both && how != JOIN_ALONE)
        return;

    if (how == JOIN_RENAMED)
        join_in_order(m, holders, true);
    else if (how != JOIN_IN_ORDER || !join_in_order(m, holders, false))
        join(m, holders->entries.v[0], &holders->entries, in_both);
}

static void end_round(struct matcher *m, enum joining how)
{
    vec_each (holders, &m->round) {
        join_holders(m, holders, how);
        vec_free(&holders->entries);
    }
    map_free(&m->round);
}

/* In a job with no device, an operator is its own kernel. */
static bool runs_on_host(const struct run_work *work)
{
    return work->cost == COST_HOST || (work->cost == COST_COMPUTE && work->name == work->op);
}

/* A kernel is known by its name, and the host's work by its line and operator. */
static void offer_identity(struct matcher *m, const struct entry *entry)
{
    const struct run_work *work = entry->work;
    if (runs_on_host(work))
        offer(m, entry, KEY(work->cost, work->name, work->op, entry->index));
    else
        offer(m, entry, KEY(work->cost, work->name, work->pause));
}

/* Where an operator hands some shapes to another kernel than before, the two kernels are the same work. */
static void offer_shapes(struct matcher *m)
{
    struct intern served = {0};
    vec_each (entry, &m->entries)
        vec_each (shape, &entry->work->shapes)
            intern_add(&served, KEY(entry->run, entry->work->name, *shape));

    vec_each (entry, &m->entries) {
        const struct run_work *work = entry->work;
        if (runs_on_host(work) || (entry->matched && !work->op))
            continue;

        vec_each (shape, &work->shapes)
            if (intern_find(&served, KEY(other_run(entry->run), work->name, *shape)) == NO_ID)
                offer(m, entry, KEY(work->op, *shape));
    }
    intern_free(&served);
}

/* Compilers number their kernels. When the numbers shift, one name means another kernel in each run. */
static void offer_name_without_number(struct matcher *m, const struct entry *entry)
{
    struct str name = name_text(m->names, entry->work->name), stem = name;
    while (stem.n && is_digit(stem.p[stem.n - 1]))
        stem.n--;
    if (stem.n < name.n && str_ends(stem, "_") && entry->work->cost == COST_COMPUTE)
        offer(m, entry, stem);
}

/* Libraries put the device's generation and their tiles into the name. */
static void offer_name_without_digits(struct matcher *m, const struct entry *entry)
{
    struct str name = name_text(m->names, entry->work->name);
    if (!name.n || runs_on_host(entry->work))
        return;

    m->text.n = 0;
    buf_text(&m->text, cost_names[entry->work->cost]);
    for (size_t i = 0; i < name.n; i++)
        if (!is_digit(name.p[i]))
            buf_char(&m->text, name.p[i]);
    offer(m, entry, buf_str(&m->text));
}

static void offer_operation(struct matcher *m, const struct entry *entry)
{
    if (entry->work->operation)
        offer(m, entry, KEY(entry->work->operation));
}

static void offer_operator(struct matcher *m, const struct entry *entry)
{
    if (entry->work->op && !entry->work->operation)
        offer(m, entry, KEY(entry->work->cost, entry->work->op));
}

/* Profilers differ in what they call an operator, and in their names for copies. */
static void offer_line(struct matcher *m, const struct entry *entry)
{
    if (entry->index && (entry->work->cost == COST_HOST || entry->work->cost == COST_COPY))
        offer(m, entry, KEY(entry->work->cost, entry->index));
}

static void offer_class_and_phase(struct matcher *m, const struct entry *entry)
{
    if (entry->work->work_class != CLASS_NONE)
        offer(m, entry, KEY(entry->work->work_class, entry->work->phase));
}

/* A profile of graphs, or one with no host, knows no phases. */
static void offer_class(struct matcher *m, const struct entry *entry)
{
    if (entry->work->work_class != CLASS_NONE)
        offer(m, entry, KEY(entry->work->work_class));
}

static void match_unmatched(struct matcher *m, void (*offer_key)(struct matcher *, const struct entry *),
                            enum joining how)
{
    vec_each (entry, &m->entries)
        if (!entry->matched)
            offer_key(m, entry);
    end_round(m, how);
}

static void add_entries(struct matcher *m, const struct work_match *match, const struct comparison *c)
{
    bool both_have_sites = c->has_sites[RUN_BEFORE] && c->has_sites[RUN_AFTER];
    bool both_see_host = c->runs[RUN_BEFORE]->sees_host == c->runs[RUN_AFTER]->sees_host;

    for (enum run run = 0; run < RUN_COUNT; run++) {
        vec_each (work, &c->runs[run]->work[c->basis]) {
            struct entry entry = {work, run, .leader = (uint32_t)m->entries.n};
            const struct dfg_count *activity = map_find(&c->runs[run]->follows.nodes, KEY(work->name));
            entry.order = activity ? (size_t)(activity - c->runs[run]->follows.nodes.v) : NO_ORDER;
            if (both_have_sites)
                entry.index = position_of_frame(match, run, work->site);

            /* What one profile shows as the host's time, a profile with no host shows as idle time. */
            bool is_on_device = work->cost != COST_HOST && work->cost != COST_IDLE;
            if (work->ranks.n && (is_on_device || both_see_host))
                vec_push(&m->entries, entry);
        }
    }
}

struct work_match match_work(const struct comparison *c)
{
    struct work_match match = {0};
    struct matcher m = {.names = c->runs[RUN_AFTER]->names};
    match_frames(&match, c);
    add_entries(&m, &match, c);

    match_unmatched(&m, offer_name_without_number, JOIN_RENAMED);
    match_unmatched(&m, offer_identity, JOIN_ALL);
    offer_shapes(&m);
    end_round(&m, JOIN_IN_ORDER);
    match_unmatched(&m, offer_operation, JOIN_ALL);
    match_unmatched(&m, offer_operator, JOIN_IN_ORDER);
    match_unmatched(&m, offer_name_without_digits, JOIN_IN_ORDER);
    match_unmatched(&m, offer_line, JOIN_ALL);

    vec_each (entry, &m.entries)
        entry->by_class = !entry->matched;
    match_unmatched(&m, offer_class_and_phase, JOIN_IN_ORDER);
    match_unmatched(&m, offer_class, JOIN_IN_ORDER);
    match_unmatched(&m, offer_identity, JOIN_ALONE);

    MAP(struct matched_work) groups = {0};
    vec_each (entry, &m.entries) {
        struct matched_work *group = map_at(&groups, KEY(leader_of(&m, (uint32_t)(entry - m.entries.v))));
        vec_push(&group->in[entry->run], entry->work);
        group->by_class |= entry->by_class;
    }
    vec_each (group, &groups)
        vec_push(&match.groups, *group);

    map_free(&groups);
    vec_free(&m.entries);
    buf_free(&m.text);
    return match;
}

void work_match_free(struct work_match *match)
{
    vec_each (group, &match->groups)
        matched_work_free(group);
    for (enum run run = 0; run < RUN_COUNT; run++)
        map_free(&match->indexes[run]);
    vec_free(&match->groups);
}
