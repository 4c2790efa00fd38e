/* The short form of a rank's graph.
 *
 * A run is a stretch of one stream or thread that nothing else waits for, and that waits for nothing but its
 * launches. Of those launches, the one that comes nearest to holding it up decides when it ends. So the run
 * keeps that edge, loses the others, and becomes two nodes at most. */
#include <math.h>

#include "model/build_graph.h"

/* A wait for a launch that takes this share of a step ends a run, so that it keeps its place in the step. */
#define LONG_WAIT_SHARE 0.005
/* Runs of the same work share a mix while their time is divided alike, to within this share. */
#define MIX_TOLERANCE 0.03
enum { MOST_VARIANTS = 8 };

struct node_facts {
    int64_t gap; /* how long it starts after its edges allow */

    /* Of the run up to this node. */
    int64_t busy;      /* its length if no launch held it up */
    int64_t latest;    /* the latest start of the run that its launches imply */
    uint32_t deciding; /* the node with that launch, or NO_ID */

    uint32_t before; /* the node before it on its stream or thread, or NO_ID */
    uint32_t launch; /* the place of that edge, or NO_ID */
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

    struct rank_graph graph;
    MAP(id_vec) variants; /* mixes, by their labels and calls */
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
            LEAST(s->facts[edge->to].gap, nodes[edge->to].ts - node_end(&nodes[edge->from]) - edge->lag);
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

static bool continues_run(const struct shortener *s, uint32_t place)
{
    const struct node_facts *facts = &s->facts[place];
    if (facts->before == NO_ID || facts->waits || s->facts[facts->before].awaited)
        return false;

    const struct node *node = &s->full->nodes.v[place], *before = &s->full->nodes.v[facts->before];
    if (node->type != before->type || node->type == NODE_ARRIVAL || node->step != before->step)
        return false;
    return (double)(node->ts - node_end(before)) <
           LONG_WAIT_SHARE * (double)s->rank->steps.v[node->step].wall;
}

/* The time that a node adds to its run: its gap and its length, less any overlap with the node before. */
static int64_t added_time(const struct shortener *s, uint32_t place)
{
    const struct node *node = &s->full->nodes.v[place];
    int64_t overlap = MOST(node_end(&s->full->nodes.v[s->facts[place].before]) - node->ts, 0);
    return s->facts[place].gap + node->dur - overlap;
}

static void follow_run(struct shortener *s, uint32_t place)
{
    struct node_facts *facts = &s->facts[place];
    const struct node *node = &s->full->nodes.v[place];

    if (!continues_run(s, place)) {
        facts->begins_group = true;
        facts->busy = node->dur;
        facts->deciding = NO_ID;
        facts->latest = NONE;
        if (facts->launch != NO_ID && launch_ready(s, facts) >= node->ts - s->facts[place].gap) {
            keep_launch(s, place);
            facts->latest = node->ts;
            return;
        }
    } else {
        struct node_facts *before = &s->facts[facts->before];
        before->continued = true;
        facts->busy = before->busy + added_time(s, place);
        facts->deciding = before->deciding;
        facts->latest = before->latest;
    }

    if (facts->launch != NO_ID) {
        int64_t implied_start = launch_ready(s, facts) + s->facts[place].gap + node->dur - facts->busy;
        if (implied_start > facts->latest) {
            facts->latest = implied_start;
            facts->deciding = place;
        }
    }
}

/* The launches that streams keep cut the queue's runs, and those that the queue keeps cut the host's. */
static void find_runs(struct shortener *s)
{
    static const unsigned turns[] = {1 << NODE_DEVICE | 1 << NODE_ARRIVAL | 1 << NODE_TRANSFER,
                                     1 << NODE_QUEUE, 1 << NODE_HOST};
    for (size_t turn = 0; turn < COUNT_OF(turns); turn++) {
        for (uint32_t i = 0; i < s->full->nodes.n; i++)
            if (turns[turn] >> s->full->nodes.v[i].type & 1)
                follow_run(s, i);

        for (uint32_t i = 0; i < s->full->nodes.n; i++) {
            const struct node_facts *facts = &s->facts[i];
            if ((turns[turn] >> s->full->nodes.v[i].type & 1) && !facts->continued &&
                facts->deciding != NO_ID)
                keep_launch(s, facts->deciding);
        }
    }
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
    vec_reserve(&s->graph.nodes, groups);

    for (uint32_t i = 0; i < s->full->nodes.n; i++) {
        struct node_facts *facts = &s->facts[i];
        if (facts->begins_group) {
            facts->group = (uint32_t)s->graph.nodes.n;
            vec_push(&s->graph.nodes, s->full->nodes.v[i]);
        } else {
            facts->group = s->facts[facts->before].group;
            s->graph.nodes.v[facts->group].dur += added_time(s, i);
            s->facts[lasts[facts->group]].next = i;
        }
        lasts[facts->group] = i;
    }
    xfree(lasts);
}

/* What the group that begins with the node `first` consists of, in time order. */
static void list_portions(const struct shortener *s, uint32_t first, portion_list *portions)
{
    const struct node *nodes = s->full->nodes.v;
    portions->n = 0;
    vec_push(portions, (struct portion){label_of(s, &nodes[first]), 1, nodes[first].dur});

    for (uint32_t i = s->facts[first].next; i != NO_ID; i = s->facts[i].next) {
        int64_t gap = s->facts[i].gap;
        if (gap > 0)
            vec_push(portions, (struct portion){gap > ORDINARY_GAP ? s->unexplained : s->ordinary, 0, gap});
        vec_push(portions, (struct portion){label_of(s, &nodes[i]), 1, MOST(added_time(s, i) - gap, 0)});
    }
}

/* Leaves one portion for each label, where it first came. `places`, by label, is all NO_ID before and after.
 */
static void sum_by_label(portion_list *portions, uint32_t *places)
{
    size_t kept = 0;
    for (size_t i = 0; i < portions->n; i++) {
        struct portion portion = portions->v[i];
        if (places[portion.label] == NO_ID) {
            places[portion.label] = (uint32_t)kept;
            portions->v[kept++] = portion;
        } else {
            portions->v[places[portion.label]].calls += portion.calls;
            portions->v[places[portion.label]].time += portion.time;
        }
    }

    portions->n = kept;
    vec_each (portion, portions)
        places[portion->label] = NO_ID;
}

/* The share of the time that the mix would put under another label. */
static double distance(const struct palette *palette, const struct mix *mix, const portion_list *portions,
                       int64_t time)
{
    double sum = 0;
    for (size_t i = 0; time > 0 && i < portions->n; i++)
        sum += fabs(portion_share(mix, &palette->portions.v[mix->first + i]) -
                    (double)portions->v[i].time / (double)time);
    return sum / 2;
}

static uint32_t mix_for(struct shortener *s, const portion_list *portions, int64_t time, id_vec *key)
{
    key->n = 0;
    vec_each (portion, portions) {
        vec_push(key, portion->label);
        vec_push(key, portion->calls);
    }
    id_vec *variants = map_at(&s->variants, ((struct str){(const char *)key->v, key->n * sizeof *key->v}));

    uint32_t nearest = NO_ID;
    double least = INFINITY;
    vec_each (variant, variants) {
        double apart = distance(s->palette, &s->palette->mixes.v[*variant], portions, time);
        if (apart < least) {
            least = apart;
            nearest = *variant;
        }
    }

    if (least > MIX_TOLERANCE && variants->n < MOST_VARIANTS) {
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
    uint32_t *places = xcalloc(s->palette->labels.n, sizeof *places);
    id_vec key = {0};
    for (size_t i = 0; i < s->palette->labels.n; i++)
        places[i] = NO_ID;

    portion_list portions = {0};
    for (uint32_t i = 0; i < s->full->nodes.n; i++) {
        if (!s->facts[i].begins_group || s->facts[i].next == NO_ID)
            continue;

        struct node *group = &s->graph.nodes.v[s->facts[i].group];
        list_portions(s, i, &portions);
        sum_by_label(&portions, places);
        group->mix = mix_for(s, &portions, group->dur, &key);
    }

    vec_free(&portions);
    vec_free(&key);
    xfree(places);
}

struct rank_graph shorten_graph(struct palette *palette, const struct rank *rank,
                                const struct rank_graph *full)
{
    struct shortener s = {palette, rank, full, xrealloc(NULL, full->nodes.n, sizeof *s.facts)};
    s.ordinary = palette_label(palette, (struct label){.cost = COST_IDLE, .role = ROLE_WORK});
    s.unexplained = palette_label(palette, (struct label){.cost = COST_IDLE, .role = ROLE_UNKNOWN});

    read_edges(&s);
    find_runs(&s);
    form_groups(&s);
    make_mixes(&s);

    vec_reserve(&s.graph.edges, 2 * s.graph.nodes.n);
    vec_each (edge, &full->edges) {
        const struct node_facts *to = &s.facts[edge->to];
        if (to->begins_group && (edge->type != EDGE_LAUNCH || to->keeps_launch))
            vec_push(&s.graph.edges,
                     (struct edge){s.facts[edge->from].group, to->group, edge->lag, edge->type});
    }

    vec_each (variants, &s.variants)
        vec_free(variants);
    map_free(&s.variants);
    xfree(s.facts);
    return s.graph;
}
