/* The kernel table: `stat` records added up over the ranks. */
#include <math.h>

#include "base/sort.h"
#include "report/html_table.h"
#include "report/report.h"

enum { MAX_ROWS = 1000 };

struct kernel {
    uint32_t name, kind;
    double count, total, longest;
    int64_t longest_rank;
};

struct kernels {
    struct intern names;
    MAP(struct kernel) by_name;
};

static const struct html_column columns[] = {
    {"name", .is_text = true},
    {"kind", .is_text = true},
    {"count"},
    {"total"},
    {"share", "of all the time in this table."},
    {"mean"},
    {"longest"},
    {"on_rank", "where the longest ran."},
    {0},
};

SORT_DEFINE(sort_kernels, struct kernel, a->total > b->total)

static void take(void *state, struct record *r)
{
    struct kernels *s = state;
    if (!record_is(r, "stat") || record_get(r, F_name)->type == JSON_NULL ||
        str_is(record_get(r, F_kind)->text, "counter"))
        return;

    uint32_t name = record_name(r, record_get(r, F_name), &s->names);
    uint32_t kind = record_name(r, record_get(r, F_kind), &s->names);
    struct kernel *sum = map_at(&s->by_name, KEY(name, kind));
    sum->name = name;
    sum->kind = kind;
    sum->count += fmax(record_real(r, "count"), 1);
    sum->total += fmax(record_real(r, "total"), 0);

    double longest = fmax(record_real(r, "max"), 0);
    if (longest >= sum->longest) {
        sum->longest = longest;
        sum->longest_rank = record_int(r, F_rank);
    }
}

static void put_row(struct html_table *table, const struct scene *scene, const struct intern *names,
                    const struct kernel *kernel, double whole)
{
    struct wanted_span longest = ANY_SPAN;
    longest.rank = kernel->longest_rank;
    longest.dur = round_to_int(kernel->longest);
    longest.name = name_text(names, kernel->name);

    html_row(table, link_to_span(scene, longest));
    html_text(table, name_text(names, kernel->name));
    html_text(table, name_text(names, kernel->kind));
    html_number(table, kernel->count, UNIT_PLAIN);
    html_number(table, kernel->total, UNIT_NS);
    html_number(table, kernel->total / whole, UNIT_SHARE);
    html_number(table, kernel->total / kernel->count, UNIT_NS);
    html_number(table, kernel->longest, UNIT_NS);
    html_integer(table, kernel->longest_rank);
}

static void write_kernels(struct report *report, void *state)
{
    struct kernels *s = state;
    bool from_summaries = report->facts.has_verdict;
    if (!s->by_name.n)
        return;

    double whole = 0;
    vec_each (kernel, &s->by_name)
        whole += kernel->total;
    sort_kernels(s->by_name.v, s->by_name.n);

    section_begin(report, "kernels", from_summaries ? "Kernels" : "Spans",
                  from_summaries
                      ? "Over all steps. The command below gives a row for each rank; here they are added up."
                      : "Over all ranks and steps.");
    if (s->by_name.n > MAX_ROWS)
        markup(&report->body, "<p class=\"hint\">The %d that take the most time, of %d.</p>\n",
               (int64_t)MAX_ROWS, (int64_t)s->by_name.n);

    struct html_table table = {.columns = columns, .searchable = true};
    for (size_t i = 0; i < MIN(s->by_name.n, (size_t)MAX_ROWS); i++)
        put_row(&table, &report->scene, &s->names, &s->by_name.v[i], whole);
    html_table_write(&table, &report->body);

    section_end(report, from_summaries
                            ? "trace-read PROFILES | trace-summarize --tables | trace-write --type stat"
                            : "trace-read PROFILES | trace-stats --by kind,name --all-ranks | trace-write");
}

const struct part kernels_part = {.state_size = sizeof(struct kernels), .take = take, .write = write_kernels};
