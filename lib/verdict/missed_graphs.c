/* A server's steps that ran without a graph, beside steps of their kind that had one. */
#include "analysis/serving.h"
#include "base/sort.h"
#include "verdict/sentences.h"

struct graphed_step {
    double length;
    uint32_t job_step;
};

typedef VEC(struct graphed_step) graphed_steps;

SORT_DEFINE(sort_by_length, struct graphed_step, a->length < b->length)

struct graph_use {
    size_t with, without; /* ranks */
    size_t rank;          /* one of those without */
};

static struct graph_use graph_use_of(const struct inquiry *q, size_t job_step)
{
    struct graph_use use = {0};
    judged_each (rank, q) {
        const struct measures *step = q->ranks[rank].steps[job_step];
        if (step && step->of[GRAPH_TIME] > MIN_PART_IN_GRAPHS * step->of[COMPUTING]) {
            use.with++;
        } else if (step && step->of[GRAPH_TIME] < MAX_PART_IN_MISSED_GRAPH * step->of[COMPUTING]) {
            use.without++;
            use.rank = rank;
        }
    }
    return use;
}

/* By step: for one that missed its graph, the median step of its kind that had one; else NO_ID. Where the
 * phase is not known, a step without a graph may be a prefill. The caller frees the list. */
static id_vec find_models(const struct inquiry *q)
{
    MAP(graphed_steps) kinds = {0};
    served_each(step, q)
    {
        uint32_t job_step = (uint32_t)(step - q->served);
        struct graph_use use = graph_use_of(q, job_step);
        if (step->row->phase && use.with && !use.without)
            vec_push(map_at(&kinds, STEP_KIND_KEY(step_kind_of(step->row))),
                     (struct graphed_step){(double)step->row->wall, job_step});
    }
    vec_each (kind, &kinds)
        sort_by_length(kind->v, kind->n);

    id_vec models = {0};
    for (size_t job_step = 0; job_step < q->step_count; job_step++) {
        const struct served_step *step = &q->served[job_step];
        const graphed_steps *like = NULL;
        if (step->row && graph_use_of(q, job_step).without)
            like = map_find(&kinds, STEP_KIND_KEY(step_kind_of(step->row)));
        vec_push(&models, like ? like->v[(like->n - 1) / 2].job_step : NO_ID);
    }

    vec_each (kind, &kinds)
        vec_free(kind);
    map_free(&kinds);
    return models;
}

/* How much longer a step is than its model. On another batch, the computing would differ in a graph too. */
static double cost_of_miss(const struct rank_step *step, const struct rank_step *model)
{
    int64_t longer = step->wall - step->idle_by[IDLE_START_UP] - model->wall;
    if (step->tokens != model->tokens || step->requests != model->requests)
        longer -= step->computing - model->computing;
    return (double)longer;
}

static void add_miss(const struct inquiry *q, struct missed_graphs *missed, size_t job_step, size_t model)
{
    const struct rank_step *row = q->served[job_step].row;
    struct graph_use use = graph_use_of(q, job_step);
    double cost = cost_of_miss(row, q->served[model].row);

    if (!missed->steps++) {
        missed->example = row;
        missed->rank = use.rank;
    }
    missed->on_one_rank &= use.with && use.without == 1 && use.rank == missed->rank;
    missed->in_one_phase &= row->phase == missed->example->phase;
    missed->cost += cost;
    missed->usual += (double)q->served[model].row->wall;
    missed->costs.in[row->phase] += cost / (double)q->phases[row->phase].steps;
}

void find_missed_graphs(struct inquiry *q)
{
    if (!q->is_server)
        return;

    struct remedy remedy = {LAUNCH_GRAPHS, .models = find_models(q)};
    struct missed_graphs missed = {.on_one_rank = true, .in_one_phase = true};
    for (size_t job_step = 0; job_step < q->step_count; job_step++)
        if (remedy.models.v[job_step] != NO_ID)
            add_miss(q, &missed, job_step, remedy.models.v[job_step]);

    if (missed.cost <= SMALLEST_SHARE * missed.usual) {
        remedy_free(&remedy);
        return;
    }

    /* The host is slow in these steps for a known reason, so they would only mislead what follows. */
    served_each(step, q) step->missed_graph = remedy.models.v[step - q->served] != NO_ID;
    report_missed_graphs(q, &missed);
    add_remedy(q, remedy);
}

struct graph_launching {
    struct inquiry *q;
    const id_vec *models;
};

static double factor_with_graph(const void *context, size_t rank, size_t job_step, uint32_t index)
{
    const struct graph_launching *launching = context;
    const struct label *label = label_at(launching->q->graph, index);
    uint32_t model = job_step < launching->models->n ? launching->models->v[job_step] : NO_ID;
    if (model == NO_ID || label->cost != COST_HOST || label->role == ROLE_WAIT)
        return 1;

    double own = time_at_location(launching->q, rank, job_step, location_of_label(label));
    double usual = time_at_location(launching->q, rank, model, location_of_label(label));
    return own > usual ? usual / own : 1;
}

void launch_graphs(struct inquiry *q, const id_vec *models, struct timing *timing)
{
    scale_job(q->graph, timing, factor_with_graph, &(struct graph_launching){q, models});
}
