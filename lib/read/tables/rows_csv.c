/* Any other table: a `row` record for each row. */
#include "base/message.h"
#include "read/tables/columns.h"
#include "read/tables/headings.h"

enum { MAX_NEEDED = 3 };

/* The kinds of table that have a reader of their own. */
static const struct known_table {
    const char *what;
    const char *telltale; /* a table with none of these columns was never meant as one */
    struct needed_column {
        const char *names, *shown;
    } needed[MAX_NEEDED];
} known_tables[] = {
    {"step marks", MARK_TAG "|modelid|indexid", {{MARK_TAG, "'tag_id'"}, {MARK_TIME, "'timestamp'"}}},
    {"a list of kernels",
     KERNEL_START "|acceleratorcore|tasktype",
     {{KERNEL_NAME, "'Name' or 'Op Name'"},
      {KERNEL_START, "'Start Time(us)' or 'Task Start Time(us)'"},
      {KERNEL_DURATION, "'Duration(us)' or 'Task Duration(us)'"}}},
    {"an event log",
     LOG_CASE "|" LOG_ACTIVITY,
     {{LOG_CASE, "'case:concept:name', 'case' or 'case_id'"},
      {LOG_ACTIVITY, "'concept:name' or 'activity'"},
      {LOG_TIME, "'timestamp:start', 'start', 'time:timestamp' or 'timestamp'"}}},
};

static bool has_column(const struct table *t, const char *names)
{
    return table_column(t, names) != NO_COLUMN;
}

/* The one column that keeps the table from being of this kind, or NULL. */
static const struct needed_column *lone_missing_column(const struct table *t, const struct known_table *kind)
{
    const struct needed_column *missing = NULL;
    if (!has_column(t, kind->telltale))
        return NULL;

    for (size_t i = 0; i < MAX_NEEDED && kind->needed[i].names; i++) {
        if (has_column(t, kind->needed[i].names))
            continue;
        if (missing)
            return NULL;
        missing = &kind->needed[i];
    }
    return missing;
}

/* Says why a table gives less than its user will expect. */
static void explain_table(const struct table *t)
{
    for (const struct known_table *kind = known_tables; kind < known_tables + COUNT_OF(known_tables);
         kind++) {
        const struct needed_column *missing = lone_missing_column(t, kind);
        if (missing)
            warning(1, "%s: looks like %s, but has no column %s; it was read as plain rows", t->in->name,
                    kind->what, missing->shown);
    }

    if (has_column(t, "command") && has_column(t, "mean") && has_column(t, "stddev"))
        warning(1,
                "%s: hyperfine's CSV holds only summaries, and tiers need the single runs; "
                "hyperfine --export-json has those",
                t->in->name);
}

static int put_rows(struct reading *run, const struct profile *p, struct table *table)
{
    struct own_columns columns = columns_of(table, (const char *const[]){NULL});
    int status = 0;

    while (!run->out->error && (status = table_next(table)) > 0) {
        status = columns_begin(run->out, "row", p, table, &columns);
        if (status)
            break;
        columns_end(run->out, table, &columns);
    }

    columns_free(&columns);
    return status;
}

static int read_rows(struct reading *run, struct profile *p)
{
    struct table table;
    int status = table_open(&table, &p->in);
    put_source(run, p, (struct source){.earliest = NONE, .truncated = input_was_cut(&p->in)});

    if (!status)
        explain_table(&table);
    if (!status && (run->keep & KEEP_ROWS))
        status = put_rows(run, p, &table);

    table_close(&table);
    return report_table_end(run, p, status);
}

/* In a folder, notes and logs have commas too. */
static int detect(struct profile *p, bool named)
{
    struct str path = str_of(p->path);
    if (!named && !str_find_nocase(path, ".csv") && !str_find_nocase(path, ".tsv"))
        return 0;

    return table_detect(&p->in, (const char *const[]){NULL});
}

const struct format rows_format = {
    .name = "table", .content = HOLDS_TABLE, .detect = detect, .read = read_rows};
