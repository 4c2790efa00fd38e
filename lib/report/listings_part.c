/* Records as they are, in tables. A long table keeps the rows with the largest values. */
#include "report/kept.h"
#include "report/report.h"

enum { MAX_ROWS = 200, MAX_COLUMNS = 11 };

#define FROM_MARKS "trace-read PROFILES | trace-sort -u | trace-reorder | "
#define IN_TICKS "From step marks; times are device ticks."

static const struct listing {
    const char *type, *title, *explanation, *pipeline;
    const char *measure, *less; /* a row's weight is the first field minus the second */
    bool by_measure;            /* sort by weight, even if all are shown */
    struct html_column columns[MAX_COLUMNS];
} listings[] = {
    {.type = "overlap",
     .title = "Step table",
     .explanation = "Each step of each device, from its first kernel to its last. The idle time before the "
                    "first kernel is not in it, so a step is shorter here than above.",
     .pipeline = "trace-read PROFILES | trace-overlap | trace-write",
     .measure = "stage",
     .less = "communication_not_overlapped",
     .columns = {{"rank"},
                 {"step"},
                 {"computing", "a kernel computes."},
                 {"communication", "a collective, a send or a receive runs or waits."},
                 {"overlapped", "both at once."},
                 {"communication_not_overlapped", "communication alone."},
                 {"free", "neither."},
                 {"bubble", "receiving from another pipeline stage."},
                 {"stage", "the step without its bubble."},
                 {"preparing", "from the step's start on the host to its first kernel."}}},
    {.type = "gap",
     .title = "Idle gaps",
     .explanation = "The longest stretches in which a device idled.",
     .pipeline = "trace-read PROFILES | trace-launch --top 50 | trace-write --type gap",
     .measure = "dur",
     .by_measure = true,
     .columns = {{"rank"},
                 {"step"},
                 {"dur"},
                 {"host", "what the host did for most of it.", .is_text = true},
                 {"frame", "the Python frame in which it did so.", .is_text = true},
                 {"op", "the operator whose kernel ended the gap.", .is_text = true}}},
    {.type = "iteration",
     .title = "Iterations",
     .explanation = IN_TICKS,
     .pipeline = FROM_MARKS "trace-iter | trace-write --type iteration",
     .measure = "iteration_time",
     .columns = {{"rank"},
                 {"model_id"},
                 {"index_id"},
                 {"iteration_time"},
                 {"fp_bp_time", "the forward and the backward pass."},
                 {"grad_refresh_bound", "from there to the iteration's end."},
                 {"data_aug_bound", "from the end of the iteration before to the forward pass."}}},
    {.type = "all_reduce",
     .title = "All-reduces",
     .explanation = IN_TICKS,
     .pipeline = FROM_MARKS "trace-iter | trace-write --type all_reduce",
     .measure = "end",
     .less = "start",
     .columns = {{"rank"}, {"model_id"}, {"index_id"}, {"start"}, {"end"}}},
    {.type = "step_time",
     .title = "User steps",
     .explanation = IN_TICKS,
     .pipeline = FROM_MARKS "trace-iter | trace-write --type step_time",
     .measure = "step_end",
     .less = "step_start",
     .columns = {{"rank"}, {"model_id"}, {"index_id"}, {"step_start"}, {"step_end"}}},
    {.type = "getnext",
     .title = "Data fetches",
     .explanation = IN_TICKS,
     .pipeline = FROM_MARKS "trace-getnext | trace-write --type getnext",
     .measure = "end_time",
     .less = "start_time",
     .columns = {{"rank"}, {"model_id"}, {"index_id"}, {"start_time"}, {"end_time"}}},
    {.type = "change",
     .title = "Changes",
     .explanation = "Against the earlier run.",
     .pipeline = "trace-read PROFILES | trace-stats --against <(trace-read OLD) | trace-write",
     .measure = "effect",
     .columns = {{"rank"},
                 {"count"},
                 {"median_before"},
                 {"median"},
                 {"ratio"},
                 {"effect"},
                 {"change", .is_text = true},
                 {"name", .is_text = true}}},
    {.type = "stability",
     .title = "Stability",
     .explanation = "The same ranking at four widths of interval.",
     .pipeline = "trace-read FILE | rank-partial --stability | trace-write --type stability",
     .measure = "distance",
     .columns = {{"tiers"}, {"distance"}, {"quantiles", .is_text = true}, {"closest", .is_text = true}}},
};

struct listed {
    struct kept rows[COUNT_OF(listings)];
};

static void take(void *state, struct record *r)
{
    struct listed *s = state;

    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        if (!record_is(r, listings[i].type))
            continue;

        double weight = record_real(r, listings[i].measure);
        if (listings[i].less)
            weight -= record_real(r, listings[i].less);
        kept_add(&s->rows[i], r, weight, MAX_ROWS);
    }
}

static void write_listing(struct report *report, const struct listing *listing, struct kept *rows)
{
    bool by_measure = listing->by_measure || rows->seen > MAX_ROWS;
    kept_finish(rows, MAX_ROWS, by_measure ? HEAVIEST_FIRST : AS_THEY_CAME);

    section_begin(report, listing->type, listing->title, listing->explanation);
    kept_table_write(rows, listing->columns, report);
    section_end(report, listing->pipeline);
}

static void write_listings(struct report *report, void *state)
{
    struct listed *s = state;

    for (size_t i = 0; i < COUNT_OF(listings); i++)
        if (s->rows[i].seen)
            write_listing(report, &listings[i], &s->rows[i]);
}

const struct part listings_part = {
    .state_size = sizeof(struct listed), .take = take, .write = write_listings};
