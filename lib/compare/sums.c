/* A run's work where there is no graph. In each step, the rank that needs the longest stands in for the
 * critical path: its kernels, the lines that left its device idle, and its transfers. */
#include <math.h>

#include "compare/digest.h"

/* A summary has one figure for the calls of a collective. They vary about this much. */
#define TRANSFER_SPREAD 0.05

/* A rank over the steps that count. */
struct rank_sums {
    double steps, exposure;
    struct moments computing, idle[IDLE_CAUSE_COUNT];
    double longest_computing, longest_idle[IDLE_CAUSE_COUNT];
};

struct summing {
    struct job *job;
    const struct account *account;
    MAP(struct run_work) work;
    MAP(double) transfers; /* by collective: the shortest among the ranks, since the others also wait */
};

/* By rank. The caller frees the array. */
static struct rank_sums *sum_steps(const struct summing *s)
{
    struct slowest {
        struct rank_sums *rank;
        int64_t time;
    } *slowest = xcalloc(s->account->matching.steps.n, sizeof *slowest);
    struct rank_sums *all = xcalloc(s->job->ranks.n, sizeof *all);

    vec_each (rank, &s->job->ranks) {
        struct rank_sums *sums = &all[rank_index(s->job, rank)];
        const struct rank_account *own = &s->account->ranks[rank_index(s->job, rank)];
        sums->steps = (double)own->counted_steps;
        vec_each (step, &own->rows) {
            if (!is_counted_row(s->account, step))
                continue;

            moments_add(&sums->computing, (double)step->computing);
            sums->longest_computing = fmax(sums->longest_computing, (double)step->computing);
            for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
                moments_add(&sums->idle[cause], (double)step->idle_by[cause]);
                sums->longest_idle[cause] = fmax(sums->longest_idle[cause], (double)step->idle_by[cause]);
            }

            if (own_time(step) >= slowest[step->job_step].time)
                slowest[step->job_step] = (struct slowest){sums, own_time(step)};
        }
    }

    for (size_t job_step = 0; job_step < s->account->matching.steps.n; job_step++)
        if (slowest[job_step].rank)
            slowest[job_step].rank->exposure += 1 / slowest[job_step].rank->steps;

    xfree(slowest);
    return all;
}

/* `longest` is the part's time in the step in which it was the longest. */
static void add_part(struct summing *s, struct run_work work, struct rank_work part, double longest)
{
    if (!(part.time > 0))
        return;

    size_t known = s->work.n;
    struct run_work *found = map_at(&s->work, KEY(work.cost, work.name, work.op, work.site));
    if (s->work.n > known)
        *found = work;

    part.path = part.time * part.exposure;
    found->surge += part.exposure * fmax(longest - part.time, 0);
    if (!found->ranks.n || vec_last(&found->ranks)->rank != part.rank) {
        add_rank_work(s->job, found, part);
        return;
    }

    struct rank_work *sum = vec_last(&found->ranks);
    sum->time += part.time;
    sum->spread += part.spread;
    sum->calls += part.calls;
    sum->volume += part.volume;
    sum->path += part.path;
}

/* A share of a time that is known step by step. */
static struct rank_work share_of(const struct rank *rank, const struct rank_sums *sums, struct moments time,
                                 double share)
{
    return (struct rank_work){.rank = rank->rank,
                              .time = share * time.sum / sums->steps,
                              .spread = share * moments_spread(time, sums->steps),
                              .exposure = sums->exposure};
}

/* The kernels share the time of computing, which leaves out the warm-up and counts an overlap once. */
static void add_kernels(struct summing *s, const struct rank *rank, const struct rank_sums *sums)
{
    kernel_means kernels = kernel_means_of(rank);
    double total = 0;
    vec_each (kernel, &kernels)
        total += kernel->time;

    vec_each (kernel, &kernels) {
        double share = kernel->time / fmax(total, 1);
        struct rank_work part = share_of(rank, sums, sums->computing, share);
        part.calls = kernel->calls;
        part.volume = kernel->volume;

        struct run_work work = {COST_COMPUTE, .name = kernel->name, .site = kernel->site, .counted = true};
        add_part(s, work, part, share * sums->longest_computing);
    }
    map_free(&kernels);
}

static void add_idle(struct summing *s, const struct rank *rank, const struct rank_sums *sums)
{
    double totals[IDLE_CAUSE_COUNT] = {0}, left[IDLE_CAUSE_COUNT];
    vec_each (site, &rank->summary.idle_sites)
        totals[site->cause] += (double)site->time;
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        totals[cause] = fmax(totals[cause], sums->idle[cause].sum);
        left[cause] = 1;
    }

    vec_each (site, &rank->summary.idle_sites) {
        struct run_work work = {COST_HOST, .site = site->site ? site->site : site->frame};
        if (!work.site || site->cause == IDLE_UNEXPLAINED || site->cause == IDLE_START_UP)
            continue;

        double share = (double)site->time / fmax(totals[site->cause], 1);
        left[site->cause] -= share;
        add_part(s, work, share_of(rank, sums, sums->idle[site->cause], share),
                 share * sums->longest_idle[site->cause]);
    }

    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        if (cause == IDLE_START_UP)
            continue;

        struct run_work work = {COST_HOST, .name = name_add(&s->job->names, str_of(idle_cause_names[cause]))};
        if (cause == IDLE_UNEXPLAINED)
            work = (struct run_work){COST_IDLE, PAUSE_UNEXPLAINED};
        add_part(s, work, share_of(rank, sums, sums->idle[cause], left[cause]),
                 left[cause] * sums->longest_idle[cause]);
    }
}

static double *transfer_of(struct summing *s, const struct collective_sum *sum)
{
    return map_at(&s->transfers, KEY(sum->group_name, sum->group_ranks, sum->collective, sum->size));
}

static void add_transfers(struct summing *s, const struct rank *rank, const struct rank_sums *sums)
{
    double total = 0, all_steps = (double)rank->steps.n;
    vec_each (sum, &rank->summary.collectives)
        total += *transfer_of(s, sum) * (double)sum->count / all_steps;
    double exposed = fmin(s->account->ranks[rank_index(s->job, rank)].mean.exposed / fmax(total, 1), 1);

    vec_each (sum, &rank->summary.collectives) {
        struct rank_work part = {.rank = rank->rank,
                                 .calls = (double)sum->count / all_steps,
                                 .exposure = sums->exposure * exposed};
        part.time = *transfer_of(s, sum) * part.calls;
        part.spread = TRANSFER_SPREAD * part.time;
        part.volume = (double)MAX(sum->size, 0) * part.calls;
        add_part(s, (struct run_work){COST_COMM, .name = sum->collective, .counted = true}, part, part.time);
    }
}

work_list work_in_sums(const struct account *account)
{
    struct job *job = account->job;
    struct summing s = {job, account};
    vec_each (rank, &job->ranks) {
        vec_each (sum, &rank->summary.collectives) {
            double *shortest = transfer_of(&s, sum);
            if (*shortest == 0 || (double)sum->lower_quartile < *shortest)
                *shortest = (double)sum->lower_quartile;
        }
    }

    struct rank_sums *all = sum_steps(&s);
    vec_each (rank, &job->ranks) {
        const struct rank_sums *sums = &all[rank_index(job, rank)];
        if (sums->steps == 0)
            continue;
        add_kernels(&s, rank, sums);
        add_idle(&s, rank, sums);
        add_transfers(&s, rank, sums);
    }

    xfree(all);
    map_free(&s.transfers);
    intern_free(&s.work.keys);
    return (work_list){s.work.v, s.work.n, s.work.cap};
}
