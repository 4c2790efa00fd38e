/* What Ascend's tools derived from a profile, for a rank that has nothing better: step_trace_time.csv and
 * communication.json, or analysis.db, which holds both. They give `rank_step` records and `comm` spans. */
#include "read/ascend/results.h"

#include "base/file.h"
#include "base/message.h"
#include "read/ascend/ascend.h"
#include "read/ascend/metadata.h"
#include "read/database.h"
#include "read/survey.h"
#include "read/tables/table.h"
#include "record/put.h"

enum { RICH_COMMUNICATION = 1, RICH_STEP_TABLE, RICH_ANALYSIS_DB };

/* The digits that turn a unit into nanoseconds. */
enum { MICROSECONDS = 3, MILLISECONDS = 6 };

enum { COMPUTING, EXPOSED, IDLE, TIME_COUNT };
static const char *const time_columns[TIME_COUNT] = {"computing", "communication(notoverlapped)", "free"};

struct step_row {
    int64_t step, times[TIME_COUNT];
};

struct operator_row {
    struct str name, group;
    int64_t step, ts, dur;
};

struct results {
    VEC(struct step_row) steps;
    struct timeline timeline;
    int64_t device;
};

/* N for "N" or "stepN". A profile without a schedule has no number. */
static int64_t parse_step(struct str text)
{
    if (str_starts(text, "step"))
        text = str_after(text, strlen("step"));
    return parse_scaled(text, 0);
}

static void add_operator(struct timeline *t, struct operator_row row)
{
    /* The vendor's sums stand among the operators. */
    if (row.ts == NONE || row.dur == NONE || str_starts(row.name, "Total"))
        return;

    struct event span = {.ts = row.ts,
                         .dur = row.dur,
                         .name = timeline_name(t, row.name),
                         .lane = timeline_numbered_lane(t, NONE, NONE),
                         .form = FORM_SPAN,
                         .kind = KIND_COMM};
    struct detail detail = no_detail;
    detail.step = row.step;
    detail.group = timeline_name(t, row.group);
    detail.collective = ascend_collective(t, span.name);

    span.detail = timeline_detail(t, &detail);
    vec_push(&t->events, span);
}

/* `operators` has a member "NAME@GROUP" for each. */
static void add_operators(struct timeline *t, const struct json_value *operators, int64_t step)
{
    struct json_value key, value;
    struct buf scratch = {0};

    for (struct json_walk walk = json_walk(operators); json_step(&walk, &key, &value);) {
        struct json_value times = json_member(&value, "Communication Time Info");
        struct operator_row row = {
            .name = json_plain(&key, &scratch),
            .step = step,
            .ts = parse_scaled(json_member(&times, "Start Timestamp(us)").text, MICROSECONDS),
            .dur = parse_scaled(json_member(&times, "Elapse Time(ms)").text, MILLISECONDS),
        };

        const char *at = str_find(row.name, "@");
        if (at) {
            row.group = str_between(at + 1, row.name.p + row.name.n);
            row.name = str_between(row.name.p, at);
        }
        add_operator(t, row);
    }
    buf_free(&scratch);
}

static int load_communication(struct results *results, struct input *in)
{
    static const char *const kinds[] = {"p2p", "collective"};
    struct json_value document, key, step;

    if (input_want(in, SIZE_MAX))
        return -1;
    struct json j = {.end = in->end, .lenient = true};
    if (!json_value(&j, json_space(&j, in->at), &document, 0) || document.type != JSON_OBJECT)
        return fail("%s: its JSON is %s, so its communication is not read; copy it again", in->name,
                    j.fault == JSON_CUT ? "cut short" : "broken");

    for (struct json_walk walk = json_walk(&document); json_step(&walk, &key, &step);) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            struct json_value operators = json_member(&step, kinds[i]);
            if (operators.type == JSON_OBJECT)
                add_operators(&results->timeline, &operators, parse_step(key.text));
        }
    }
    return 0;
}

static int load_communication_beside(struct results *results, const struct profile *p)
{
    vec_each (path, &p->side_files) {
        if (!is_communication_file(path_base(*path)))
            continue;

        struct input in;
        int status = input_open(&in, *path);
        if (!status)
            status = load_communication(results, &in);
        input_close(&in);
        return status;
    }
    return 0;
}

/* A rank has one row a step, so the rows of a process's further devices are left out. */
static void add_step(struct results *results, struct step_row row, int64_t device, const char *path)
{
    if (results->device == NONE)
        results->device = device;

    if (device == NONE || device == results->device)
        vec_push(&results->steps, row);
    else
        warning(1, "%s: skipped a step of another device than the first", path);
}

static int load_step_row(struct results *results, struct table *table)
{
    struct step_row row = {.step = parse_step(table_cell(table, table_column(table, "step")))};

    for (size_t i = 0; i < TIME_COUNT; i++) {
        int column = table_column(table, time_columns[i]);
        row.times[i] = parse_scaled(table_number(table, column), MICROSECONDS);
        if (row.times[i] == NONE)
            return table_refuse(table, column, "microseconds");
    }

    add_step(results, row, parse_int(table_cell(table, table_column(table, "deviceid"))), table->in->name);
    return 0;
}

