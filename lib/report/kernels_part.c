/* The kernel table: `stat` records summed over the ranks, and failing those the spans themselves. */
#include <math.h>

#include "base/sort.h"
#include "record/pack.h"
#include "report/html_table.h"
#include "report/report.h"

enum { MOST_ROWS = 1000 };

struct kernel {
    uint32_t name, kind;
    double count, total, longest;
    int64_t longest_rank;
};

typedef MAP(struct kernel) kernel_map;

struct kernels {
    struct intern names;
    kernel_map from_stats, from_spans;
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

static void add_calls(struct kernels *s, kernel_map *kernels, struct record *r, struct kernel calls)
{
    if (record_get(r, F_name)->type == JSON_NULL)
        return;

    uint32_t name = record_name(r, record_get(r, F_name), &s->names);
    uint32_t kind = record_name(r, record_get(r, F_kind), &s->names);
    struct kernel *sum = map_at(kernels, KEY(name, kind));
    sum->name = name;
    sum->kind = kind;
    sum->count += calls.count;
    sum->total += calls.total;

    if (calls.longest >= sum->longest) {
        sum->longest = calls.longest;
        sum->longest_rank = record_int(r, F_rank);
    }
}

static void add_span(struct kernels *s, struct record *r)
{
    double dur = fmax(record_real(r, "dur"), 0);
    add_calls(s, &s->from_spans, r, (struct kernel){.count = 1, .total = dur, .longest = dur});
}

/* The scene has read the pack already, and found no fault in it. */
static void add_packed_spans(struct kernels *s, const struct record *pack)
{
    struct unpacker rows = {0};
    struct record span = {0};
    for (unpack_begin(&rows, pack); unpack_row(&rows) > 0 && record_parse(&span, unpack_line(&rows)) == 0;)
        add_span(s, &span);

    unpacker_free(&rows);
    record_free(&span);
}

static void take(void *state, struct record *r)
{
    struct kernels *s = state;

    if (record_is(r, "span") && !s->from_stats.n) {
        add_span(s, r);
    } else if (is_pack_of(r, "span") && !s->from_stats.n) {
        add_packed_spans(s, r);
    } else if (record_is(r, "stat") && !str_is(record_get(r, F_kind)->text, "counter")) {
        struct kernel calls = {.count = fmax(record_real(r, "count"), 1),
                               .total = fmax(record_real(r, "total"), 0),
                               .longest = fmax(record_real(r, "max"), 0)};
        add_calls(s, &s->from_stats, r, calls);
    }
}

static void put_row(struct html_table *table, const struct intern *names, const struct kernel *kernel,
                    double whole)
{
    struct jump jump = NO_JUMP;
    jump.find = name_text(names, kernel->name);

    html_row(table, jump);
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
    kernel_map *kernels = s->from_stats.n ? &s->from_stats : &s->from_spans;
    bool from_summaries = s->from_stats.n && report->facts.has_verdict;
    if (!kernels->n)
        return;

    double whole = 0;
    vec_each (kernel, kernels)
        whole += kernel->total;
    sort_kernels(kernels->v, kernels->n);

    section_begin(report, "kernels", from_summaries ? "Kernels" : "Spans",
                  from_summaries
                      ? "Over all steps. The command below gives a row for each rank; here they are added up."
                      : "Over all ranks and steps.");
    if (kernels->n > MOST_ROWS)
        markup(&report->body, "<p class=\"hint\">The %d that take the most time, of %d.</p>\n",
               (int64_t)MOST_ROWS, (int64_t)kernels->n);

    struct html_table table = {.columns = columns, .searchable = true};
    for (size_t i = 0; i < LEAST(kernels->n, (size_t)MOST_ROWS); i++)
        put_row(&table, &s->names, &kernels->v[i], whole);
    html_table_write(&table, &report->body);

    section_end(report, from_summaries
                            ? "trace-read PROFILES | trace-summarize --tables | trace-write --type stat"
                            : "trace-read PROFILES | trace-stats --by kind,name --all-ranks | trace-write");
}

const struct part kernels_part = {
    .state_size = sizeof(struct kernels), .take = take, .write = write_kernels, .takes_spans = true};
