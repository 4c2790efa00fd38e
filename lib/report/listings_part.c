/* Records as they are, in tables. Of a long table, the rows that stand out most are kept. */
#include <math.h>

#include "base/sort.h"
#include "report/html_table.h"
#include "report/report.h"

enum { MOST_ROWS = 200 };

#define MARKS "trace-read PROFILES | trace-sort -u | trace-reorder | "

static const struct listing {
    const char *type, *title, *explanation, *pipeline;
    const char *measure, *less; /* a row stands out by this field, less that one */
    const char *numbers, *texts;
} listings[] = {
    {"overlap", "Step table", NULL, "trace-read PROFILES | trace-overlap", "stage",
     "communication_not_overlapped",
     "rank,step,computing,communication,overlapped,communication_not_overlapped,free,bubble,stage,preparing",
     NULL},
    {"gap", "Idle gaps", "What the host did while the device idled, and the operator that ended the wait.",
     "trace-read PROFILES | trace-launch --top 50", "dur", NULL, "rank,step,dur", "host,frame,op"},
    {"iteration", "Iterations", "From step marks; times are device ticks.", MARKS "trace-iter",
     "iteration_time", NULL,
     "rank,model_id,index_id,iteration_time,fp_bp_time,grad_refresh_bound,data_aug_bound", NULL},
    {"all_reduce", "All-reduces", "From step marks; times are device ticks.", MARKS "trace-iter", "end",
     "start", "rank,model_id,index_id,start,end", NULL},
    {"step_time", "User steps", "From step marks; times are device ticks.", MARKS "trace-iter", "step_end",
     "step_start", "rank,model_id,index_id,step_start,step_end", NULL},
    {"getnext", "Data fetches", "From step marks; times are device ticks.", MARKS "trace-getnext", "end_time",
     "start_time", "rank,model_id,index_id,start_time,end_time", NULL},
    {"change", "Changes", "Against the earlier run.", "trace-read NEW | trace-stats --against OLD", "effect",
     NULL, "rank,count,median_before,median,ratio,effect", "change,name"},
    {"stability", "Stability", "The same ranking at four widths of interval.",
     "trace-read FILE | rank-partial --stability", "distance", NULL, "tiers,distance", "quantiles,closest"},
};

struct held_row {
    double measure;
    size_t arrival;
    char *cells;
};

struct held {
    VEC(struct held_row) rows;
    size_t seen;
    double floor; /* what a row must pass, once rows were dropped */
};

struct listings_state {
    struct held held[COUNT_OF(listings)];
};

SORT_DEFINE(sort_by_measure, struct held_row, a->measure > b->measure)
SORT_DEFINE(sort_by_arrival, struct held_row, a->arrival < b->arrival)

static void prune(struct held *held)
{
    sort_by_measure(held->rows.v, held->rows.n);
    for (; held->rows.n > MOST_ROWS; held->rows.n--) {
        held->floor = vec_last(&held->rows)->measure;
        free(vec_last(&held->rows)->cells);
    }
}

static char *cells_of(const struct listing *listing, struct record *r)
{
    struct buf cells = {0};
    struct str rest, field;
    for (rest = str_of(listing->numbers); str_split(&rest, ",", &field);) {
        double value;
        html_number(&cells, parse_double(record_search(r, field)->text, &value) ? value : NAN,
                    unit_of(str_of(listing->type), field));
    }
    for (rest = listing->texts ? str_of(listing->texts) : rest; str_split(&rest, ",", &field);)
        html_text(&cells, record_text(r, record_search(r, field)));
    return (char *)buf_str(&cells).p;
}

static int take(struct report *report, void *state, struct record *r)
{
    (void)report;
    for (const struct listing *listing = listings; listing < listings + COUNT_OF(listings); listing++) {
        if (!record_is(r, listing->type))
            continue;
        struct held *held = &((struct listings_state *)state)->held[listing - listings];
        double measure = fmax(
            fabs(record_real(r, listing->measure) - (listing->less ? record_real(r, listing->less) : 0)), 0);
        if (measure >= held->floor)
            vec_push(&held->rows, (struct held_row){measure, held->seen, cells_of(listing, r)});
        held->seen++;
        if (held->rows.n >= 4 * MOST_ROWS)
            prune(held);
    }
    return record_check(r);
}

static void write_listing(struct report *report, const struct listing *listing, struct held *held)
{
    struct buf *out = &report->body;
    struct str rest, field;
    prune(held);
    if (held->seen == held->rows.n && strcmp(listing->type, "gap") != 0)
        sort_by_arrival(held->rows.v, held->rows.n);
    section_begin(report, listing->type, listing->title, listing->explanation);
    if (held->seen > held->rows.n)
        markup(out, "<p class=\"hint\">The %d rows that stand out most, of %d.</p>\n", (int64_t)held->rows.n,
               (int64_t)held->seen);
    html_table_begin(out);
    for (rest = str_of(listing->numbers); str_split(&rest, ",", &field);)
        html_head(out, field, true);
    for (rest = listing->texts ? str_of(listing->texts) : rest; str_split(&rest, ",", &field);)
        html_head(out, field, false);
    vec_each (row, &held->rows) {
        html_row(out, row == held->rows.v);
        buf_text(out, row->cells);
    }
    html_table_end(out);
    section_end(report, listing->pipeline);
}

static void write_listings(struct report *report, void *state)
{
    struct listings_state *s = state;
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        if (s->held[i].seen)
            write_listing(report, &listings[i], &s->held[i]);
}

const struct part listings_part = {sizeof(struct listings_state), take, write_listings};
