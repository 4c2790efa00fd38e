#include "load/from_records.h"

#include <math.h>

#include "model/summary_reader.h"
#include "read/meaning.h"

static int add_span(struct job *job, struct rank *rank, struct record *r)
{
    struct span span;
    if (!job_wants_span(job, rank, record_kind(r)))
        return 0;
    if (span_of(r, &job->names, &span))
        return -1;

    span_complete(&job->span_rules, &job->names, &span);
    job_add_span(job, rank, &span);
    return 0;
}

static int add_subtask(struct job *job, struct rank *rank, struct record *r)
{
    struct subtask task;
    if (subtask_of(r, &job->names, &task))
        return -1;

    subtask_complete(&job->span_rules, &job->names, &task);
    job_add_subtask(job, rank, &task);
    return 0;
}

static int add_counter(struct rank *rank, struct record *r)
{
    if (!counter_is_core_clock(record_get(r, F_name)->text))
        return 0;

    struct clock_sample sample = {.mhz = record_real(r, "value")};
    int64_t dur;
    record_times(r, &sample.ts, &dur);
    if (record_check(r))
        return -1;

    if (sample.mhz > 0)
        vec_push(&rank->clock, sample);
    return 0;
}

static int add_mark(struct rank *rank, struct record *r)
{
    struct mark mark;
    if (mark_of(r, &mark))
        return -1;

    vec_push(&rank->marks, mark);
    return 0;
}

static uint32_t text_of(struct job *job, struct record *r, const char *field)
{
    return record_name(r, record_field(r, field), &job->names);
}

/* The first file that says so gives each text. */
static void keep_first(struct job *job, struct record *r, const char *field, uint32_t *text)
{
    if (!*text)
        *text = text_of(job, r, field);
}

static void keep_max(struct record *r, const char *field, int64_t *number)
{
    int64_t given = record_int_named(r, field);
    *number = MAX(*number, given);
}

static int add_source(struct job *job, struct record *r)
{
    uint32_t left_out = text_of(job, r, "left_out");
    if (left_out) {
        vec_push(&job->omissions,
                 (struct omission){record_int(r, F_rank), left_out, text_of(job, r, "problem")});
        return record_check(r);
    }

    int64_t number = record_rank(r);
    if (record_check(r))
        return -1;

    struct rank_origin *origin = &job_rank_at(job, number)->origin;
    origin->files++;
    origin->truncated |= record_true(record_field(r, "truncated"));
    if (origin->epoch == NONE)
        origin->epoch = parse_scaled(record_field(r, "epoch")->text, 0);

    keep_first(job, r, "path", &origin->path);
    keep_first(job, r, "format", &origin->format);
    keep_first(job, r, "step_basis", &origin->step_basis);
    keep_first(job, r, "hardware", &origin->hardware);
    keep_first(job, r, "software", &origin->software);
    keep_max(r, "world_size", &origin->world_size);
    keep_max(r, "level", &origin->level);
    keep_max(r, "stage", &origin->stage);
    keep_max(r, "stage_count", &origin->stage_count);
    keep_max(r, "replica", &origin->replica);
    keep_max(r, "cut_durations", &origin->cut_durations);
    origin->graph_dur += fmax(record_real(r, "graph_dur"), 0);
    origin->joined_dur += fmax(record_real(r, "joined_dur"), 0);

    double tick_mhz = record_real(r, "tick_mhz");
    if (tick_mhz > 0)
        origin->tick_mhz = tick_mhz;
    return record_check(r);
}

int job_add_record(struct job *job, struct record *r)
{
    bool span = record_is(r, "span");
    bool task = !span && (job->wants & WANT_TASKS) && record_is(r, "comm_task");
    bool counter = !span && (job->wants & WANT_CLOCK) && record_is(r, "counter");
    bool mark = !span && (job->wants & WANT_MARKS) && record_is(r, "mark");
    if (!span && !task && !counter && !mark)
        return record_is(r, "source") ? add_source(job, r) : summary_reader_take(job, r);

    int64_t number = record_rank(r);
    if (record_check(r))
        return -1;

    struct rank *rank = job_rank_at(job, number);
    if (span)
        return add_span(job, rank, r);
    if (task)
        return add_subtask(job, rank, r);
    return counter ? add_counter(rank, r) : add_mark(rank, r);
}
