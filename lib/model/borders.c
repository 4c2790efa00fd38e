#include "model/borders.h"

#include "base/number.h"

/* A table of steps gives their lengths, and not when they began. */
static bool has_timed_steps(const struct rank *rank)
{
    return rank->steps.n && (!rank->steps_given || has_graph(&rank->summary));
}

/* Ranks that never meet have no common clock. They are taken to begin their steps together. */
static void join_clocks(const struct job *job, struct matching *m)
{
    int64_t *step_starts = xcalloc(m->steps.n, sizeof *step_starts);
    int64_t *clock_shifts = xcalloc(job->ranks.n, sizeof *clock_shifts);
    for (size_t i = 0; i < m->steps.n; i++)
        step_starts[i] = NONE;
    for (size_t i = 0; i < job->ranks.n; i++)
        clock_shifts[i] = NONE;

    vec_each (rank, &job->ranks) {
        struct matched_rank *matched = &m->ranks[rank_index(job, rank)];
        int64_t *clock_shift = &clock_shifts[matched->clock];
        if (!has_timed_steps(rank))
            continue;

        vec_each (step, &rank->steps)
            if (*clock_shift == NONE && step_starts[step->job_step] != NONE)
                *clock_shift = step_starts[step->job_step] - (step->ts + matched->shift);
        if (*clock_shift == NONE)
            *clock_shift = 0;

        matched->job_shift = matched->shift + *clock_shift;
        vec_each (step, &rank->steps)
            if (step_starts[step->job_step] == NONE)
                step_starts[step->job_step] = step->ts + matched->job_shift;
    }

    xfree(step_starts);
    xfree(clock_shifts);
}

/* The ranks' own steps that make one step of the job. */
struct step_tally {
    size_t ranks;
    bool is_served;
    size_t timed, continuing; /* of those ranks */
    int64_t first_start, last_end;
    double later_starts; /* the sum of the starts, each less the first */
};

static void tally_rank(struct step_tally *tallies, const struct rank *rank, int64_t shift)
{
    vec_each (step, &rank->steps) {
        struct step_tally *tally = &tallies[step->job_step];
        tally->ranks++;
        tally->is_served |= step->phase != PHASE_NONE;
        if (!has_timed_steps(rank))
            continue;

        if (!tally->timed++)
            tally->first_start = tally->last_end = step->ts + shift;

        tally->later_starts += (double)(step->ts + shift - tally->first_start);
        tally->last_end = MAX(tally->last_end, step_end(step) + shift);
        tally->continuing +=
            step->continues && step > rank->steps.v && step[-1].job_step + 1 == step->job_step;
    }
}

void find_borders(const struct job *job, struct matching *m)
{
    struct step_tally *tallies = xcalloc(m->steps.n, sizeof *tallies);
    size_t ranks = 0, max_ranks = 0;

    join_clocks(job, m);
    vec_each (rank, &job->ranks) {
        ranks += rank->steps.n > 0;
        tally_rank(tallies, rank, m->ranks[rank_index(job, rank)].job_shift);
    }
    for (size_t i = 0; i < m->steps.n; i++)
        max_ranks = MAX(max_ranks, tallies[i].ranks);

    for (size_t i = 0; i < m->steps.n; i++) {
        const struct step_tally *tally = &tallies[i];
        struct job_step *step = &m->steps.v[i];
        step->counted = tally->ranks == max_ranks || 2 * tally->ranks > ranks;
        if (!tally->timed)
            continue;

        step->continues = 2 * tally->continuing >= tally->timed;
        step->time.start = tally->first_start + round_to_int(tally->later_starts / (double)tally->timed);
        if (step->continues)
            step->time.start = step[-1].time.end;

        /* A server's rank that began afresh holds the others at its recorded time, in any replay. */
        if (tally->is_served && tally->continuing < tally->timed)
            step->continues = false;
        step->time.end = MAX(tally->last_end, step->time.start);
    }
    xfree(tallies);
}

static void stretch_rank(struct rank *rank, const struct matching *m, int64_t shift)
{
    vec_each (step, &rank->steps) {
        struct interval job_time = m->steps.v[step->job_step].time, time = step_time(step);
        bool is_first = step == rank->steps.v, is_last = step == vec_last(&rank->steps);

        if (!step->continues)
            time.start = MIN(time.start, job_time.start - shift);
        if (!is_first)
            time.start = MAX(time.start, step_end(step - 1));
        if (is_last || !step[1].continues)
            time.end = MAX(time.end, job_time.end - shift);
        if (!is_last)
            time.end = MIN(time.end, step[1].ts);

        step->ts = time.start;
        step->wall = time.end - time.start;
    }
}

void stretch_steps_to_job(struct job *job)
{
    if (job->ranks.n < 2)
        return;

    struct matching m = match_job(job);
    vec_each (rank, &job->ranks)
        if (has_timed_steps(rank))
            stretch_rank(rank, &m, m.ranks[rank_index(job, rank)].job_shift);
    matching_free(&m);
}
