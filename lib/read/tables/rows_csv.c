/* Any other table: a `row` record for each row. */
#include "write/columns.h"

static int read_rows(struct reading *run, struct profile *p)
{
    struct table table;
    int status = table_open(&table, &p->in);
    struct own_columns columns = columns_of(&table, (const int[]){-2}, (const char *const[]){NULL});
    put_source(run, p, (struct source){.earliest = NONE, .truncated = input_was_cut(&p->in)});
    while (!status && !run->out->error && (run->keep & KEEP_ROWS) && (status = table_next(&table)) > 0)
        if (!(status = columns_begin(run->out, "row", p, &table, &columns)))
            columns_end(run->out, &table, &columns);
    columns_free(&columns);
    table_close(&table);
    return report_table_end(run, p, status);
}

/* In a folder, notes and logs have commas too. */
static int detect(struct profile *p, bool named)
{
    struct str path = str_of(p->path);
    return (named || str_find_nocase(path, ".csv") || str_find_nocase(path, ".tsv")) &&
           table_detect(&p->in, (const char *const[]){NULL});
}

const struct format rows_format = {"table", HOLDS_TABLE, detect, NULL, read_rows};
