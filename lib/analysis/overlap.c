#include "analysis/overlap.h"

#include "base/map_again.h"

static void add_interval(struct covered *c, struct interval time, bool with_intervals)
{
    if (time.end > c->reach) {
        c->length += time.end - MAX(time.start, c->reach);
        c->reach = time.end;
    }
    if (with_intervals)
        cover_add(&c->intervals, time.start, time.end);
}

static struct overlap empty_row(int64_t device, int64_t step, int64_t start)
{
    const struct covered nothing = {.reach = start};
    return (struct overlap){
        .device = device,
        .step = step,
        .extent = {start, start},
        .computing = nothing,
        .communication = nothing,
        .busy = nothing,
        .preparing = NONE,
        .gap_before = NONE,
    };
}

void overlaps_add(overlap_list *rows, const struct rank *rank, bool whole, bool with_intervals)
{
    started_each (work, rank) {
        if (!is_busy(work))
            continue;

        int64_t step = whole ? NONE : work->step, end = span_end(work);
        size_t known = rows->n;
        struct overlap *row = map_at_again(rows, KEY(work->device, step));
        if (rows->n > known)
            *row = empty_row(work->device, step, work->ts);

        row->extent.end = MAX(row->extent.end, end);
        struct interval time = {work->ts, end};
        add_interval(work->kind == KIND_COMM ? &row->communication : &row->computing, time, with_intervals);
        add_interval(&row->busy, time, with_intervals);
        if (work->operation == OPERATION_RECEIVE)
            row->receiving += work->dur;
    }
}

void overlaps_finish(overlap_list *rows, const struct rank *rank)
{
    MAP(int64_t) host_starts = {0}; /* by step */
    vec_each (span, &rank->step_spans) {
        const int64_t *known = map_find(&host_starts, KEY(span->step));
        if (!known || span->ts < *known)
            *map_at(&host_starts, KEY(span->step)) = span->ts;
    }

    MAP(int64_t) ends = {0}; /* by device */
    vec_each (row, rows) {
        if (row->step == NONE)
            continue;

        const int64_t *host_start = map_find(&host_starts, KEY(row->step));
        if (host_start)
            row->preparing = row->extent.start - *host_start;

        const int64_t *end_before = map_find(&ends, KEY(row->device));
        int64_t end = row->extent.end;
        if (end_before) {
            row->gap_before = MAX(row->extent.start - *end_before, 0);
            end = MAX(end, *end_before);
        }
        *map_at(&ends, KEY(row->device)) = end;
    }

    map_free(&host_starts);
    map_free(&ends);
}

overlap_list overlaps_of(const struct rank *rank, bool whole, bool with_intervals)
{
    overlap_list rows = {0};
    overlaps_add(&rows, rank, whole, with_intervals);
    overlaps_finish(&rows, rank);
    return rows;
}

void overlaps_free(overlap_list *rows)
{
    vec_each (row, rows) {
        vec_free(&row->computing.intervals);
        vec_free(&row->communication.intervals);
        vec_free(&row->busy.intervals);
    }
    map_free(rows);
}
