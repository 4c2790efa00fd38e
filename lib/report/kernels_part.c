/* The kernel table: `stat` records summed over the ranks, and failing those the spans themselves. */
#include <math.h>

#include "base/sort.h"
#include "report/html_table.h"
#include "report/report.h"

enum { MOST_ROWS = 2000 };

struct kernel {
    uint32_t name, kind;
    double count, total, longest;
    int64_t longest_rank;
};

struct kernels_state {
    struct intern names;
    MAP(struct kernel) sources[2];
};

static int take(struct report *report, void *state, struct record *r)
{
    struct kernels_state *s = state;
    bool span = record_is(r, "span");
    (void)report;
    if ((!span && !record_is(r, "stat")) || !record_get(r, F_name)->type ||
        str_is(record_get(r, F_kind)->text, "counter") || (span && s->sources[0].n))
        return 0;
    struct kernel more = {
        record_name(r, record_get(r, F_name), &s->names), record_name(r, record_get(r, F_kind), &s->names),
        span ? 1 : fmax(record_real(r, "count"), 1),      fmax(record_real(r, span ? "dur" : "total"), 0),
        fmax(record_real(r, span ? "dur" : "max"), 0),    record_int(r, F_rank)};
    struct kernel *sum = map_at(&s->sources[span], KEY(more.name, more.kind));
    *sum = (struct kernel){more.name,
                           more.kind,
                           sum->count + more.count,
                           sum->total + more.total,
                           fmax(sum->longest, more.longest),
                           more.longest >= sum->longest ? more.longest_rank : sum->longest_rank};
    return record_check(r);
}

SORT_DEFINE(sort_kernels, struct kernel, a->total > b->total)

static void write_kernels(struct report *report, void *state)
{
    static const char *const heads[] = {"name",  "kind", "count",   "total",
                                        "share", "mean", "longest", "on rank"};
    struct kernels_state *s = state;
    struct buf *out = &report->body;
    struct kernel *kernels = s->sources[!s->sources[0].n].v;
    size_t count = s->sources[!s->sources[0].n].n;
    double whole = 0;
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        whole += kernels[i].total;
    sort_kernels(kernels, count);
    section_begin(
        report, "kernels", report->focus ? "Kernels" : "Spans",
        count > MOST_ROWS
            ? "The 2,000 that take the most time, over all ranks and steps. Click a heading to sort."
            : "Over all ranks and steps. Click a heading to sort.");
    buf_text(
        out,
        "<input class=\"search\" type=\"search\" placeholder=\"Search\" aria-label=\"Search the table\">");
    html_table_begin(out);
    for (size_t i = 0; i < COUNT_OF(heads); i++)
        html_head(out, str_of(heads[i]), i > 1);
    for (const struct kernel *k = kernels; k < kernels + LEAST(count, (size_t)MOST_ROWS); k++) {
        html_row(out, k == kernels);
        html_text(out, name_text(&s->names, k->name));
        html_text(out, name_text(&s->names, k->kind));
        html_number(out, k->count, UNIT_PLAIN);
        html_number(out, k->total, UNIT_NS);
        html_number(out, k->total / whole, UNIT_SHARE);
        html_number(out, k->total / k->count, UNIT_NS);
        html_number(out, k->longest, UNIT_NS);
        html_number(out, k->longest_rank == NONE ? NAN : (double)k->longest_rank, UNIT_PLAIN);
    }
    html_table_end(out);
    section_end(
        report,
        report->focus
            ? "trace-read PROFILES | trace-stats --kind compute,comm --by kind,name --all-ranks | trace-write"
            : "trace-read PROFILES | trace-stats --by kind,name --all-ranks | trace-write");
}

const struct part kernels_part = {sizeof(struct kernels_state), take, write_kernels};
