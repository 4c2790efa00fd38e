#include "report/kept.h"

#include <math.h>

#include "base/input.h"
#include "base/sort.h"

enum {
    SPARE_FACTOR = 4,      /* rows are pruned when there are this many times too many */
    ROWS_AT_A_GLANCE = 15, /* a longer table gets a search box */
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
    if (row.weight < kept->floor)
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

static bool is_ever_given(const struct kept *kept, const char *field)
{
    vec_each (row, &kept->rows)
        if (record_field(&row->record, field)->type != JSON_NULL)
            return true;
    return false;
}

static void put_row(struct html_table *table, const struct scene *scene, struct record *r)
{
    html_row(table, link_to_record(scene, r));

    for (const struct html_column *column = table->columns; column->name; column++) {
        if (column->is_text)
            html_text(table, field_text(r, column->name));
        else
            html_number(table, record_real(r, column->name),
                        unit_of(record_get(r, F_type)->text, str_of(column->name)));
    }
}

void kept_table_write(const struct kept *kept, const struct html_column *fields, struct report *report)
{
    struct buf *out = &report->body;
    if (!kept->rows.n)
        return;

    VEC(struct html_column) columns = {0};
    for (const struct html_column *field = fields; field->name; field++)
        if (is_ever_given(kept, field->name))
            vec_push(&columns, *field);
    vec_push(&columns, (struct html_column){0});

    if (kept->seen > kept->rows.n)
        markup(out, "<p class=\"hint\">The %d rows that stand out most, of %d.</p>\n", (int64_t)kept->rows.n,
               (int64_t)kept->seen);

    struct html_table table = {.columns = columns.v, .searchable = kept->rows.n > ROWS_AT_A_GLANCE};
    vec_each (row, &kept->rows)
        put_row(&table, &report->scene, &row->record);
    html_table_write(&table, out);
    vec_free(&columns);
}