static int load_step_table(struct results *results, struct input *in)
{
    struct table table;

    int status = table_open(&table, in);
    while (!status && (status = table_next(&table)) > 0)
        status = load_step_row(results, &table);

    table_close(&table);
    return status;
}

static int load_database_steps(struct results *results, const struct profile *p)
{
    enum { STEP = TIME_COUNT, DEVICE };
    struct rows rows;

    rows_open(&rows, p->db, p->in.name, "StepTraceTime",
              "computing,communication_not_overlapped,free,?step,?deviceId");
    while (rows_next(&rows)) {
        struct step_row row = {.step = parse_step(rows_text(&rows, STEP))};
        bool is_whole = true;

        for (int i = 0; i < TIME_COUNT; i++) {
            row.times[i] = parse_scaled(rows_text(&rows, i), MICROSECONDS);
            is_whole &= row.times[i] != NONE;
        }
        if (is_whole)
            add_step(results, row, rows_int(&rows, DEVICE), p->in.name);
        else
            warning(1, "%s: skipped a step that lacks a time", p->in.name);
    }
    return rows.status;
}

/* SQLite's text of a real has 15 digits, which would lose microseconds of a date. */
static int64_t date_at(const struct rows *rows, int column)
{
    int64_t microseconds = rows_int(rows, column);
    return microseconds == NONE ? NONE : microseconds * 1000;
}

static int load_database_operators(struct results *results, const struct profile *p)
{
    enum { NAME, START, ELAPSED, GROUP, STEP };
    struct rows rows;

    rows_open(&rows, p->db, p->in.name, "CommAnalyzerTime",
              "hccl_op_name,start_timestamp,elapse_time,?group_name,?step");
    while (rows_next(&rows)) {
        struct operator_row row = {
            .name = rows_text(&rows, NAME),
            .group = rows_text(&rows, GROUP),
            .step = parse_step(rows_text(&rows, STEP)),
            .ts = date_at(&rows, START),
            .dur = parse_scaled(rows_text(&rows, ELAPSED), MILLISECONDS),
        };
        add_operator(&results->timeline, row);
    }
    return rows.status;
}

/* Free the results whatever this returns. */
static int results_load(struct results *results, struct profile *p)
{
    *results = (struct results){.device = NONE};
    timeline_init(&results->timeline);

    if (p->db)
        return load_database_steps(results, p) || load_database_operators(results, p) ? -1 : 0;
    if (str_starts(str_trim(input_window(&p->in)), "{"))
        return load_communication(results, &p->in);
    return load_step_table(results, &p->in) || load_communication_beside(results, p) ? -1 : 0;
}

static void results_free(struct results *results)
{
    timeline_free(&results->timeline);
    vec_free(&results->steps);
}

static void put_step(struct buf *out, int64_t rank, const struct step_row *row)
{
    put_begin(out, "rank_step", rank);
    put_int(out, "step", row->step);
    put_int(out, "wall", row->times[COMPUTING] + row->times[EXPOSED] + row->times[IDLE]);
    put_int(out, "computing", row->times[COMPUTING]);
    put_int(out, "exposed", row->times[EXPOSED]);
    put_int(out, "idle", row->times[IDLE]);
    put_end(out);
}

static int read_results(struct reading *run, struct profile *p)
{
    struct results results;
    struct timeline *t = &results.timeline;

    int status = results_load(&results, p);
    if (p->device == NONE)
        p->device = results.device;

    metadata_load_groups(t, p->metadata);
    ascend_finish(run, p, t);
    put_timeline(run, p, t, (struct source){.truncated = status || input_was_cut(&p->in)}, 0);
    if (run->keep & KEEP_OTHERS)
        vec_each (row, &results.steps)
            put_step(run->out, p->rank, row);

    results_free(&results);
    return report_table_end(run, p, status);
}

/* The table of steps has no dates, so without communication the steps' numbers stand for the time. Results
 * are only ever compared with each other. */
static void survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    struct results results;

    s->device_work = DEVICE_WORK_PRESENT;
    if (depth != SURVEY_WHOLE)
        return;

    if (!results_load(&results, p)) {
        vec_each (span, &results.timeline.events)
            survey_cover(s, span->ts, span->ts + span->dur);
        if (!results.timeline.events.n)
            vec_each (row, &results.steps)
                survey_cover(s, row->step, row->step + 1);
    }
    results_free(&results);
}

static int detect(struct profile *p, bool named)
{
    const char *name = path_base(p->path);
    const char *const columns[] = {time_columns[COMPUTING], time_columns[EXPOSED], time_columns[IDLE], NULL};

    if (p->db) {
        bool has_results =
            database_has(p->db, "StepTraceTime", NULL) || database_has(p->db, "CommAnalyzerTime", NULL);
        return has_results ? RICH_ANALYSIS_DB : 0;
    }
    if (is_communication_file(name) && str_find(input_window(&p->in), "\"Communication Time Info\""))
        return RICH_COMMUNICATION;

    /* Named on its own, it is a table like any other. A cluster's table has these columns too, but not this
     * name. */
    if (!named && str_starts(str_of(name), STEP_TABLE_NAME) && table_detect(&p->in, columns))
        return RICH_STEP_TABLE;
    return 0;
}

const struct format ascend_results_format = {
    .name = "ascend-results",
    .content = HOLDS_RESULTS,
    .detect = detect,
    .survey = survey,
    .read = read_results,
};
