/* A step's batch picks the captured passes that it can have replayed. A pass is joined only where it alone
 * fits, graph by graph. */
#include "base/message.h"
#include "base/sort.h"
#include "read/captures.h"
#include "read/meaning.h"
#include "timeline/steps.h"

/* Engines capture at least every power of two. A size this many times the batch means that a file is missing.
 */
enum { MAX_PADDING = 2 };

struct replayed_kernel {
    int64_t launch; /* of its graph; the key of the spool */
    int64_t ts, step;
    uint32_t index, name, lane, call_lane;
};

/* The kernels of one launch of a graph, by their start. */
typedef VEC(struct replayed_kernel) replay;
typedef VEC(replay) replay_list;

struct joined_kernel {
    int64_t index; /* of its event; the key of the spool */
    struct captured_launch launch;
};

struct capture_file {
    const char *path;
    struct capture_size size;
    bool is_read;
};

struct joining {
    struct timeline *t;
    bool needs_names;               /* the captures are another rank's */
    MAP(struct step_batch) batches; /* by step */
    VEC(struct capture_file) files;
    pass_list passes;
    struct spool *joined;
};

static void find_batches(struct joining *j)
{
    vec_each (step, &j->t->step_spans) {
        const struct detail *detail = detail_of(j->t, step);
        *map_at(&j->batches, KEY(timeline_step_number(j->t, step))) = (struct step_batch){
            .phase = detail->phase, .requests = detail->requests, .tokens = detail->tokens};
    }
}

/* The runtimes carry out a graph's copies and fills with kernels that nobody launched. */
static bool is_launched_by_graph(const struct timeline *t, const struct event *work)
{
    struct str name = timeline_text(t, work->name);
    if (!t->origins.v[work->link].in_graph || (work->kind != KIND_COMPUTE && work->kind != KIND_COMM))
        return false;
    return !str_starts(name, "__amd_rocclr_") && !str_starts(name, "memcpy") && !str_starts(name, "memset");
}

static struct spool *find_replayed_kernels(struct timeline *t)
{
    struct spool *kernels = timeline_new_spool(sizeof(struct replayed_kernel), SMALL_SHARE);

    each_work (work, t, READ_ONLY) {
        if (!is_launched_by_graph(t, work))
            continue;

        const struct origin *origin = &t->origins.v[work->link];
        struct replayed_kernel kernel = {.launch = origin->launch,
                                         .ts = work->ts,
                                         .step = timeline_work_step(t, work),
                                         .index = event_index(t, work),
                                         .name = work->name,
                                         .lane = work->lane,
                                         .call_lane = origin->call_lane};
        spool_push(kernels, &kernel);
        t->graph_dur += work->dur;
    }
    return kernels;
}

/* The batch in the unit of `size`, or 0. Only decodes are captured by their requests. */
static int64_t batch_count(struct step_batch batch, struct capture_size size)
{
    if (size.in_requests)
        return batch.phase == PHASE_DECODE ? batch.requests : 0;
    return batch.tokens;
}

/* How much padding the batch needs to fill the size; INT64_MAX if it does not go in. */
static int64_t padding(struct step_batch batch, struct capture_size size)
{
    int64_t count = batch_count(batch, size);
    return count > 0 && size.count >= count ? size.count - count : INT64_MAX;
}

/* Reads the files of the next size, and those that do not tell theirs. */
static void read_captures_for(struct joining *j, struct step_batch batch)
{
    int64_t min_padding = INT64_MAX;
    vec_each (file, &j->files)
        min_padding = MIN(min_padding, padding(batch, file->size));

    vec_each (file, &j->files) {
        bool is_next = min_padding != INT64_MAX && padding(batch, file->size) == min_padding;
        if (file->is_read || (!is_next && file->size.count != NONE))
            continue;

        file->is_read = true;
        if (capture_read(file->path, &j->t->names, &j->passes))
            warning(1, "skipped the capture %s", failure());
    }
}

/* Files count too, so that a larger size does not stand in for one that could not be read. */
static int64_t least_padding(const struct joining *j, struct step_batch batch)
{
    int64_t min_padding = INT64_MAX;
    vec_each (file, &j->files)
        min_padding = MIN(min_padding, padding(batch, file->size));
    vec_each (pass, &j->passes)
        min_padding = MIN(min_padding, padding(batch, pass->size));
    return min_padding;
}

/* Whether the kernels ran on one stream, and nothing in the capture contradicts their order. Inductor names a
 * Triton kernel's operator after the kernel. */
