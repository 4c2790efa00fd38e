/* The order in which to fix the findings, and what each fix gains after those before it. */
#include "verdict/inquiry.h"

struct planner {
    struct inquiry *q;
    bool *open;    /* by remedy: it is not in the plan yet */
    bool *applied; /* by remedy */
    double step;   /* after the fixes so far */
    double cost;   /* of the findings in the fix that is being made up */
};

/* Findings that name a rank or rotate come first. */
static bool concerns_ranks(const struct inquiry *q, const struct remedy *remedy)
{
    const struct finding *f = &q->verdict->findings.v[remedy->findings.v[0]];
    return f->rank != NONE || f->rotating;
}

/* The sum of what the findings of a remedy cost. */
static double cost_of(const struct inquiry *q, const struct remedy *remedy)
{
    double cost = 0;
    vec_each (finding, &remedy->findings)
        cost += q->verdict->findings.v[*finding].lost;
    return cost;
}

/* The step with all that is applied. A fix gains no more than its findings cost: what else the replay gains
 * by it belongs to a later one. */
static double step_after(struct planner *p, double cost)
{
    return fmax(step_with(p->q, p->applied), p->step - cost);
}

/* The open remedy that leads to the shortest step, or SIZE_MAX when there is none. Of two that gain the same,
 * the one whose finding costs more. */
static size_t best_remedy(struct planner *p, bool of_ranks, double *step)
{
    const struct inquiry *q = p->q;
    size_t best = SIZE_MAX;
    double best_lost = 0;

    for (size_t i = 0; i < q->remedies.n; i++) {
        if (!p->open[i] || concerns_ranks(q, &q->remedies.v[i]) != of_ranks)
            continue;

        p->applied[i] = true;
        double lost = cost_of(q, &q->remedies.v[i]), shorter = step_after(p, p->cost + lost);
        p->applied[i] = false;

        if (best == SIZE_MAX || shorter < *step || (shorter == *step && lost > best_lost)) {
            best = i;
            best_lost = lost;
            *step = shorter;
        }
    }
    return best;
}

static void close_fix(struct planner *p, const id_vec *remedies, double step)
{
    p->q->fixes++;
    vec_each (index, remedies) {
        const struct remedy *remedy = &p->q->remedies.v[*index];
        vec_each (finding, &remedy->findings) {
            struct finding *f = &p->q->verdict->findings.v[*finding];
            f->fix = p->q->fixes;
            f->gain = fmax(p->step - step, 0);
        }
    }
    p->step = fmin(p->step, step);
    p->cost = 0;
}

static void take(struct planner *p, id_vec *fix, size_t remedy)
{
    p->open[remedy] = false;
    p->applied[remedy] = true;
    p->cost += cost_of(p->q, &p->q->remedies.v[remedy]);
    vec_push(fix, (uint32_t)remedy);
}

static size_t count_open(const struct planner *p, bool of_ranks)
{
    size_t count = 0;
    for (size_t i = 0; i < p->q->remedies.n; i++)
        count += p->open[i] && concerns_ranks(p->q, &p->q->remedies.v[i]) == of_ranks;
    return count;
}

/* Trying each of many remedies at each turn would take too long, so the cheapest go together, last. */
static void take_cheapest_together(struct planner *p, bool of_ranks, id_vec *last_fix)
{
    const struct inquiry *q = p->q;
    for (size_t open = count_open(p, of_ranks); open > MAX_FIXES; open--) {
        size_t cheapest = 0;
        double least = INFINITY;
        for (size_t i = 0; i < q->remedies.n; i++) {
            double lost = q->verdict->findings.v[q->remedies.v[i].findings.v[0]].lost;
            if (p->open[i] && concerns_ranks(q, &q->remedies.v[i]) == of_ranks && lost <= least) {
                least = lost;
                cheapest = i;
            }
        }
        p->open[cheapest] = false;
        vec_push(last_fix, (uint32_t)cheapest);
    }
}

/* A remedy that gains next to nothing by itself shares its fix with the next. */
static void plan_fixes(struct planner *p, bool of_ranks)
{
    id_vec fix = {0}, last_fix = {0};
    double step = p->step;
    take_cheapest_together(p, of_ranks, &last_fix);

    for (size_t best; (best = best_remedy(p, of_ranks, &step)) != SIZE_MAX;) {
        take(p, &fix, best);
        if (p->step - step >= smallest_cost(p->q) || !of_ranks) {
            close_fix(p, &fix, step);
            fix.n = 0;
        }
    }

    vec_each (remedy, &last_fix)
        take(p, &fix, *remedy);
    if (fix.n)
        close_fix(p, &fix, step_after(p, p->cost));

    vec_free(&fix);
    vec_free(&last_fix);
}

void make_plan(struct inquiry *q)
{
    struct planner p = {q, xcalloc(q->remedies.n, sizeof *p.open), xcalloc(q->remedies.n, sizeof *p.applied),
                        q->step_time};
    for (size_t i = 0; i < q->remedies.n; i++)
        p.open[i] = !q->verdict->findings.v[q->remedies.v[i].findings.v[0]].is_note;

    plan_fixes(&p, true);
    plan_fixes(&p, false);
    q->verdict->step_after_fixes = q->fixes ? p.step : NAN;

    xfree(p.open);
    xfree(p.applied);
}
