/* The short form of a rank's graph.
 *
 * A run is a stretch of one stream or thread that nothing else waits for, and that waits for nothing but its
 * launches. Of those launches, the one that comes nearest to holding it up decides when it ends. So the run
 * keeps that edge. However fast its kernels become, it cannot end before its last launch, so it keeps that
 * one too. It loses the others, and becomes three nodes at most. */
#include <math.h>

#include "model/graph_builder.h"

/* A wait for a launch that takes this share of a step ends a run, so that it keeps its position in the step.
 */
#define LONG_WAIT_SHARE 0.005
/* A last launch that comes within this share of a step after the deciding one is not worth a node. */
#define LATE_LAUNCH_SHARE 0.02
/* Runs of the same work share a mix while their time is divided alike, to within this share. */
#define MIX_TOLERANCE 0.03
enum { MAX_VARIANTS = 8 };

struct node_facts {
    int64_t gap; /* how long it starts after its edges allow */

    /* Of the run up to this node. */
    int64_t busy;      /* its length if no launch held it up */
    int64_t latest;    /* the latest start of the run that its launches imply */
    uint32_t deciding; /* the node with that launch, or NO_ID */

    uint32_t before; /* the node before it on its stream or thread, or NO_ID */
    uint32_t launch; /* the index of that edge, or NO_ID */
    uint32_t group;  /* its node in the short graph */
    uint32_t next;   /* the next node of that group, or NO_ID */

    bool waits, awaited; /* through edges of any other kind, or a launch that is kept */
    bool begins_group, keeps_launch;
    bool continued; /* its run goes on after it */
};

typedef VEC(struct portion) portion_list;

struct shortener {
    struct palette *palette;
    const struct rank *rank;
    const struct rank_graph *full;
    struct node_facts *facts;
    uint32_t ordinary, unexplained; /* the labels of gaps */

    uint32_t first; /* the nodes before this are copies from earlier windows */
    struct short_form *brief;

    /* Of the group whose mix is being found. */
    portion_list portions;
    uint32_t *portion_of; /* by label: its index among those, or NO_ID */
    double_vec shares;    /* of its time, by portion; none if it has no time */
    id_vec key;
};

static void read_edges(struct shortener *s)
{
    const struct node *nodes = s->full->nodes.v;
    for (size_t i = 0; i < s->full->nodes.n; i++)
        s->facts[i] = (struct node_facts){.gap = INT64_MAX, .before = NO_ID, .launch = NO_ID, .next = NO_ID};

    vec_each (edge, &s->full->edges) {
        if (edge->type == EDGE_ORDER) {
            s->facts[edge->to].before = edge->from;
        } else if (edge->type == EDGE_LAUNCH) {
            s->facts[edge->to].launch = (uint32_t)(edge - s->full->edges.v);
        } else {
            s->facts[edge->to].waits = true;
            s->facts[edge->from].awaited = true;
        }
        s->facts[edge->to].gap =
            MIN(s->facts[edge->to].gap, nodes[edge->to].ts - node_end(&nodes[edge->from]) - edge->lag);
    }
}

static int64_t launch_ready(const struct shortener *s, const struct node_facts *facts)
{
    const struct edge *launch = &s->full->edges.v[facts->launch];
    return node_end(&s->full->nodes.v[launch->from]) + launch->lag;
}

static void keep_launch(struct shortener *s, uint32_t node)
{
    s->facts[node].keeps_launch = s->facts[node].begins_group = true;
    s->facts[s->full->edges.v[s->facts[node].launch].from].awaited = true;
}

static bool continues_run(const struct shortener *s, uint32_t index)
{
    const struct node_facts *facts = &s->facts[index];
    if (facts->before == NO_ID || facts->before < s->first || facts->waits || s->facts[facts->before].awaited)
        return false;

    const struct node *node = &s->full->nodes.v[index], *before = &s->full->nodes.v[facts->before];
    if (node->type != before->type || node->type == NODE_ARRIVAL || node->step != before->step)
        return false;
    return (double)(node->ts - node_end(before)) <
           LONG_WAIT_SHARE * (double)s->rank->steps.v[node->step].wall;
}

/* The time that a node adds to its run: its gap and its length, less any overlap with the node before. */
HOT_INLINE int64_t added_time(const struct shortener *s, uint32_t index)
{
    const struct node *node = &s->full->nodes.v[index];
    int64_t overlap = MAX(node_end(&s->full->nodes.v[s->facts[index].before]) - node->ts, 0);
    return s->facts[index].gap + node->dur - overlap;
}

