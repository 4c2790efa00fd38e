/* Ascend's kernel lists: kernel_details.csv and op_summary*.csv. */
#include "base/message.h"
#include "read/ascend/ascend.h"
#include "read/ascend/kernel_facts.h"
#include "read/ascend/memory.h"
#include "read/ascend/metadata.h"
#include "read/format.h"
#include "read/survey.h"
#include "read/tables/headings.h"
#include "read/tables/table.h"

enum { NAME, START, DURATION, STEP, CORE, DEVICE, STREAM, SHAPES, COLUMN_COUNT };
static const char *const names[COLUMN_COUNT] = {
    KERNEL_NAME, KERNEL_START, KERNEL_DURATION, "stepid", "acceleratorcore|tasktype",
    "deviceid",  "streamid",   "inputshapes"};

enum { FULL_START_TIME = 18 }; /* characters: sixteen digits of microseconds, and some decimals */

static enum kind kind_of(struct str name, struct str core)
{
    bool communicates =
        str_is(core, "HCCL") || str_is(core, "COMMUNICATION") || ascend_runs_communication(name);
    return communicates ? KIND_COMM : KIND_COMPUTE;
}

/* The kernel that carries out a collective has a row beside that of the collective. It stands for the
 * collective only in a list that has no such rows. */
static void count_collectives_once(struct timeline *t)
{
    bool lists_collectives = false;
    vec_each (span, &t->events)
        lists_collectives |=
            span->kind == KIND_COMM && !ascend_runs_communication(timeline_text(t, span->name));

    vec_each (span, &t->events)
        if (lists_collectives && ascend_runs_communication(timeline_text(t, span->name)))
            span->kind = KIND_CONTROL;
}

static int add_kernel(struct timeline *t, struct table *table, const int *columns, struct fact_columns *facts)
{
    if (!table_cell(table, columns[NAME]).n) {
        warning(1, "%s: skipped a row that names no kernel, such as a sum", table->in->name);
        return 0;
    }

    int64_t times[COLUMN_COUNT];
    for (int i = START; i <= DURATION; i++) {
        if (!table_cell(table, columns[i]).n) {
            warning(1, "%s: skipped a row with no start time or duration", table->in->name);
            return 0;
        }
        struct str number = table_number(table, columns[i]);
        /* 1.73641E+15 is what a spreadsheet leaves of a start time. */
        if ((times[i] = parse_scaled(number, 3)) == NONE ||
            (i == START && str_find(number, "E+") && number.n < FULL_START_TIME))
            return table_refuse(table, columns[i], "microseconds, with all their digits");
    }

    struct str core = table_cell(table, columns[CORE]);
    struct event span = {.ts = times[START],
                         .dur = times[DURATION],
                         .name = timeline_name(t, table_cell(table, columns[NAME])),
                         .form = FORM_SPAN,
                         .kind = (uint8_t)kind_of(table_cell(table, columns[NAME]), core)};

    struct detail detail = no_detail;
    detail.step = parse_scaled(table_optional_number(table, columns[STEP]), 0);
    detail.device = parse_scaled(table_optional_number(table, columns[DEVICE]), 0);
    detail.core = timeline_name(t, core);
    detail.shapes = ascend_shapes(t, table_cell(table, columns[SHAPES]));
    detail.collective = span.kind == KIND_COMM ? ascend_collective(t, span.name) : 0;
    fact_columns_read(facts, table, t, &detail);

    span.lane =
        timeline_numbered_lane(t, NONE, parse_scaled(table_optional_number(table, columns[STREAM]), 0));
    span.detail = timeline_detail(t, &detail);
    vec_push(&t->events, span);
    return 0;
}

static int read_kernels(struct reading *run, struct profile *p)
{
    struct timeline t;
    struct table table;
    int columns[COLUMN_COUNT], status = table_open(&table, &p->in);
    timeline_init(&t);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns[i] = table_column(&table, names[i]);

    /* The span has the shapes already. */
    struct fact_columns facts = fact_columns_find(&table, run->args);
    facts.parts[PART_SHAPES] = NO_COLUMN;

    while (!status && (status = table_next(&table)) > 0)
        status = add_kernel(&t, &table, columns, &facts);
    fact_columns_free(&facts);
    count_collectives_once(&t);

    /* The side tables record failures of their own. */
    char *cause = xstrdup(status ? failure() : "");

    metadata_load_groups(&t, p->metadata);
    ascend_finish(run, p, &t);
    ascend_share_only_step(&t);
    put_timeline(run, p, &t, (struct source){.truncated = input_was_cut(&p->in) || status}, 0);

    if (status)
        fail("%s", cause);
    xfree(cause);
    table_close(&table);
    timeline_free(&t);
    return report_table_end(run, p, status);
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    if (!table_detect(&p->in, (const char *const[]){names[NAME], names[START], names[DURATION], NULL}))
        return 0;
    /* kernel_details.csv has the steps; msprof's own list, which may stand near it, has not. */
    return table_detect(&p->in, (const char *const[]){names[STEP], NULL}) ||
                   str_find(str_of(p->path), "kernel_details")
               ? RICH_KERNEL_DETAILS
               : RICH_OP_SUMMARY;
}

const struct format kernel_csv_format = {.name = "kernel-csv",
                                         .content = HOLDS_TIMELINE,
                                         .detect = detect,
                                         .survey = kernel_csv_survey,
                                         .read = read_kernels};
