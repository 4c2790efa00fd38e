/* How one rank spends each step of the job.
 *
 * A rank's own step ends with its own last work, and the job's step with the last work on any rank. So the
 * start of a rank's own step may lie in the job's step before, and is moved there. The sums over all steps
 * stay exact. */
#include <math.h>

#include "analysis/account.h"
#include "base/number.h"

/* The part of `total` that lies in `head`, if it is spread over `whole` as the cover is; within `min` and
 * `max`. */
static int64_t part_in_head(int64_t total, const cover *c, struct interval head, struct interval whole,
                            int64_t min, int64_t max)
{
    double share = (double)cover_within(c, head) / (double)MAX(cover_within(c, whole), 1);
    return MIN(MAX(round_to_int((double)total * share), min), max);
}

/* Moves `time` of idling from one step to another, with its reasons in proportion. */
static void move_idle(struct rank_step *from, struct rank_step *to, int64_t time)
{
    int64_t left = from->idle;
    from->idle -= time;
    to->idle += time;

    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT && left > 0; cause++) {
        int64_t has = from->idle_by[cause], moved = round_to_int((double)time * (double)has / (double)left);
        from->idle_by[cause] -= moved;
        to->idle_by[cause] += moved;
        time -= moved;
        left -= has;
    }
}

/* Moves what lies before `until` from the start of `rest` into `row`. */
static void move_head(struct rank_step *rest, struct rank_step *row, int64_t until,
                      const struct rank_covers *covers)
{
    int64_t length = MIN(until - rest->ts, rest->wall);
    if (length <= 0)
        return;

    struct interval whole = step_time(rest), head = {whole.start, whole.start + length};
    int64_t computing = part_in_head(rest->computing, &covers->working, head, whole,
                                     length - rest->exposed - rest->idle, MIN(rest->computing, length));
    int64_t exposed = part_in_head(rest->exposed, &covers->communicating, head, whole,
                                   length - computing - rest->idle, MIN(rest->exposed, length - computing));

    rest->ts += length;
    rest->wall -= length;
    rest->computing -= computing;
    rest->exposed -= exposed;
    row->computing += computing;
    row->exposed += exposed;
    move_idle(rest, row, MIN(length - computing - exposed, rest->idle));
}

static void add_idle(struct rank_step *row, enum idle_cause cause, int64_t time)
{
    row->idle += time;
    row->idle_by[cause] += time;
}

/* The row for a step, with no time in it yet. Its counts stay those of the rank's own step. */
static struct rank_step empty_row(const struct rank_step *own, struct interval time)
{
    struct rank_step row = *own;
    row.ts = time.start;
    row.wall = time.end - time.start;
    row.computing = row.exposed = row.idle = 0;
    memset(row.idle_by, 0, sizeof row.idle_by);
    return row;
}

/* Time that the rank's profile does not reach is idle, for no known reason. */
static void cut_at_borders(struct rank_step *rows, const struct rank *rank, const struct job_graph *g,
                           const struct replay *recorded)
{
    int64_t shift = g->ranks[rank_index(g->job, rank)].shift;
    struct rank_covers covers = rank_covers_of(g, rank_index(g->job, rank));
    struct rank_step rest = {0}, outside = {0};
    size_t next = 0;

    for (size_t i = 0; i < rank->steps.n; i++) {
        struct interval time = recorded->steps[rank->steps.v[i].job_step];
        struct rank_step *row = &rows[i];
        *row = empty_row(&rank->steps.v[i], time);

        while (rest.wall ? rest.ts < time.end : next < rank->steps.n) {
            if (!rest.wall) {
                rest = rank->steps.v[next++];
                rest.ts += shift;
            }
            move_head(&rest, &outside, time.start, &covers);
            move_head(&rest, row, time.end, &covers);
        }

        add_idle(row, IDLE_UNEXPLAINED, row->wall - own_time(row) - row->exposed);
        row->ts -= shift;
    }
    rank_covers_free(&covers);
}

/* With no common clock, all ranks start together, and one that is done waits in its communication. */
static void fill_to_length(struct rank_step *rows, const struct rank *rank, const struct replay *recorded)
{
    for (size_t i = 0; i < rank->steps.n; i++) {
        struct rank_step *row = &rows[i];
        *row = rank->steps.v[i];
        row->wall = replayed_length(recorded, row->job_step);

        if (row->exposed)
            row->exposed = row->wall - own_time(row);
        else if (!rank->summary.from_marks)
            add_idle(row, IDLE_UNEXPLAINED, row->wall - own_time(row));
    }
}

/* Start-up is what the job's step is longer by, on all ranks alike: a rank that waits for another's start-up
 * loses that time to start-up too. And a rank's own start-up that cost the job nothing explains nothing. */
static void set_start_up(struct rank_step *row, int64_t start_up)
{
    int64_t missing = start_up - row->idle_by[IDLE_START_UP];
    if (missing < 0) {
        row->idle_by[IDLE_START_UP] += missing;
        row->idle_by[IDLE_UNEXPLAINED] -= missing;
        return;
    }

    int64_t waited = MIN(missing, row->exposed);
    row->exposed -= waited;
    add_idle(row, IDLE_START_UP, waited);
    missing -= waited;

    for (enum idle_cause cause = IDLE_CAUSE_COUNT; cause-- && missing;) {
        int64_t moved = cause == IDLE_START_UP ? 0 : MIN(missing, row->idle_by[cause]);
        row->idle_by[cause] -= moved;
        row->idle_by[IDLE_START_UP] += moved;
        missing -= moved;
    }
}

void take_mean_step(struct account *a, size_t index)
{
    const struct rank *rank = &a->job->ranks.v[index];
    struct rank_account *own = &a->ranks[index];
    struct step_parts sum = {0};
    vec_each (row, &own->rows) {
        if (!is_counted_row(a, row))
            continue;

        own->counted_steps++;
        sum.wall += (double)(row->wall - row->idle_by[IDLE_START_UP]);
        sum.computing += (double)row->computing;
        sum.exposed += (double)row->exposed;
        sum.idle += (double)(row->idle - row->idle_by[IDLE_START_UP]);
    }

    double steps = own->counted_steps ? (double)own->counted_steps : NAN;
    own->mean = (struct step_parts){
        sum.wall / steps, sum.computing / steps, sum.idle / steps, sum.exposed / steps, NAN, NAN};
    if (rank->summary.from_marks)
        own->mean.computing = own->mean.exposed = NAN;
}

void split_job_steps(struct account *a, size_t index, const struct replay *recorded, const int64_t *start_up)
{
    const struct rank *rank = &a->job->ranks.v[index];
    struct rank_account *own = &a->ranks[index];
    size_t count = rank->steps.n, dropped = own->rows.n;

    vec_reserve(&own->rows, MAX(count + dropped, 1U));
    memmove(own->rows.v + count, own->rows.v, dropped * sizeof *own->rows.v);
    own->rows.n += count;

    if (a->graph->coarse)
        fill_to_length(own->rows.v, rank, recorded);
    else
        cut_at_borders(own->rows.v, rank, a->graph, recorded);

    for (struct rank_step *row = own->rows.v; row < own->rows.v + count; row++) {
        set_start_up(row, start_up[row->job_step]);
        row->longest_gap = MIN(row->longest_gap, row->idle);
    }
    take_mean_step(a, index);
}