static void follow_run(struct shortener *s, uint32_t index)
{
    struct node_facts *facts = &s->facts[index];
    const struct node *node = &s->full->nodes.v[index];

    if (!continues_run(s, index)) {
        facts->begins_group = true;
        facts->busy = node->dur;
        facts->deciding = NO_ID;
        facts->latest = NONE;
        if (facts->launch != NO_ID && launch_ready(s, facts) >= node->ts - s->facts[index].gap) {
            keep_launch(s, index);
            facts->latest = node->ts;
            return;
        }
    } else {
        struct node_facts *before = &s->facts[facts->before];
        before->continued = true;
        facts->busy = before->busy + added_time(s, index);
        facts->deciding = before->deciding;
        facts->latest = before->latest;
    }

    if (facts->launch != NO_ID) {
        int64_t implied_start = launch_ready(s, facts) + s->facts[index].gap + node->dur - facts->busy;
        if (implied_start > facts->latest) {
            facts->latest = implied_start;
            facts->deciding = index;
        }
    }
}

/* Of the run that ends with `last`. With no deciding launch, its first node has kept its own. */
static void keep_launches(struct shortener *s, uint32_t last)
{
    const struct node_facts *facts = &s->facts[last];
    uint32_t kept = facts->deciding;
    if (kept != NO_ID)
        keep_launch(s, kept);
    if (facts->launch == NO_ID || facts->keeps_launch)
        return;

    if (kept == NO_ID)
        for (kept = last; !s->facts[kept].begins_group;)
            kept = s->facts[kept].before;
    int64_t known =
        s->facts[kept].keeps_launch ? launch_ready(s, &s->facts[kept]) : s->full->nodes.v[kept].ts;
    double wall = (double)s->rank->steps.v[s->full->nodes.v[last].step].wall;
    if ((double)(launch_ready(s, facts) - known) >= LATE_LAUNCH_SHARE * wall)
        keep_launch(s, last);
}

static void find_runs_among(struct shortener *s, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        follow_run(s, i);

    for (uint32_t i = first; i < end; i++)
        if (!s->facts[i].continued)
            keep_launches(s, i);
}

/* The launches that streams keep cut the queue's runs, and those that the queue keeps cut the host's. */
static void find_runs(struct shortener *s, const struct graph_builder *b)
{
    find_runs_among(s, s->first, b->first_on_host);
    find_runs_among(s, b->first_in_queue, (uint32_t)s->full->nodes.n);
    find_runs_among(s, b->first_on_host, b->first_in_queue);
}

static uint32_t label_of(const struct shortener *s, const struct node *node)
{
    return s->palette->portions.v[s->palette->mixes.v[node->mix].first].label;
}

static void form_groups(struct shortener *s)
{
    size_t groups = 0;
    for (size_t i = 0; i < s->full->nodes.n; i++)
        groups += s->facts[i].begins_group;
    uint32_t *lasts = xcalloc(groups, sizeof *lasts); /* by group: its last node so far */
    size_t first_group = s->brief->graph.nodes.n;
    vec_reserve(&s->brief->graph.nodes, first_group + groups);

    for (uint32_t i = s->first; i < s->full->nodes.n; i++) {
        struct node_facts *facts = &s->facts[i];
        if (facts->begins_group) {
            facts->group = (uint32_t)s->brief->graph.nodes.n;
            vec_push(&s->brief->graph.nodes, s->full->nodes.v[i]);
        } else {
            facts->group = s->facts[facts->before].group;
            s->brief->graph.nodes.v[facts->group].dur += added_time(s, i);
            s->facts[lasts[facts->group - first_group]].next = i;
        }
        lasts[facts->group - first_group] = i;
    }
    xfree(lasts);
}

/* Keeps one portion for each label, where it first came. */
HOT_INLINE void add_portion(struct shortener *s, struct portion portion)
{
    uint32_t *index = &s->portion_of[portion.label];
    if (*index == NO_ID) {
        *index = (uint32_t)s->portions.n;
        vec_push(&s->portions, portion);
    } else {
        s->portions.v[*index].calls += portion.calls;
        s->portions.v[*index].time += portion.time;
    }
}

/* What the group that begins with the node `first` consists of. */
static void list_portions(struct shortener *s, uint32_t first)
{
    const struct node *nodes = s->full->nodes.v;
    s->portions.n = 0;
    add_portion(s, (struct portion){label_of(s, &nodes[first]), 1, nodes[first].dur});

    for (uint32_t i = s->facts[first].next; i != NO_ID; i = s->facts[i].next) {
        int64_t gap = s->facts[i].gap;
        if (gap > 0)
            add_portion(s, (struct portion){gap > ORDINARY_GAP ? s->unexplained : s->ordinary, 0, gap});
        add_portion(s, (struct portion){label_of(s, &nodes[i]), 1, MAX(added_time(s, i) - gap, 0)});
    }

    vec_each (portion, &s->portions)
        s->portion_of[portion->label] = NO_ID;
}

