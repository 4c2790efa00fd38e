/* The part of a summary that says what the host handed to the device: copies, graphs, and the launches whose
 * work the profile lacks. */
#include "analysis/summarize.h"
#include "base/sort.h"
#include "read/launching.h"

/* A call that launches, or that begins or ends the capture of a graph. */
struct launch_call {
    struct interval time;
    uint32_t thread;
    enum launching effect;
};

typedef VEC(struct launch_call) call_list;

SORT_DEFINE(sort_calls, struct launch_call, a->time.start < b->time.start)

static enum launching launching_of(struct launch_check *check, const struct job *job, uint32_t name,
                                   enum kind kind)
{
    while (check->by_name.n <= name)
        vec_push(&check->by_name, LAUNCHING_COUNT);

    if (check->by_name.v[name] == LAUNCHING_COUNT)
        check->by_name.v[name] = (uint8_t)launching_named(job_text(job, name), kind);
    return check->by_name.v[name];
}

static void add_copy(struct rank_step *step, const struct span *copy)
{
    if (copy->direction != DIRECTION_TO_DEVICE && copy->direction != DIRECTION_TO_HOST)
        return;

    int64_t bytes = MIN(MAX(copy->size, 0), INT64_MAX - step->copy_bytes);
    step->copy_bytes += bytes;
    step->copy_time += copy->dur;
    if (copy->host_memory == HOST_MEMORY_PINNED)
        step->pinned_bytes += bytes;
    if (copy->host_memory == HOST_MEMORY_PAGEABLE)
        step->pageable_bytes += bytes;
}

static void add_work(struct launch_check *check, const struct job *job, const struct rank *rank)
{
    started_each (work, rank) {
        struct rank_step *step = step_holding(rank, work->ts);
        if (step && work->kind == KIND_COPY)
            add_copy(step, work);
        if (!step || work->kind != KIND_COMPUTE)
            continue;

        bool is_whole_graph = launching_of(check, job, work->name, KIND_COMPUTE) == WHOLE_GRAPH;
        step->lost_launches += is_whole_graph;
        if (work->in_graph || is_whole_graph)
            step->graph_time += work->dur;
    }
}

static call_list launch_calls_of(struct launch_check *check, const struct job *job, const struct rank *rank)
{
    call_list calls = {0};
    vec_each (span, &rank->host) {
        if (span->kind != KIND_RUNTIME)
            continue;

        enum launching effect = launching_of(check, job, span->name, KIND_RUNTIME);
        if (effect)
            vec_push(&calls, (struct launch_call){{span->ts, span->ts + span->dur}, span->thread, effect});
    }

    sort_calls(calls.v, calls.n);
    return calls;
}

static bool holds_launch(const int_vec *launches, struct interval time)
{
    size_t index;
    FIRST_WHERE_NEAR(index, launches, launches->v[index] >= time.start);
    return index < launches->n && launches->v[index] <= time.end;
}

/* The work of the last launches may have run after the recording. So a launch is lost only once the work of a
 * later one is seen. */
static void add_launch(struct launch_check *check, const struct rank *rank, const int_vec *launches,
                       struct interval time)
{
    if (holds_launch(launches, time)) {
        vec_each (step, &check->unconfirmed)
            rank->steps.v[*step].lost_launches++;
        check->unconfirmed.n = 0;
        return;
    }

    const struct rank_step *step = step_holding(rank, time.start);
    if (step && time.end < rank->window.end)
        vec_push(&check->unconfirmed, (uint32_t)(step - rank->steps.v));
}

void launch_check_add(struct launch_check *check, const struct job *job, const struct rank *rank)
{
    add_work(check, job, rank);
    if (!rank->has.launches)
        return;

    int_vec launches = {0};
    vec_each (work, &rank->work)
        vec_push(&launches, work->launch);
    sort_ints(launches.v, launches.n);

    call_list calls = launch_calls_of(check, job, rank);
    vec_each (call, &calls) {
        if (call->effect != LAUNCHES) {
            check->is_capturing = call->effect == BEGINS_CAPTURE;
            continue;
        }

        /* The runtime's call may hold the driver's. */
        if (call->time.start < check->last_end && call->thread == check->last_thread)
            continue;
        check->last_end = call->time.end;
        check->last_thread = call->thread;
        if (!check->is_capturing)
            add_launch(check, rank, &launches, call->time);
    }

    vec_free(&calls);
    vec_free(&launches);
}

void launch_check_free(struct launch_check *check)
{
    vec_free(&check->by_name);
    vec_free(&check->unconfirmed);
}
