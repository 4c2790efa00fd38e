/* Reads `rank_graph` records. A graph comes in parts, each of which adds to its four lists. */
#include "base/message.h"
#include "model/summary_reader.h"

/* No number in a graph is larger, so that sums of them cannot overflow. */
#define LARGEST_NUMBER (INT64_C(1) << 60)

/* A graph that has not come whole yet. */
struct open_graph {
    int64_t next_part, parts;
    id_vec labels, mixes; /* their indexes in the job's palette */
    int64_t comm_ops;     /* how many `comm` spans the rank had */
    bool whole, broken;
};

struct summary_reader {
    MAP(struct open_graph) graphs; /* by rank */
    int_vec numbers;
    struct graph_store store;

    /* The last list of labels that was read, since most ranks have the same. */
    struct buf label_text;
    id_vec labels;
};

/* Reads a list of whole numbers that come in sets of `width`. */
static bool read_numbers(const struct json_value *list, size_t width, int_vec *numbers)
{
    numbers->n = 0;
    if (list->type != JSON_ARRAY)
        return list->type == JSON_NULL;

    json_ints(list, numbers);
    vec_each (number, numbers)
        if (*number < -LARGEST_NUMBER || *number > LARGEST_NUMBER)
            return false;
    return numbers->n % width == 0;
}

static bool is_below(int64_t number, size_t limit)
{
    return number >= 0 && (uint64_t)number < limit;
}

static uint8_t word_of(const struct json_value *value, const char *const *words, size_t count)
{
    int word = str_choose(value->text, words, count);
    return word < 0 ? 0 : (uint8_t)word;
}

/* A label is a list of its kind, role, direction, name, operator and site; then its class and phase, if it
 * has any. */
static void parse_labels(struct job *job, struct record *r, id_vec *indexes)
{
    enum { KIND, ROLE, DIRECTION, NAME, OP, SITE, CLASS, PHASE, WORDS };
    struct json_value list;

    for (struct json_walk labels = json_walk(record_field(r, "labels")); json_step(&labels, NULL, &list);) {
        struct json_value words[WORDS];
        struct json_walk walk = json_walk(&list);
        for (size_t i = 0; i < WORDS; i++)
            if (!json_step(&walk, NULL, &words[i]))
                words[i] = json_null;

        struct label label = {.name = record_name(r, &words[NAME], &job->names),
                              .op = record_name(r, &words[OP], &job->names),
                              .site = record_name(r, &words[SITE], &job->names),
                              .cost = word_of(&words[KIND], cost_names, COST_COUNT),
                              .role = word_of(&words[ROLE], role_names, ROLE_COUNT),
                              .direction = word_of(&words[DIRECTION], direction_names, DIRECTION_COUNT),
                              .work_class = word_of(&words[CLASS], class_names, CLASS_COUNT),
                              .phase = word_of(&words[PHASE], phase_names, PHASE_COUNT)};

        /* Of the host's spans, a summary knows only the outermost operator and the user's line. */
        label.rules = job_rules_matching(job, label.name);
        if (label.cost == COST_HOST)
            label.rules |= job_rules_matching(job, label.op) | job_rules_matching(job, label.site);
        vec_push(indexes, palette_label(&job->palette, label));
    }
}

static void read_labels(struct job *job, struct open_graph *open, struct record *r)
{
    struct summary_reader *reader = job->summary_reader;
    const struct json_value *given = record_field(r, "labels");
    if (given->type != JSON_ARRAY || str_is(given->text, "[]"))
        return;

    if (!str_equal(given->text, buf_str(&reader->label_text))) {
        reader->label_text.n = reader->labels.n = 0;
        buf_add(&reader->label_text, given->text);
        parse_labels(job, r, &reader->labels);
    }
    vec_each (label, &reader->labels)
        vec_push(&open->labels, *label);
}

static bool read_mixes(struct job *job, struct open_graph *open, struct record *r, int_vec *numbers)
{
    VEC(struct portion) portions = {0};
    struct json_value list;
    bool valid = true;

    for (struct json_walk mixes = json_walk(record_field(r, "mixes"));
         valid && json_step(&mixes, NULL, &list);) {
        valid = read_numbers(&list, NUMBERS_IN_PORTION, numbers) && numbers->n;
        portions.n = 0;

        for (size_t i = 0; valid && i < numbers->n; i += NUMBERS_IN_PORTION) {
            int64_t label = numbers->v[i], calls = numbers->v[i + 1], time = numbers->v[i + 2];
            valid = is_below(label, open->labels.n) && is_below(calls, UINT32_MAX) && time >= 0;
            if (valid)
                vec_push(&portions, (struct portion){open->labels.v[label], (uint32_t)calls, time});
        }

        if (valid && portions.n == 1 && portions.v[0].calls == 1)
            vec_push(&open->mixes,
                     palette_pure_mix(&job->palette, job->palette.labels.v[portions.v[0].label]));
        else if (valid)
            vec_push(&open->mixes, palette_mix(&job->palette, portions.v, portions.n));
    }

    vec_free(&portions);
    return valid;
}

/* How many items a list will have in the end, if each part brings as many as the `first`. */
static size_t expected_length(const struct open_graph *open, size_t first)
{
    enum { MAX_FORESEEN = 16 }; /* parts, since their count is only the record's word */
    return first * (size_t)MIN(MAX(open->parts, 1), MAX_FORESEEN);
}

