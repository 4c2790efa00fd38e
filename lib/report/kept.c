#include "report/kept.h"

#include <math.h>

#include "base/input.h"
#include "base/sort.h"
#include "report/kernel_classes.h"

enum {
    SPARE_FACTOR = 4,     /* rows are pruned when there are this many times too many */
    ROWS_AT_A_GLANCE = 8, /* a longer table gets a search box; a row may take several lines */
};

SORT_DEFINE(sort_by_weight, struct kept_row, a->weight > b->weight)
SORT_DEFINE(sort_by_arrival, struct kept_row, a->arrival < b->arrival)

static void prune(struct kept *kept, size_t max)
{
    sort_by_weight(kept->rows.v, kept->rows.n);
    for (; kept->rows.n > max; kept->rows.n--) {
        kept->floor = vec_last(&kept->rows)->weight;
        xfree(vec_last(&kept->rows)->line);
    }
}

void kept_add(struct kept *kept, const struct record *r, double weight, size_t max)
{
    struct kept_row row = {.weight = fmax(fabs(weight), 0), .arrival = kept->seen++, .length = r->line.n};
    bool has_dropped = row.arrival > kept->rows.n;
    if (has_dropped && row.weight <= kept->floor) /* of equals, the earlier stays */
        return;

    row.line = xcalloc(row.length + 1 + INPUT_PADDING, 1);
    memcpy(row.line, r->line.p, row.length);
    row.line[row.length] = '\n';
    vec_push(&kept->rows, row);

    if (kept->rows.n >= SPARE_FACTOR * max)
        prune(kept, max);
}

void kept_finish(struct kept *kept, size_t max, enum kept_order order)
{
    prune(kept, max);
    if (order == AS_THEY_CAME)
        sort_by_arrival(kept->rows.v, kept->rows.n);

    /* Each was parsed once before it came here. */
    vec_each (row, &kept->rows)
        if (record_parse(&row->record, (struct str){row->line, row->length}))
            abort();
}

struct table_source {
    const struct kept *kept;
    struct row_extras *extras; /* by row */
};

static bool is_class_column(const struct html_column *column)
{
    return !strcmp(column->name, "class");
}

static bool is_ever_given(const struct table_source *source, const struct html_column *column, bool is_first)
{
    for (size_t i = 0; i < source->kept->rows.n; i++) {
        const struct row_extras *extras = &source->extras[i];
        if (record_field(&source->kept->rows.v[i].record, column->name)->type != JSON_NULL ||
            (is_first && extras->name) || (is_class_column(column) && extras->work_class))
            return true;
    }
    return false;
}

static void put_row(struct html_table *table, struct record *r, struct row_extras extras)
{
    html_row(table, extras.jump);

    for (const struct html_column *column = table->columns; column->name; column++) {
        if (column == table->columns && extras.name)
            html_text(table, str_of(extras.name));
        else if (is_class_column(column))
            put_class(html_cell(table), extras.work_class);
        else if (column->is_text)
            html_text(table, field_text(r, column->name));
        else
            html_number(table, record_real(r, column->name),
                        unit_of(record_get(r, F_type)->text, str_of(column->name)));
    }
}

static void put_table(const struct table_source *source, const struct html_column *fields, struct buf *out)
{
    const struct kept *kept = source->kept;
    VEC(struct html_column) columns = {0};
    for (const struct html_column *field = fields; field->name; field++)
        if (is_ever_given(source, field, field == fields))
            vec_push(&columns, *field);
    vec_push(&columns, (struct html_column){0});

    if (kept->seen > kept->rows.n)
        markup(out, "<p class=\"hint\">The %d rows that stand out most, of %d.</p>\n", (int64_t)kept->rows.n,
               (int64_t)kept->seen);

    struct html_table table = {.columns = columns.v, .searchable = kept->rows.n > ROWS_AT_A_GLANCE};
    for (size_t i = 0; i < kept->rows.n; i++)
        put_row(&table, &kept->rows.v[i].record, source->extras[i]);
    html_table_write(&table, out);
    vec_free(&columns);
}

void kept_table_describe(const struct kept *kept, const struct html_column *fields, struct report *report,
                         describe_row *describe, const void *context)
{
    if (!kept->rows.n)
        return;

    struct table_source source = {kept, xcalloc(kept->rows.n, sizeof *source.extras)};
    for (size_t i = 0; i < kept->rows.n; i++)
        source.extras[i] = describe(report, &kept->rows.v[i].record, context);

    put_table(&source, fields, &report->body);
    xfree(source.extras);
}

static struct row_extras describe_record(const struct report *report, struct record *r, const void *context)
{
    (void)context;
    return (struct row_extras){link_to_record(&report->scene, r), class_in(r, "class")};
}

void kept_table_write(const struct kept *kept, const struct html_column *fields, struct report *report)
{
    kept_table_describe(kept, fields, report, describe_record, NULL);
}
