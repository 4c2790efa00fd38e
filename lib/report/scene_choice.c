#include "report/scene_choice.h"

#include <math.h>

#include "base/message.h"

enum {
    MAX_STEPS = 400,      /* more would not make a list to choose from */
    SPANS_TO_A_STEP = 20, /* how many spans of a rank's budget allow one step */
};

const struct rank_step *step_numbered(const struct rank *rank, int64_t number)
{
    vec_each (step, &rank->steps)
        if (step->number == number)
            return step;
    return NULL;
}

static bool has_wanted_step(const struct scene *scene, const struct rank *rank)
{
    vec_each (step, &rank->steps)
        if (ranges_hold(&scene->wanted_steps, step->number))
            return true;
    return false;
}

void choose_ranks(struct scene *scene, const struct facts *facts)
{
    bool any_has_step = false;
    vec_each (rank, &scene->job.ranks)
        any_has_step |= has_wanted_step(scene, rank);
    if (scene->wanted_steps.n && !any_has_step) {
        warning(1, "none of the steps chosen for the report is available, so its timeline holds the others");
        vec_free(&scene->wanted_steps);
    }

    int_vec numbers = {0};
    vec_each (rank, &scene->job.ranks)
        if ((rank->steps.n || rank->host.n) && (!scene->wanted_steps.n || has_wanted_step(scene, rank)))
            vec_push(&numbers, rank->rank);
    order_by_interest(facts, &numbers);

    for (size_t i = 0; i < MIN(numbers.n, (size_t)MAX_SCENE_RANKS); i++)
        vec_push(&scene->ranks, (struct held_rank){.rank = job_rank(&scene->job, numbers.v[i])});
    if (scene->wanted_ranks.n && !numbers.n)
        warning(1, "none of the ranks chosen for the report has a timeline");
    if (scene->wanted_ranks.n && numbers.n > MAX_SCENE_RANKS)
        warning(1, "the report's timeline holds only %d of the chosen ranks", MAX_SCENE_RANKS);
    vec_free(&numbers);

    scene->linked = xcalloc(1, sizeof *scene->linked);
}

int64_t choose_first_step(const struct scene *scene, const struct facts *facts)
{
    const struct rank *first = scene->ranks.v[0].rank;
    const struct rank *second = scene->ranks.v[scene->ranks.n > 1].rank;
    int64_t worst = NONE;
    double worst_score = -INFINITY;

    vec_each (step, &first->steps) {
        if (!ranges_hold(&scene->wanted_steps, step->number))
            continue;

        double score =
            own_time_in(facts, first->rank, step->number) - own_time_in(facts, second->rank, step->number);
        if (isnan(score) || first == second || !is_named(facts, first->rank))
            score = (double)step->wall;
        if (!is_counted_step(facts, first->rank, step->number) || !step_numbered(second, step->number))
            score = -INFINITY;

        if (score > worst_score || worst == NONE) {
            worst_score = score;
            worst = step->number;
        }
    }
    return worst;
}

size_t choose_first_rank(const struct scene *scene, const struct facts *facts)
{
    if (is_named(facts, scene->ranks.v[0].rank->rank))
        return 0;

    int64_t on_path[MAX_SCENE_RANKS] = {0};
    vec_each (piece, &scene->path) {
        const struct held_rank *held = scene_rank(scene, piece->rank);
        if (held && piece->step == scene->first_step)
            on_path[held - scene->ranks.v] += piece->dur;
    }

    size_t first = 0;
    for (size_t i = 1; i < scene->ranks.n; i++)
        if (on_path[i] > on_path[first])
            first = i;
    return first;
}

/* Shares `budget` between the device and the host: what one does not need goes to the other. */
static struct excerpt_limits limits_for(const struct scene *scene, const struct rank *rank, size_t budget)
{
    size_t host = MIN(rank->host.n, budget / 2);
    size_t work = MIN(rank->work.n, budget - host);
    size_t steps = MIN(budget / SPANS_TO_A_STEP + 1, (size_t)MAX_STEPS);
    return (struct excerpt_limits){
        .steps = steps, .work = work, .host = budget - work, .wanted_steps = scene->wanted_steps};
}

/* From the least wanted rank to the most, so that what a small one leaves over goes to those that matter. */
void choose_spans(struct scene *scene, size_t budget)
{
    for (size_t left = scene->ranks.n; left; left--) {
        struct held_rank *held = &scene->ranks.v[left - 1];
        struct excerpt_limits limits = limits_for(scene, held->rank, budget / left);

        excerpt_free(&held->excerpt);
        held->excerpt = excerpt_of(held->rank, &limits);
        budget -= held->excerpt.work.n + held->excerpt.host.n;
    }
}
