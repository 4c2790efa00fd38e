/* A server is judged one phase at a time, as if the steps of that phase were the whole job. So each threshold
 * is a share of that phase's step. A job with no phases is judged once. */
#include "analysis/serving.h"
#include "verdict/sentences.h"

/* The steps of one kind. */
struct like_steps {
    double_vec lengths;
    double usual;
};

static void describe_steps(struct inquiry *q)
{
    for (size_t rank = 0; rank < q->job->ranks.n; rank++) {
        vec_each (row, &q->whole->ranks[rank].rows) {
            if (!is_counted_row(q->whole, row))
                continue;

            struct served_step *step = &q->served[row->job_step];
            if (!step->row || row->computing < step->row->computing)
                step->row = row;
            q->is_server |= is_serving_kind(step_kind_of(row));
        }
    }
}

/* A step with more tokens than most of its kind is longer by design too. */
static void find_usual_lengths(struct inquiry *q)
{
    MAP(struct like_steps) kinds = {0};
    served_each(step, q)
        vec_push(&map_at(&kinds, STEP_KIND_KEY(step_kind_of(step->row)))->lengths, (double)step->row->wall);
    vec_each (kind, &kinds)
        kind->usual = lower_median(kind->lengths.v, kind->lengths.n);

    served_each(step, q)
    {
        const struct like_steps *kind = map_find(&kinds, STEP_KIND_KEY(step_kind_of(step->row)));
        step->usual_length = fmax(kind->usual, (double)step->row->computing);
    }

    vec_each (kind, &kinds)
        vec_free(&kind->lengths);
    map_free(&kinds);
}

void find_phases(struct inquiry *q)
{
    q->served = xcalloc(q->step_count, sizeof *q->served);
    describe_steps(q);
    if (!q->is_server)
        return;

    served_each(step, q)
    {
        q->phases[step->row->phase].steps++;
        q->phases[step->row->phase].time += (double)(step->row->wall - step->row->idle_by[IDLE_START_UP]);
    }
    find_usual_lengths(q);
}

double scale_of_step(const struct inquiry *q, size_t job_step)
{
    double usual = q->served[job_step].usual_length;
    return usual > 0 ? usual / q->step_time : 1;
}

void cost_by_phase(const struct inquiry *q, const struct replay *with, const struct replay *without,
                   struct phase_costs *costs)
{
    *costs = (struct phase_costs){0};
    if (!q->is_server)
        return;

    served_each(step, q)
    {
        size_t job_step = (size_t)(step - q->served);
        double longer = (double)(replayed_length(with, job_step) - replayed_length(without, job_step));
        costs->in[step->row->phase] += longer / (double)q->phases[step->row->phase].steps;
    }
}

static void look_at(struct inquiry *q, const struct account *account)
{
    q->account = account;
    q->matching = &account->matching;
    q->graph = account->graph;
    q->step_time = account->step;
    measure_ranks(q);
}

/* A line that is fixed for one phase is fixed for all. */
static void cost_lines_in_all_phases(struct inquiry *q)
{
    vec_each (remedy, &q->remedies) {
        if (remedy->kind != REMOVE_LOCATIONS || remedy->findings.v[0] < q->first_of_phase)
            continue;

        struct timing timing = timing_so_far(q);
        struct replay with = replay_job(q->graph, &timing);
        apply_remedy(q, remedy, &timing);
        struct replay without = replay_job(q->graph, &timing);

        cost_by_phase(q, &with, &without, &q->verdict->findings.v[remedy->findings.v[0]].costs);
        replay_free(&with);
        replay_free(&without);
        timing_free(&timing);
    }
}

static bool about_same_lines(const struct finding *a, const struct finding *b)
{
    if (a->covers_all_lines || b->covers_all_lines)
        return a->covers_all_lines == b->covers_all_lines;
    return a->site == b->site && a->op == b->op;
}

/* The same finding or note of an earlier phase, or NULL. */
static struct finding *found_before(const struct inquiry *q, const struct finding *f)
{
    for (size_t i = 0; i < q->first_of_phase; i++) {
        struct finding *other = &q->verdict->findings.v[i];
        if (strcmp(other->cause, f->cause) == 0 && other->is_note == f->is_note && other->rank == f->rank &&
            other->step == f->step && about_same_lines(other, f) && other->rotating == f->rotating)
            return other;
    }
    return NULL;
}

static void close_phase(struct inquiry *q, enum phase phase)
{
    double part_judged = (double)q->account->counted_steps / (double)q->phases[phase].steps;
    cost_lines_in_all_phases(q);

    for (size_t i = q->verdict->findings.n; i-- > q->first_of_phase;) {
        struct finding *f = &q->verdict->findings.v[i], *earlier = found_before(q, f);

        /* A replay of all steps may have given the cost already, but with any stall in it. */
        double *cost = earlier ? &earlier->costs.in[phase] : &f->costs.in[phase];
        if (!isnan(f->lost))
            *cost = *cost > 0 ? fmin(*cost, f->lost) : f->lost * part_judged;

        if (earlier)
            drop_finding(q, i);
        else if (f->step == NONE)
            say_phase(f, phase);
    }
}

static void judge_phase(struct inquiry *q, enum phase phase, judgement *judge)
{
    bool *chosen = xcalloc(q->step_count, sizeof *chosen);
    served_each(step, q) chosen[step - q->served] = step->row->phase == phase && !step->missed_graph;
    struct account *part = account_of_steps(q->whole, chosen);
    xfree(chosen);

    if (part->counted_ranks && part->step > 0) {
        look_at(q, part);
        q->first_of_phase = q->verdict->findings.n;
        judge(q);
        close_phase(q, phase);
        look_at(q, q->whole);
    }
    account_of_steps_free(part);
}

void judge_by_phase(struct inquiry *q, judgement *judge)
{
    if (!q->is_server) {
        judge(q);
        return;
    }

    /* A fault is described from the first phase that shows it, and decodes have the most steps to show it. */
    static const enum phase order[] = {PHASE_DECODE, PHASE_MIXED, PHASE_PREFILL, PHASE_NONE};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (q->phases[order[i]].steps)
            judge_phase(q, order[i], judge);
}

void add_up_phases(struct inquiry *q)
{
    vec_each (f, &q->verdict->findings) {
        size_t costly_phases = 0;
        double all = 0;

        for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
            double cost = fmax(f->costs.in[phase], 0) * (double)q->phases[phase].steps;
            all += cost;
            if (cost > 0 && cost >= SMALLEST_SHARE * q->phases[phase].time) {
                f->phase = phase;
                costly_phases++;
            }
        }
        if (all <= 0)
            continue;

        f->lost = all / (double)q->whole->counted_steps;
        if (costly_phases > 1)
            f->phase = PHASE_NONE;
        if (!f->is_note)
            say_costs_by_phase(q, f);
    }
}