/* The share of the time that the mix would put under another label; or any from `enough` on, if it is that
 * large. */
static double distance(const struct palette *palette, const struct mix *mix, const double_vec *shares,
                       double enough)
{
    double sum = 0;
    for (size_t i = 0; i < shares->n && sum < 2 * enough; i++)
        sum += fabs(portion_share(mix, &palette->portions.v[mix->first + i]) - shares->v[i]);
    return sum / 2;
}

static uint32_t mix_for(struct shortener *s, int64_t time)
{
    const portion_list *portions = &s->portions;
    id_vec *key = &s->key;
    key->n = s->shares.n = 0;
    vec_each (portion, portions) {
        vec_push(key, portion->label);
        vec_push(key, portion->calls);
        if (time > 0)
            vec_push(&s->shares, (double)portion->time / (double)time);
    }
    id_vec *variants =
        map_at(&s->brief->variants, ((struct str){(const char *)key->v, key->n * sizeof *key->v}));

    uint32_t nearest = NO_ID;
    double min_distance = INFINITY;
    vec_each (variant, variants) {
        double apart = distance(s->palette, &s->palette->mixes.v[*variant], &s->shares, min_distance);
        if (apart < min_distance) {
            min_distance = apart;
            nearest = *variant;
        }
    }

    if (min_distance > MIX_TOLERANCE && variants->n < MAX_VARIANTS) {
        vec_push(variants, palette_mix(s->palette, portions->v, portions->n));
        return *vec_last(variants);
    }

    struct mix *mix = &s->palette->mixes.v[nearest];
    for (size_t i = 0; i < portions->n; i++) {
        s->palette->portions.v[mix->first + i].time += portions->v[i].time;
        mix->time += portions->v[i].time;
    }
    return nearest;
}

static void make_mixes(struct shortener *s)
{
    s->portion_of = xcalloc(s->palette->labels.n, sizeof *s->portion_of);
    for (size_t i = 0; i < s->palette->labels.n; i++)
        s->portion_of[i] = NO_ID;

    for (uint32_t i = s->first; i < s->full->nodes.n; i++) {
        if (!s->facts[i].begins_group || s->facts[i].next == NO_ID)
            continue;

        struct node *group = &s->brief->graph.nodes.v[s->facts[i].group];
        list_portions(s, i);
        group->mix = mix_for(s, group->dur);
    }

    vec_free(&s->portions);
    vec_free(&s->shares);
    vec_free(&s->key);
    xfree(s->portion_of);
}

static void add_edges(const struct shortener *s)
{
    struct rank_graph *graph = &s->brief->graph;

    vec_each (edge, &s->full->edges) {
        const struct node_facts *to = &s->facts[edge->to];
        if (!to->begins_group || (edge->type == EDGE_LAUNCH && !to->keeps_launch))
            continue;

        /* A node of an earlier window may lie inside its run, since nothing was known to wait for it then. */
        struct edge kept = {s->facts[edge->from].group, to->group, edge->lag, edge->type};
        if (edge->from < s->first)
            kept.lag += node_end(&s->full->nodes.v[edge->from]) - node_end(&graph->nodes.v[kept.from]);
        vec_push(&graph->edges, kept);
    }
}

void shorten_window(struct graph_builder *b)
{
    struct palette *palette = &b->job->palette;
    struct shortener s = {palette,
                          b->rank,
                          &b->graph,
                          xrealloc(NULL, b->graph.nodes.n, sizeof *s.facts),
                          .first = (uint32_t)b->copied.n,
                          .brief = &b->brief};
    s.ordinary = palette_label(palette, (struct label){.cost = COST_IDLE, .role = ROLE_WORK});
    s.unexplained = palette_label(palette, (struct label){.cost = COST_IDLE, .role = ROLE_UNKNOWN});

    read_edges(&s);
    for (size_t i = 0; i < b->copied.n; i++)
        s.facts[i].group = b->brief.groups.v[b->copied.v[i]];

    find_runs(&s, b);
    form_groups(&s);
    make_mixes(&s);
    add_edges(&s);

    /* For the next window. */
    b->brief.groups.n = 0;
    for (size_t i = 0; b->rank->window.end != INT64_MAX && i < b->graph.nodes.n; i++)
        vec_push(&b->brief.groups, s.facts[i].group);
    xfree(s.facts);
}