static bool fits_in_order(const struct joining *j, const captured_graph *graph, const replay *kernels)
{
    for (size_t i = 0; i < graph->n; i++) {
        const struct captured_launch *launch = &graph->v[i];
        uint32_t name = launch->kernel;
        if (!name && j->needs_names)
            return false;
        if (!name && str_starts(timeline_text(j->t, launch->op), "triton_"))
            name = launch->op;

        if ((name && name != kernels->v[i].name) || kernels->v[i].lane != kernels->v->lane)
            return false;
    }
    return true;
}

/* The launches of one kernel in a graph. */
struct namesakes {
    id_vec launches; /* their indexes */
    size_t taken;
    bool differ;
};

static bool are_alike(const struct captured_launch *a, const struct captured_launch *b)
{
    return a->op == b->op && a->shapes == b->shapes && a->operands == b->operands && a->site == b->site;
}

static void add_joined(struct spool *joined, const struct replayed_kernel *kernel,
                       struct captured_launch launch)
{
    spool_push(joined, &(struct joined_kernel){kernel->index, launch});
}

/* Branches of a graph run in any order, so only a kernel's name tells its launch. Returns whether the names
 * are the same. Adds to `joined`, unless that is NULL, the kernels whose launches are all alike. */
static bool match_by_name(const captured_graph *graph, const replay *kernels, struct spool *joined)
{
    MAP(struct namesakes) names = {0};
    for (uint32_t i = 0; i < graph->n; i++) {
        struct namesakes *same = map_at(&names, KEY(graph->v[i].kernel));
        vec_push(&same->launches, i);
        same->differ |= !are_alike(&graph->v[i], &graph->v[same->launches.v[0]]);
    }

    bool fits = true;
    for (size_t i = 0; i < kernels->n && fits; i++) {
        struct namesakes *same = map_find(&names, KEY(kernels->v[i].name));
        fits = same && same->taken < same->launches.n;
        if (!fits)
            break;

        struct captured_launch launch = graph->v[same->launches.v[same->taken++]];
        launch.module = 0;
        if (joined && !same->differ)
            add_joined(joined, &kernels->v[i], launch);
    }

    vec_each (same, &names)
        vec_free(&same->launches);
    map_free(&names);
    return fits;
}

static bool pass_fits(const struct joining *j, const struct captured_pass *pass, const replay *replays,
                      size_t count)
{
    if (pass->graphs.n > count)
        return false;

    for (size_t i = 0; i < pass->graphs.n; i++) {
        const captured_graph *graph = &pass->graphs.v[i];
        if (graph->n != replays[i].n)
            return false;
        if (!fits_in_order(j, graph, &replays[i]) && !match_by_name(graph, &replays[i], NULL))
            return false;
    }
    return true;
}

/* A server that was started twice leaves each capture twice. */
static bool passes_are_alike(const struct captured_pass *a, const struct captured_pass *b)
{
    if (a->graphs.n != b->graphs.n)
        return false;

    for (size_t i = 0; i < a->graphs.n; i++)
        for (size_t k = 0; k < a->graphs.v[i].n; k++)
            if (!are_alike(&a->graphs.v[i].v[k], &b->graphs.v[i].v[k]))
                return false;
    return true;
}

static size_t launch_count(const struct captured_pass *pass)
{
    size_t count = 0;
    vec_each (graph, &pass->graphs)
        count += graph->n;
    return count;
}

/* A draft model is captured beside the main one, and is far smaller. It may run with a token for each
 * request, so the step's tokens do not tell which of its graphs ran. */
static bool may_be_draft(const struct joining *j, const struct captured_pass *pass)
{
    size_t launches = launch_count(pass);
    vec_each (other, &j->passes)
        if (other->size.count == pass->size.count && launch_count(other) > 2 * launches)
            return true;
    return false;
}

/* The only pass for the batch that fits the first of the replays, or NULL. */
static const struct captured_pass *find_pass(const struct joining *j, struct step_batch batch,
                                             const replay *replays, size_t count)
{
    const struct captured_pass *found = NULL;
    int64_t min_padding = least_padding(j, batch);

    vec_each (pass, &j->passes) {
        bool is_next = min_padding != INT64_MAX && padding(batch, pass->size) == min_padding &&
                       pass->size.count < MAX_PADDING * batch_count(batch, pass->size);
        if (!is_next || !pass_fits(j, pass, replays, count))
            continue;
        if (!pass->size.in_requests && batch.tokens != batch.requests && may_be_draft(j, pass))
            continue;
        if (found && !passes_are_alike(found, pass))
            return NULL;
        found = pass;
    }
    return found;
}

