/* Records that are kept until the page is written. When there are too many, the heaviest are kept. */
#ifndef REPORT_KEPT_H
#define REPORT_KEPT_H

#include "report/html_table.h"
#include "report/report.h"

struct kept_row {
    double weight;
    size_t arrival;
    char *line;
    size_t length;
    struct record record; /* after kept_finish */
};

/* All zero is empty. */
struct kept {
    VEC(struct kept_row) rows;
    size_t seen;
    double floor; /* the weight that a row must exceed, once rows were dropped */
};

/* Keeps a copy, if it is among the `max` with the greatest weight. NAN counts as 0, and a sign is ignored.
 */
void kept_add(struct kept *kept, const struct record *r, double weight, size_t max);

enum kept_order { HEAVIEST_FIRST, AS_THEY_CAME };

/* Cuts the rows down to `max`, puts them in order, and fills in their records. Call it once. */
void kept_finish(struct kept *kept, size_t max, enum kept_order order);

/* After kept_finish: a table with a row for each record, and a column for each of these fields. Columns that
 * are null throughout are left out. A row leads where link_to_record says. */
void kept_table_write(const struct kept *kept, const struct html_column *fields, struct report *report);

/* What a table shows of a record beside its fields. */
struct row_extras {
    struct jump jump;
    enum work_class work_class; /* for the column "class", which shows it with its colour */
    const char *name;           /* for the first column, in place of its field; or NULL */
};

typedef struct row_extras describe_row(const struct report *report, struct record *r, const void *context);

/* As kept_table_write, with what `describe` says of each row. */
void kept_table_describe(const struct kept *kept, const struct html_column *fields, struct report *report,
                         describe_row *describe, const void *context);

#endif
