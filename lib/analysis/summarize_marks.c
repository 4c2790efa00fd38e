/* The steps of a rank that has device marks and no timeline. */
#include <math.h>

#include "analysis/summarize.h"

/* The model that takes the most time is the one that is trained. */
static uint64_t main_model(const struct step_tables *marks)
{
    MAP(uint64_t) times = {0};
    uint64_t model = 0, max_time = 0;

    vec_each (iteration, &marks->iterations) {
        uint64_t time = *map_at(&times, KEY((int64_t)iteration->model)) += iteration->end - iteration->start;
        if (time > max_time) {
            max_time = time;
            model = iteration->model;
        }
    }

    map_free(&times);
    return model;
}

static int64_t in_nanoseconds(const struct rank *rank, int64_t ticks)
{
    if (rank->summary.in_ticks)
        return ticks;
    return round_to_int((double)ticks * 1000 / rank->origin.tick_mhz);
}

/* The time of the model's fetches that began before `until`. `next` moves past them. */
static int64_t fetching_until(const struct step_tables *marks, size_t *next, uint64_t model, uint64_t until)
{
    int64_t time = 0;
    for (; *next < marks->fetches.n; ++*next) {
        const struct marked_span *fetch = &marks->fetches.v[*next];
        if (fetch->model > model || (fetch->model == model && fetch->start >= until))
            break;
        if (fetch->model == model)
            time += (int64_t)(fetch->end - fetch->start);
    }
    return time;
}

/* The first iteration is left out: it has no end before it, and often holds the compilation. A fetch mostly
 * lies inside the time before the forward pass, so the two are not added. */
void summarize_marks(struct rank *rank, const struct step_tables *marks)
{
    uint64_t model = main_model(marks), last_end = UNMARKED;
    size_t next_fetch = 0;
    rank->summary.from_marks = rank->steps_given = marks->iterations.n > 0;
    rank->summary.in_ticks = rank->summary.from_marks && !(rank->origin.tick_mhz > 0);

    vec_each (iteration, &marks->iterations) {
        if (iteration->model != model)
            continue;

        int64_t fetching = fetching_until(marks, &next_fetch, model, iteration->end);
        if (last_end != UNMARKED) {
            int64_t wall = (int64_t)(iteration->end - last_end);
            struct rank_step step = {
                .number = (int64_t)iteration->index, .ts = NONE, .job_step = NO_JOB_STEP, .mhz = NAN};
            step.wall = in_nanoseconds(rank, wall);
            step.idle = in_nanoseconds(rank, MIN(MAX(iteration->data_bound, fetching), wall));
            step.idle_by[IDLE_DATA] = step.idle;
            vec_push(&rank->steps, step);
        }
        last_end = iteration->end;
    }
}
