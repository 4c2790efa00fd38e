/* Idle time that slows all ranks alike, once the named ones are fixed. */
#include "analysis/path.h"
#include "verdict/sentences.h"

/* The location that has the most of one kind of idling on the critical path. */
static struct location_excess worst_location_on_path(const struct mean_path *path, enum idling idling)
{
    MAP(double) times = {0};
    const struct location_excess none = {.location.cause = IDLE_PYTHON};
    struct location_excess worst = none;
    double nameless = 0;

    vec_each (sum, &path->sums) {
        struct location location = location_of_label(&sum->label);
        bool is_host_work = sum->label.cost == COST_HOST && sum->label.role != ROLE_WAIT;
        if ((!is_host_work && sum->label.cost != COST_COPY) || idling_of(location.cause) != idling)
            continue;

        double *time = map_at(&times, KEY(location.cause, location.site, location.op));
        *time += sum->time;
        if (!location.site && !location.op)
            nameless += sum->time;
        else if (*time > worst.own)
            worst = (struct location_excess){location, *time};
    }

    map_free(&times);
    return worst.own >= MIN_PART_OF_NAMELESS * nameless ? worst : none;
}

/* The step that holds nearly all of a rank's idle time, if there is one among several; else NO_JOB_STEP. */
static size_t only_idle_step(const struct inquiry *q, size_t index)
{
    const struct judged_rank *rank = &q->ranks[index];
    double all = rank->mean.of[IDLE] * (double)q->account->counted_steps;

    for (size_t job_step = 0; job_step < q->step_count && q->account->counted_steps > MIN_REPEATS; job_step++)
        if (rank->steps[job_step] && rank->steps[job_step]->of[IDLE] > STALL_PART_OF_IDLING * all)
            return job_step;
    return NO_JOB_STEP;
}

/* Without the ranks' own graphs, a cost comes from the steps' sums, and the path that is shown may differ. */
static bool path_lacks_idling(const struct inquiry *q, double cost)
{
    if (!q->graph->coarse || !q->account->path_graph)
        return false;

    struct mean_path path = mean_path_of(q->account->path_graph, q->account->path_timing);
    double idle = 0, host = 0;
    vec_each (sum, &path.sums) {
        idle += sum->label.cost == COST_IDLE ? sum->time : 0;
        host += sum->label.cost == COST_HOST ? sum->time : 0;
    }

    mean_path_free(&path);
    return idle < cost / 2 && host > cost;
}

/* Whether a device that stopped idling would only wait for other ranks. */
static bool has_others_to_wait_for(const struct inquiry *q, double idle)
{
    return q->remedies.n || q->graph->absentees.n || parts_of_step(q).exposed >= idle;
}

/* A line that holds most of the host's time, and does something other than calling operators, can be fixed by
 * itself. */
static struct remedy remedy_for(const struct inquiry *q, const struct job_idling *found)
{
    struct location location = found->worst.location;
    bool is_own_work = location.cause != IDLE_PYTHON ||
                       (location.site && work_of_frame(q, found->rank, location.site) != FRAME_OPERATORS);
    if (found->idling != IDLING_FOR_HOST || !is_own_work ||
        found->worst.own < LINE_PART_OF_EXCESS * found->parts.of[IDLING_FOR_HOST])
        return (struct remedy){REMOVE_IDLING, .idling = found->idling};

    struct remedy remedy = {REMOVE_LOCATIONS};
    vec_push(&remedy.locations, location);
    return remedy;
}

/* Takes the remedy over. */
static void judge_idling(struct inquiry *q, const struct job_idling *found, struct remedy remedy, double cost)
{
    double idle = found->parts.of[found->idling];
    bool is_hidden = cost < smallest_cost(q);

    if (!is_hidden && found->idling != IDLING_UNEXPLAINED) {
        report_job_idling(q, found, cost);
        add_remedy(q, remedy);
        return;
    }

    if (is_hidden && has_others_to_wait_for(q, idle)) {
        report_job_idling(q, found, cost);
        demote_as_hidden(vec_last(&q->verdict->findings));
    } else if (!is_hidden || idle >= smallest_cost(q)) {
        /* The device does idle for that long, and the replay cannot say what would take its place. */
        report_job_idling(q, found, is_hidden ? idle : cost);
        promise_nothing(q);
    }
    remedy_free(&remedy);
}

