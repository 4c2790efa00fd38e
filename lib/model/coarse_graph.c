/* A graph for summaries that carry none: those of version 0.1.0, of step marks, and of step tables. In
 * each step a rank idles, computes, and then meets all others. */
#include "model/job_graph.h"

typedef VEC(struct portion) portion_list;

struct coarse_step {
    int64_t longest_own;
    int64_t transfer; /* the least that any rank spends in communication, or NONE */
    uint32_t meeting; /* its node, or NO_ID */
};

static enum role role_of(enum idle_cause cause)
{
    static const enum role roles[IDLE_CAUSE_COUNT] = {[IDLE_DATA] = ROLE_DATA,
                                                      [IDLE_GC] = ROLE_GC,
                                                      [IDLE_COMPILE] = ROLE_COMPILE,
                                                      [IDLE_COPY] = ROLE_TRANSFER,
                                                      [IDLE_SYNC] = ROLE_SYNC,
                                                      [IDLE_PYTHON] = ROLE_WORK,
                                                      [IDLE_ALLOCATOR] = ROLE_ALLOCATION,
                                                      [IDLE_START_UP] = ROLE_START_UP,
                                                      [IDLE_UNEXPLAINED] = ROLE_UNKNOWN};
    return roles[cause];
}

/* One cause of idling in one step, shared among its lines as it is over all steps. */
static void add_cause(struct job *job, const struct rank *rank, enum idle_cause cause, int64_t time,
                      portion_list *portions)
{
    int64_t in_all_steps = 0, left = time;
    vec_each (step, &rank->steps)
        in_all_steps += step->idle_by[cause];

    struct label label = {.cost = cause == IDLE_UNEXPLAINED ? COST_IDLE : COST_HOST,
                          .role = (uint8_t)role_of(cause)};
    vec_each (site, &rank->summary.idle_sites) {
        if (site->cause != cause || in_all_steps <= 0)
            continue;
        int64_t part = MIN(round_to_int((double)time * (double)site->time / (double)in_all_steps), left);
        label.site = site->site ? site->site : site->frame;
        vec_push(portions, (struct portion){palette_label(&job->palette, label), 1, MAX(part, 0)});
        left -= MAX(part, 0);
    }

    label.site = 0;
    vec_push(portions, (struct portion){palette_label(&job->palette, label), 1, left});
}

static uint32_t idle_mix(struct job *job, const struct rank *rank, const struct rank_step *step)
{
    portion_list portions = {0};
    int64_t left = step->idle;
    for (enum idle_cause cause = 0; cause < IDLE_UNEXPLAINED; cause++) {
        int64_t time = MIN(step->idle_by[cause], left);
        if (time > 0)
            add_cause(job, rank, cause, time, &portions);
        left -= time;
    }
    add_cause(job, rank, IDLE_UNEXPLAINED, left, &portions);

    uint32_t mix = palette_mix(&job->palette, portions.v, portions.n);
    vec_free(&portions);
    return mix;
}

static struct coarse_step *measure_coarse_steps(const struct job *job, size_t count)
{
    struct coarse_step *job_steps = xcalloc(count, sizeof *job_steps);
    for (size_t i = 0; i < count; i++)
        job_steps[i] = (struct coarse_step){.transfer = NONE, .meeting = NO_ID};

    vec_each (rank, &job->ranks) {
        vec_each (step, &rank->steps) {
            struct coarse_step *job_step = &job_steps[step->job_step];
            int64_t rest = MAX(step->wall - own_time(step), 0);
            job_step->longest_own = MAX(job_step->longest_own, own_time(step));
            if (job_step->transfer == NONE || rest < job_step->transfer)
                job_step->transfer = rest;
        }
    }
    return job_steps;
}

static void add_step(struct job_graph *g, struct job *job, const struct rank *rank,
                     const struct rank_step *step, const struct coarse_step *job_step)
{
    size_t index = rank_index(job, rank);
    uint32_t number = (uint32_t)step->job_step;
    uint32_t computing =
        palette_pure_mix(&job->palette, (struct label){.cost = COST_COMPUTE, .role = ROLE_WORK});

    uint32_t idle = job_graph_add(
        g, (struct node){0, step->idle, idle_mix(job, rank, step), number, 0, NODE_HOST}, index, false);
    uint32_t work = job_graph_add(
        g, (struct node){step->idle, step->computing, computing, number, 0, NODE_DEVICE}, index, false);
    job_graph_join(g, idle, work, EDGE_ORDER);
    job_graph_join(g, work, job_step->meeting, EDGE_MEETING);
}

struct job_graph coarse_graph(struct job *job, const struct matching *matching)
{
    struct job_graph g = job_graph_begin(job, matching);
    struct coarse_step *job_steps = measure_coarse_steps(job, matching->steps.n);
    uint32_t comm = palette_pure_mix(&job->palette, (struct label){.cost = COST_COMM, .role = ROLE_TRANSFER});
    g.coarse = true;

    for (uint32_t i = 0; i < matching->steps.n; i++) {
        struct node meeting = {job_steps[i].longest_own, job_steps[i].transfer, comm, i, 0, NODE_MEETING};
        if (job_steps[i].transfer != NONE)
            job_steps[i].meeting = job_graph_add(&g, meeting, 0, true);
    }

    vec_each (rank, &job->ranks) {
        struct graph_rank *part = &g.ranks[rank_index(job, rank)];
        part->first_node = (uint32_t)g.nodes.n;
        vec_each (step, &rank->steps)
            add_step(&g, job, rank, step, &job_steps[step->job_step]);
        part->end_node = (uint32_t)g.nodes.n;
    }

    job_graph_finish(&g);
    xfree(job_steps);
    return g;
}
