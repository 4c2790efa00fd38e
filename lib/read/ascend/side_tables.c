#include "read/ascend/side_tables.h"

#include "base/file.h"
#include "base/message.h"
#include "read/ascend/kernel_facts.h"
#include "read/ascend/memory.h"
#include "read/tables/headings.h"
#include "timeline/keyed.h"

/* The bytes in which table_open looks for the separator and the header. */
enum { TABLE_HEAD = 32 << 10 };

static bool is_table_named(const char *name, const char *stem)
{
    if (!str_starts(str_of(name), stem))
        return false;

    struct str rest = str_of(name + strlen(stem));
    return str_is(rest, ".csv") || str_is(rest, ".csv.gz");
}

static bool is_summary_of_msprof(const char *name)
{
    return str_starts(str_of(name), "op_summary") && str_find(str_of(name), ".csv");
}

bool ascend_is_side_table(const char *name, const char *other)
{
    bool is_trace = str_starts(str_of(name), "trace_view.json");

    if (is_table_named(other, "operator_memory") || is_table_named(other, "memory_record"))
        return is_trace || is_table_named(name, "kernel_details");
    if (is_table_named(other, "kernel_details"))
        return is_trace;
    return is_summary_of_msprof(other) && str_starts(str_of(name), "msprof_") &&
           str_find(str_of(name), ".json");
}

/* A row of a list of kernels. Its texts are among the timeline's names. */
struct kernel_row {
    int64_t ts;
    uint32_t name, operands, pipes, args;
};

static int read_kernel_rows(const struct reading *run, struct timeline *t, struct table *table,
                            struct spool *rows)
{
    struct fact_columns columns = fact_columns_find(table, run->args);
    int name = table_column(table, KERNEL_NAME), start = table_column(table, KERNEL_START), status;

    while ((status = table_next(table)) > 0) {
        struct kernel_row row = {.ts = parse_scaled(table_optional_number(table, start), 3),
                                 .name = intern_find(&t->names, table_cell(table, name))};
        if (row.name == NO_ID)
            continue;

        struct detail facts = no_detail;
        fact_columns_read(&columns, table, t, &facts);
        row.operands = facts.operands;
        row.pipes = facts.pipes;
        row.args = facts.args;
        spool_push(rows, &row);
    }

    fact_columns_free(&columns);
    return status;
}

static void give_row(struct timeline *t, const struct kernel_row *row, struct lookup *kernels)
{
    lookup_key(kernels, row->ts);
    vec_each (kernel, &kernels->found) {
        if (kernel->event.name != row->name)
            continue;

        struct detail detail = *detail_of(t, &kernel->event);
        detail.operands = row->operands;
        detail.pipes = row->pipes;
        if (!detail.args)
            detail.args = row->args;
        kernel->event.detail = timeline_detail(t, &detail);
        timeline_put(t, kernel->index, &kernel->event);
        return;
    }
}

/* A trace gives neither the type of a kernel nor its operands. Its row has the same name and start. */
static int join_kernels(const struct reading *run, struct timeline *t, struct table *table)
{
    struct spool *rows = timeline_new_spool(sizeof(struct kernel_row), SMALL_SHARE), *kernels = keyed_new();
    each_event (event, t, READ_ONLY)
        if (event->form == FORM_SPAN && event->kind == KIND_COMPUTE)
            keyed_add(kernels, event->ts, event_index(t, event), event);
    int status = read_kernel_rows(run, t, table, rows);

    struct lookup by_start = lookup_open(kernels);
    spool_each (struct kernel_row, row, rows)
        give_row(t, &row, &by_start);
    lookup_close(&by_start);

    timeline_free_spool(t, rows);
    timeline_free_spool(t, kernels);
    return status;
}

typedef int table_reader(const struct reading *run, struct timeline *t, struct table *table);

static void read_table(const struct reading *run, struct timeline *t, const char *path, table_reader *read)
{
    struct input in = {0};
    struct table table;
    int status = input_open(&in, path);
    if (!status)
        status = input_want(&in, TABLE_HEAD);

    if (!status) {
        status = table_open(&table, &in);
        if (!status)
            status = read(run, t, &table);
        table_close(&table);
    }

    if (status)
        warning(1, "%s; the rest of that table was left out", failure());
    input_close(&in);
}

void ascend_read_side_tables(const struct reading *run, const struct profile *p, struct timeline *t)
{
    bool wants_kernels = run->keep >> KIND_COMPUTE & 1;
    bool wants_memory = run->keep & (KEEP_ALLOCATIONS | KEEP_COUNTERS);

    vec_each (path, &p->side_files) {
        const char *name = path_base(*path);
        if (wants_kernels && (is_table_named(name, "kernel_details") || is_summary_of_msprof(name)))
            read_table(run, t, *path, join_kernels);
        else if (wants_memory && is_table_named(name, "operator_memory"))
            read_table(run, t, *path, ascend_read_blocks);
    }

    /* After the blocks, which then come first among the events of one moment. */
    vec_each (path, &p->side_files)
        if (wants_memory && is_table_named(path_base(*path), "memory_record"))
            read_table(run, t, *path, ascend_read_totals);
}
