/* The kernel table: the account's mean step, or with no verdict, `stat` records added up over the ranks. */
#include <math.h>

#include "base/sort.h"
#include "report/kept.h"
#include "report/kernel_classes.h"

enum { MAX_ROWS = 1000 };

struct kernel {
    uint32_t name, kind;
    double count, total, longest;
    int64_t longest_rank;
};

struct kernels {
    struct kept in_step; /* `kernel_time` records */

    struct intern names;
    MAP(struct kernel) by_name;
};

static const struct html_column step_columns[] = {
    {"name", .is_text = true},
    {"class", .is_text = true},
    {"dur", "its time in the step."},
    {"share", "of all kernels' time."},
    {"calls"},
    {"call", "the time of a mean call."},
    {"max_dur", "its time on the rank where it takes the most."},
    {"max_rank", "that rank."},
    {0},
};

static const struct html_column stat_columns[] = {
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
    if (is_kernel_time(r))
        kept_add(&s->in_step, r, record_real(r, "dur"), MAX_ROWS);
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

/* The row leads to the longest call, which it names. */
static void put_row(struct html_table *table, const struct scene *scene, const struct intern *names,
                    const struct kernel *kernel, double whole)
{
    struct wanted_span longest = ANY_SPAN;
    longest.rank = kernel->longest_rank;
    longest.name = name_text(names, kernel->name);
    longest.dur = round_to_int(kernel->longest);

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

static void write_stats(struct report *report, struct kernels *s)
{
    double whole = 0;
    vec_each (kernel, &s->by_name)
        whole += kernel->total;
    sort_kernels(s->by_name.v, s->by_name.n);

    section_begin(report, "kernels", "Spans",
                  "Over all ranks and the whole profile, also outside the steps.");
    if (s->by_name.n > MAX_ROWS)
        markup(&report->body, "<p class=\"hint\">The %d that take the most time, of %d.</p>\n",
               (int64_t)MAX_ROWS, (int64_t)s->by_name.n);

    struct html_table table = {.columns = stat_columns, .searchable = true};
    for (size_t i = 0; i < MIN(s->by_name.n, (size_t)MAX_ROWS); i++)
        put_row(&table, &report->scene, &s->names, &s->by_name.v[i], whole);
    html_table_write(&table, &report->body);

    section_end(report, "trace-read PROFILES | trace-stats --by kind,name --all-ranks | trace-write");
}

static struct row_extras describe_kernel(const struct report *report, struct record *r, const void *context)
{
    struct row_extras extras = {.work_class = class_in(r, "class")};
    struct wanted_span call = ANY_SPAN;
    (void)context;

    call.rank = record_int_named(r, "max_rank");
    call.name = field_text(r, "name");
    extras.jump = link_to_span(&report->scene, call);
    return extras;
}

static void write_step(struct report *report, struct kept *kernels)
{
    kept_finish(kernels, MAX_ROWS, HEAVIEST_FIRST);
    section_begin(report, "kernels", "Kernels",
                  "The computing of a mean counted step on a mean rank; with no device, its operators. A row "
                  "leads to a long call on the rank where the kernel takes the most time.");

    /* The last two columns compare ranks. */
    struct html_column columns[COUNT_OF(step_columns)];
    memcpy(columns, step_columns, sizeof columns);
    if (report->facts.ranks.n < 2)
        columns[COUNT_OF(columns) - 3].name = NULL;

    kept_table_describe(kernels, columns, report, describe_kernel, NULL);
    section_end(report, "trace-read PROFILES | trace-summarize | trace-diagnose --details | trace-write "
                        "--type kernel_time");
}

static void write_kernels(struct report *report, void *state)
{
    struct kernels *s = state;
    if (s->in_step.seen)
        write_step(report, &s->in_step);
    else if (s->by_name.n)
        write_stats(report, s);
}

const struct part kernels_part = {.state_size = sizeof(struct kernels), .take = take, .write = write_kernels};