static bool read_nodes(struct rank_graph *graph, const struct open_graph *open, struct record *r,
                       int_vec *numbers)
{
    enum { TYPE, STEP, SINCE_LAST, DUR, MIX, COMM };
    if (!read_numbers(record_field(r, "nodes"), NUMBERS_IN_NODE, numbers))
        return false;

    if (!graph->nodes.n)
        vec_reserve(&graph->nodes, expected_length(open, numbers->n / NUMBERS_IN_NODE));
    for (size_t i = 0; i < numbers->n; i += NUMBERS_IN_NODE) {
        const int64_t *given = numbers->v + i;
        int64_t ts = given[SINCE_LAST] + (graph->nodes.n ? vec_last(&graph->nodes)->ts : 0);
        bool follows_arrival = graph->nodes.n && vec_last(&graph->nodes)->type == NODE_ARRIVAL;

        if (!is_below(given[TYPE], NODE_MEETING) || (given[TYPE] == NODE_TRANSFER) != follows_arrival ||
            (follows_arrival && given[STEP] != vec_last(&graph->nodes)->step) ||
            !is_below(given[STEP], UINT32_MAX) || !is_below(given[MIX], open->mixes.n) ||
            !is_below(given[COMM], UINT32_MAX) || given[DUR] < 0 || llabs(ts) > LARGEST_NUMBER)
            return false;
        vec_push(&graph->nodes,
                 (struct node){ts, given[DUR], open->mixes.v[given[MIX]], (uint32_t)given[STEP],
                               (uint32_t)given[COMM], (uint8_t)given[TYPE]});
    }
    return true;
}

static bool read_edges(struct rank_graph *graph, const struct open_graph *open, struct record *r,
                       int_vec *numbers)
{
    enum { TYPE, FROM, TO, LAG };
    if (!read_numbers(record_field(r, "edges"), NUMBERS_IN_EDGE, numbers))
        return false;

    if (!graph->edges.n) /* a later part may have one more */
        vec_reserve(&graph->edges, expected_length(open, numbers->n / NUMBERS_IN_EDGE + 1));
    for (size_t i = 0; i < numbers->n; i += NUMBERS_IN_EDGE) {
        const int64_t *given = numbers->v + i;
        if (!is_below(given[TYPE], EDGE_MEETING) || !is_below(given[FROM], UINT32_MAX) ||
            !is_below(given[TO], UINT32_MAX))
            return false;
        vec_push(&graph->edges,
                 (struct edge){(uint32_t)given[FROM], (uint32_t)given[TO], given[LAG], (uint8_t)given[TYPE]});
    }
    return true;
}

#define vec_fit(a) ((void)((a)->n && ((a)->cap = (a)->n, (a)->v = xrealloc((a)->v, (a)->n, sizeof *(a)->v))))

/* The graph comes last in a summary. With thousands of ranks, the spare room of their lists adds up. */
static void free_spare_room(struct rank *rank)
{
    vec_fit(&rank->comm_ops);
    vec_fit(&rank->steps);
    vec_fit(&rank->summary.kernels);
    vec_fit(&rank->summary.idle_sites);
    vec_fit(&rank->summary.activities);
    vec_fit(&rank->summary.successions);
    vec_fit(&rank->summary.collectives);
}

int read_graph_part(struct job *job, struct rank *rank, struct record *r)
{
    if (!job->summary_reader)
        job->summary_reader = xcalloc(1, sizeof *job->summary_reader);
    struct open_graph *open = map_at(&job->summary_reader->graphs, KEY(rank->rank));
    int_vec *numbers = &job->summary_reader->numbers;

    int64_t part = record_int_named(r, "part");
    open->parts = record_int_named(r, "parts");
    open->comm_ops = record_int_named(r, "comm_spans");
    open->broken |= open->whole || part != open->next_part++;
    if (record_check(r) || open->broken)
        return record_check(r);

    read_labels(job, open, r);
    open->broken = !read_mixes(job, open, r, numbers) ||
                   !read_nodes(&rank->summary.graph, open, r, numbers) ||
                   !read_edges(&rank->summary.graph, open, r, numbers);

    open->whole = open->next_part == open->parts;
    if (open->whole) {
        graph_store_add(&job->summary_reader->store, &rank->summary.graph);
        free_spare_room(rank);
        vec_free(&open->labels);
        vec_free(&open->mixes);
    }
    return 0;
}

/* Whether all that the graph points to has come too. */
static bool is_consistent(const struct rank *rank, const struct open_graph *open)
{
    const struct rank_graph *graph = &rank->summary.graph;
    if (!open->whole || open->broken || open->comm_ops != (int64_t)rank->comm_ops.n)
        return false;

    vec_each (node, &graph->nodes) {
        bool communicates = node->type == NODE_ARRIVAL || node->type == NODE_TRANSFER;
        if (node->step >= rank->steps.n || (communicates && node->comm >= rank->comm_ops.n))
            return false;
    }
    vec_each (edge, &graph->edges)
        if (edge->from >= graph->nodes.n || edge->to >= graph->nodes.n)
            return false;
    return true;
}

void summary_reader_finish(struct job *job)
{
    struct summary_reader *reader = job->summary_reader;
    if (!reader)
        return;

    vec_each (open, &reader->graphs) {
        struct rank *rank = job_rank_at(job, map_ints(&reader->graphs, open)[0]);
        if (!is_consistent(rank, open)) {
            warning(1,
                    "left out the graph of a summary that is not whole; keep all of its records, once each");
            rank_graph_free(&rank->summary.graph);
        }
        vec_free(&open->labels);
        vec_free(&open->mixes);
    }

    graph_store_close(&reader->store);
    map_free(&reader->graphs);
    vec_free(&reader->numbers);
    buf_free(&reader->label_text);
    vec_free(&reader->labels);
    xfree(reader);
    job->summary_reader = NULL;
}