/* A host with nothing else to do would run ahead, and so hide the loader and the copies too. That is not what
 * its own work costs, so that is costed with those two gone. */
static void judge_idlings(struct inquiry *q, struct job_idling *found)
{
    struct timing timing = timing_so_far(q);
    struct mean_path path = mean_path_of(q->graph, &timing);
    double step = path.length;

    for (found->idling = 0; found->idling < IDLING_COUNT; found->idling++) {
        if (found->idling != found->parts.largest &&
            found->parts.of[found->idling] <= HEALTHY_IDLE_SHARE * q->step_time)
            continue;

        found->worst = worst_location_on_path(&path, found->idling);
        struct remedy remedy = remedy_for(q, found);
        found->is_at_one_line = remedy.kind == REMOVE_LOCATIONS;
        apply_remedy(q, &remedy, &timing);

        double shorter = replayed_mean_step(q->graph, &timing);
        double cost = found->idling == IDLING_FOR_HOST ? step - shorter : gain_of(q, &remedy);
        if (found->idling == IDLING_FOR_HOST && !found->is_at_one_line)
            cost -= found->profiler;
        step = shorter;

        judge_idling(q, found, remedy, fmax(cost, 0));
        if (found->idling == IDLING_UNEXPLAINED && path_lacks_idling(q, cost))
            note_host_may_wait(q);
    }

    mean_path_free(&path);
    timing_free(&timing);
}

static void take_off(struct measures *measures, enum idle_cause cause, double time)
{
    time = fmin(time, measures->of[IDLE_BY + cause]);
    measures->of[IDLE_BY + cause] -= time;
    measures->of[IDLE] -= time;
}

/* The mean of the turns that the ranks take, under the reasons of the rotating findings. */
static void take_off_turns(const struct inquiry *q, struct measures *typical)
{
    double turns = 0;
    judged_each (rank, q)
        for (size_t step = 0; step < q->step_count; step++)
            if (is_counted(q->graph, step))
                turns += q->ranks[rank].turns[step] /
                         (double)(q->account->counted_steps * q->account->counted_ranks);

    vec_each (remedy, &q->remedies) {
        for (size_t i = 0; remedy->kind == EVEN_LOCATIONS && i < remedy->locations.n; i++) {
            double idle = typical->of[IDLE];
            take_off(typical, remedy->locations.v[i].cause, turns);
            turns -= idle - typical->of[IDLE];
        }
    }
}

void find_job_idling(struct inquiry *q)
{
    struct job_idling found = {.typical = typical_measures(q), .rank = typical_rank(q, IDLE)};
    double *typical = found.typical.of;
    take_off_turns(q, &found.typical);

    found.profiler = fmin(typical[PYTHON_CALLS] * PROFILER_COST_OF_CALL, typical[IDLE_BY + IDLE_PYTHON]);
    take_off(&found.typical, IDLE_PYTHON, found.profiler);
    typical[AFTER_SYNC] = fmin(typical[AFTER_SYNC], typical[IDLE_BY + IDLE_PYTHON]);
    if (found.profiler >= smallest_cost(q))
        note_profiler_cost(q, found.profiler, typical[PYTHON_CALLS]);
    if (typical[IDLE] <= HEALTHY_IDLE_SHARE * q->step_time)
        return;

    size_t stalled = only_idle_step(q, found.rank);
    if (stalled != NO_JOB_STEP) {
        note_job_stall(q,
                       &(struct stall){found.rank, stalled, q->ranks[found.rank].steps[stalled]->of[IDLE]});
        return;
    }

    found.parts = idle_parts_of(&found.typical, NULL);
    judge_idlings(q, &found);
}