static void join_graph(struct joining *j, const captured_graph *graph, const replay *kernels)
{
    if (!fits_in_order(j, graph, kernels)) {
        match_by_name(graph, kernels, j->joined);
        return;
    }

    for (size_t i = 0; i < graph->n; i++)
        add_joined(j->joined, &kernels->v[i], graph->v[i]);
}

SORT_DEFINE(sort_replayed, struct replayed_kernel, a->ts < b->ts)

static void join_batch(struct joining *j, struct step_batch batch, const replay_list *replays)
{
    read_captures_for(j, batch);
    vec_each (kernels, replays)
        sort_replayed(kernels->v, kernels->n);

    for (size_t next = 0; next < replays->n;) {
        const struct captured_pass *pass = find_pass(j, batch, &replays->v[next], replays->n - next);
        if (!pass) {
            next++;
            continue;
        }

        vec_each (graph, &pass->graphs)
            join_graph(j, graph, &replays->v[next++]);
    }
}

/* Takes the replays of one step, and empties the list. */
static void join_step(struct joining *j, replay_list *replays)
{
    const struct step_batch *batch = replays->n ? map_find(&j->batches, KEY(replays->v->v->step)) : NULL;
    if (batch && (batch->requests || batch->tokens))
        join_batch(j, *batch, replays);

    vec_each (kernels, replays)
        vec_free(kernels);
    replays->n = 0;
}

static void join_steps(struct joining *j, struct spool *kernels)
{
    replay_list replays = {0};
    struct replayed_kernel last = {0};

    spool_each (struct replayed_kernel, kernel, kernels) {
        if (kernel.step != last.step || kernel.step == NONE)
            join_step(j, &replays);
        if (!replays.n || kernel.launch != last.launch || kernel.call_lane != last.call_lane)
            vec_push(&replays, (replay){0});

        vec_push(vec_last(&replays), kernel);
        last = kernel;
    }
    join_step(j, &replays);
    vec_free(&replays);
}

/* No operator is called in a replay. `op_ts` tells the calls apart, a nanosecond each from the launch on. */
static void take_launch(struct origin *origin, const struct captured_launch *launch)
{
    origin->op = launch->op;
    origin->op_ts = launch->op ? origin->launch + launch->call : NONE;
    origin->shapes = launch->shapes;
    origin->operands = launch->operands;

    if (launch->site)
        origin->site = launch->site;
    if (launch->module)
        origin->module = launch->module;
}

/* The origins of a stored timeline lie in a spool, which is written anew. */
static void update_origins(struct timeline *t, struct spool *joined)
{
    struct spool *origins = t->stored ? timeline_new_spool(sizeof(struct indexed_origin), SMALL_SHARE) : NULL;
    struct spool_reader *reader = spool_open(joined);

    each_work (work, t, READ_ONLY) {
        struct origin *origin = &t->origins.v[work->link];
        struct joined_kernel kernel;
        if (spool_next(reader, &kernel, event_index(t, work))) {
            take_launch(origin, &kernel.launch);
            t->joined_dur += work->dur;
        }
        if (origins)
            spool_push(origins, &(struct indexed_origin){event_index(t, work), *origin});
    }
    spool_close(reader);

    if (origins) {
        spool_close(t->origin_reader);
        t->origin_reader = NULL;
        timeline_free_spool(t, t->origin_spool);
        timeline_set_origins(t, origins);
    }
}

static void joining_free(struct joining *j)
{
    vec_each (pass, &j->passes) {
        vec_each (graph, &pass->graphs)
            vec_free(graph);
        vec_free(&pass->graphs);
    }
    vec_free(&j->passes);
    vec_free(&j->files);
    map_free(&j->batches);
    timeline_free_spool(j->t, j->joined);
}

void captures_join(struct timeline *t, const struct profile *p)
{
    if (!p->captures.n && !t->serves)
        return;

    struct joining j = {.t = t,
                        .needs_names = p->borrows_captures,
                        .joined = timeline_new_spool(sizeof(struct joined_kernel), SMALL_SHARE)};
    struct spool *kernels = find_replayed_kernels(t);

    if (p->captures.n && spool_count(kernels)) {
        vec_each (path, &p->captures)
            vec_push(&j.files, (struct capture_file){*path, capture_first_size(*path)});
        find_batches(&j);
        join_steps(&j, kernels);
    }
    timeline_free_spool(t, kernels);

    if (spool_count(j.joined)) {
        update_origins(t, j.joined);
        timeline_explain_work(t); /* a kernel's class depends on its operator */
    }
    joining_free(&j);
}
