#include "cli/step_filter.h"

#include "write/step_records.h"

/* Returns the count of its rows. */
static size_t write_rank(struct tracker *tracker)
{
    struct step_tables tables = tracker_finish_rank(tracker);
    size_t rows = tables_write(&tables, &cli_out);

    tables_free(&tables);
    return rows;
}

void filter_step_tables(struct filter *filter, unsigned wants, const char *no_rows)
{
    static struct tracker tracker;
    size_t rows = 0;

    tracker = (struct tracker){.wants = wants};
    while (filter_next(filter)) {
        struct mark mark;
        if (!record_is(&filter->record, "mark"))
            continue;
        if (mark_of(&filter->record, &mark)) {
            filter_reject(filter);
            continue;
        }

        if (tracker_leaves_rank(&tracker, &mark))
            rows += write_rank(&tracker);
        filter_check(filter, tracker_add(&tracker, &mark));
    }
    rows += write_rank(&tracker);

    if (!tracker.stretches.seen.n)
        say("no marks in the input");
    else if (!rows)
        say("%s", no_rows);
    tracker_free(&tracker);
}
