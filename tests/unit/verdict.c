/* The verdict's rules, on jobs of which only each step's sums are known. */
#include "verdict/verdict.h"

#include <math.h>

#include "check.h"

enum { RANKS = 8, STEPS = 12 };
#define MILLISECOND INT64_C(1000000)

/* What each rank takes beyond 100 ms of computing, in milliseconds. */
struct delays {
    int64_t computing[RANKS][STEPS];
    int64_t data[RANKS][STEPS];
};

/* All ranks meet at the end of each step, and transfer for 1 ms. Computing has a noise of 0.1%. */
static void add_step(struct job *job, const struct delays *delays, int step, int64_t *now)
{
    struct rank_step steps[RANKS];
    int64_t wall = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        steps[rank] = (struct rank_step){.number = step, .ts = *now, .continues = step > 0, .mhz = NAN};
        steps[rank].job_step = NO_JOB_STEP;
        steps[rank].kernels = 100;
        steps[rank].computing = (100 + delays->computing[rank][step]) * MILLISECOND + random_below(100000);
        steps[rank].idle = steps[rank].idle_by[IDLE_DATA] = delays->data[rank][step] * MILLISECOND;
        wall = MAX(wall, own_time(&steps[rank]) + MILLISECOND);
    }

    for (int number = 0; number < RANKS; number++) {
        struct rank *rank = job_rank_at(job, number);
        steps[number].wall = wall;
        steps[number].exposed = wall - own_time(&steps[number]);
        rank->has_device = rank->steps_given = true;
        vec_push(&rank->steps, steps[number]);
    }
    *now += wall;
}

static struct job job;
static struct account *account;
static struct verdict *verdict;

/* Replaces `verdict`, and returns its number of findings, which come before the notes. */
static size_t judge(const struct delays *delays)
{
    if (verdict) {
        verdict_free(verdict);
        account_free(account);
        job_free(&job);
    }

    job = (struct job){.wants = ACCOUNT_WANTS};
    int64_t now = 0;
    for (int step = 0; step < STEPS; step++)
        add_step(&job, delays, step, &now);
    job_finish(&job);
    account = account_of(&job);
    verdict = verdict_of(account);

    size_t findings = 0;
    vec_each (f, &verdict->findings)
        findings += !f->is_note;
    return findings;
}

static bool has_note(const char *cause)
{
    vec_each (f, &verdict->findings)
        if (f->is_note && !strcmp(f->cause, cause))
            return true;
    return false;
}

static bool is_about(double time, double milliseconds)
{
    return fabs(time / (double)MILLISECOND - milliseconds) < 0.2;
}

static void delay_each_step(int64_t *steps, int64_t delay)
{
    for (int step = 0; step < STEPS; step++)
        steps[step] = delay;
}

static void noise_and_small_delays_are_no_finding(void)
{
    struct delays delays = {0};
    CHECK(judge(&delays) == 0);
    delay_each_step(delays.computing[3], 2);
    CHECK(judge(&delays) == 0);
}

static void a_straggler_costs_its_delay(void)
{
    struct delays delays = {0};
    delay_each_step(delays.data[3], 20);
    CHECK(judge(&delays) == 1);

    const struct finding *f = verdict->findings.v;
    CHECK(f->rank == 3 && !strcmp(f->cause, "slow_data"));
    CHECK(is_about(f->lost, 20) && is_about(f->gain, 20) && is_about(verdict->step_after_fixes, 101));
}

static void a_hidden_fault_is_fixed_second(void)
{
    struct delays delays = {0};
    delay_each_step(delays.data[3], 30);
    delay_each_step(delays.computing[5], 20);
    CHECK(judge(&delays) == 2);

    const struct finding *first = &verdict->findings.v[0], *second = &verdict->findings.v[1];
    CHECK(first->rank == 3 && first->fix == 1 && is_about(first->lost, 30) && is_about(first->gain, 10));
    CHECK(second->rank == 5 && second->fix == 2 && is_about(second->lost, 20) && is_about(second->gain, 20));
}

static void one_slow_step_is_a_stall_and_three_are_a_pattern(void)
{
    struct delays delays = {0};
    delays.computing[2][4] = 60;
    CHECK(judge(&delays) == 0 && has_note("stall"));

    delays.computing[2][7] = delays.computing[2][10] = 60;
    CHECK(judge(&delays) == 1 && verdict->findings.v[0].rank == 2);
    CHECK(is_about(verdict->findings.v[0].lost, 15));
}

static void turns_blame_no_rank(void)
{
    struct delays delays = {0};
    for (int step = 0; step < STEPS; step++)
        delays.computing[step % RANKS][step] = 40;
    CHECK(judge(&delays) == 1);
    CHECK(verdict->findings.v[0].rotating && verdict->findings.v[0].rank == NONE);
}

static void warm_up_does_not_count(void)
{
    struct delays delays = {0};
    for (int rank = 0; rank < RANKS; rank++)
        delays.data[rank][0] = 2000;
    CHECK(judge(&delays) == 0 && has_note("warm_up") && account->counted_steps == STEPS - 1);
}

int main(void)
{
    noise_and_small_delays_are_no_finding();
    a_straggler_costs_its_delay();
    a_hidden_fault_is_fixed_second();
    one_slow_step_is_a_stall_and_three_are_a_pattern();
    turns_blame_no_rank();
    warm_up_does_not_count();

    verdict_free(verdict);
    account_free(account);
    job_free(&job);
    return 0;
}
