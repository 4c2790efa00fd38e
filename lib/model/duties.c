#include "model/duties.h"

#include "base/spool.h"
#include "model/job.h"

/* Each spool gets one in so many of the memory budget. */
enum { BUDGET_PARTS = 32 };

/* One that may have issued or launched work. */
struct call_start {
    int64_t ts;
    uint32_t thread, kind;
};

static void begin_survey(struct rank *rank)
{
    /* Those of one window are small, and a job that does not stream asks for no failure. */
    size_t budget = rank->spools ? memory_budget() / BUDGET_PARTS : SIZE_MAX;

    rank->duties.calls = spool_new(sizeof(struct call_start), budget);
    rank->duties.issues = spool_new(sizeof(int64_t), budget);
    rank->duties.launches = spool_new(sizeof(int64_t), budget);
}

void duties_add_host_span(struct rank *rank, const struct host_span *span)
{
    struct duty_survey *survey = &rank->duties;
    while (unlikely(survey->threads.n <= span->thread))
        vec_push(&survey->threads, (struct duties){0});

    struct duties *own = &survey->threads.v[span->thread];
    own->spans += is_sliced(span);
    own->waits_for_data |= span->role == ROLE_DATA;
    own->interrupts |= span->role == ROLE_GC || is_overhead(span);

    bool may_be_on_host = rank->on_host || (!rank->has_device && !rank->has_runtime);
    if (span->kind == KIND_RUNTIME || span->kind == KIND_QUEUE || (may_be_on_host && span->kind == KIND_OP)) {
        if (unlikely(!survey->calls))
            begin_survey(rank);
        spool_push(survey->calls, &(struct call_start){span->ts, span->thread, span->kind});
    }
}

void duties_add_work(struct rank *rank, const struct span *work)
{
    struct duty_survey *survey = &rank->duties;
    if (unlikely(!survey->calls))
        begin_survey(rank);

    if (work->issue != NONE)
        spool_push(survey->issues, &work->issue);
    if (work->launch != work->issue)
        spool_push(survey->launches, &work->launch);
}

/* Ask for rising times. */
HOT_INLINE bool holds_moment(struct spool_reader *moments, int64_t time)
{
    const int64_t *next;
    while ((next = spool_peek(moments)) && *next < time)
        spool_skip(moments, sizeof *next);
    return next && *next == time;
}

/* A thread issues or launches work if one of its calls starts at that very moment. */
static void match_calls(struct duty_survey *survey, bool on_host)
{
    struct spool_reader *issues = spool_open(survey->issues), *launches = spool_open(survey->launches);
    spool_each (struct call_start, call, survey->calls) {
        if (call.kind == KIND_OP && !on_host)
            continue;

        survey->threads.v[call.thread].issued += holds_moment(issues, call.ts);
        survey->threads.v[call.thread].launches |= holds_moment(launches, call.ts);
    }

    spool_close(issues);
    spool_close(launches);
}

static void free_spools(struct duty_survey *survey)
{
    spool_free(survey->calls);
    spool_free(survey->issues);
    spool_free(survey->launches);
    survey->calls = survey->issues = survey->launches = NULL;
}

int duties_check(const struct duty_survey *survey)
{
    if (!survey->calls)
        return 0;
    return spool_check(survey->calls) || spool_check(survey->issues) || spool_check(survey->launches) ? -1
                                                                                                      : 0;
}

void duties_finish(struct rank *rank)
{
    struct duty_survey *survey = &rank->duties;
    while (survey->threads.n < rank->threads.n)
        vec_push(&survey->threads, (struct duties){0});

    if (survey->calls && rank->threads.n > 1)
        match_calls(survey, rank->on_host);
    if (!duties_check(survey))
        free_spools(survey);
}

void duties_free(struct duty_survey *survey)
{
    vec_free(&survey->threads);
    free_spools(survey);
}
