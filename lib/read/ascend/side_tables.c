#include "read/ascend/side_tables.h"

#include "base/file.h"
#include "base/message.h"
#include "read/ascend/kernel_facts.h"
#include "read/ascend/memory.h"
#include "read/tables/headings.h"
#include "timeline/index.h"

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

static uint64_t kernel_id(int64_t ts, struct str name)
{
    return hash_bytes(KEY(ts, (int64_t)hash_bytes(name))) | 1;
}

/* A trace gives neither the type of a kernel nor its operands. Its row has the same name and start. */
static int join_kernels(const struct reading *run, struct timeline *t, struct table *table)
{
    id_index kernels = {0};
    for (size_t i = 0; i < t->events.n; i++) {
        const struct event *event = &t->events.v[i];
        if (event->form == FORM_SPAN && event->kind == KIND_COMPUTE)
            index_add(&kernels, kernel_id(event->ts, timeline_text(t, event->name)), i);
    }
    index_build(&kernels);

    struct fact_columns columns = fact_columns_find(table, run->args);
    int name = table_column(table, KERNEL_NAME), start = table_column(table, KERNEL_START), status;
    while ((status = table_next(table)) > 0) {
        int64_t ts = parse_scaled(table_number(table, start), 3);
        const struct indexed *kernel = index_find(&kernels, kernel_id(ts, table_cell(table, name)));
        if (!kernel)
            continue;

        struct event *event = &t->events.v[kernel->item];
        struct detail detail = *detail_of(t, event);
        fact_columns_read(&columns, table, t, &detail);
        event->detail = timeline_detail(t, &detail);
    }

    fact_columns_free(&columns);
    vec_free(&kernels);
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
