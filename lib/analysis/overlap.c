#include "analysis/overlap.h"

static overlap_list gather(const struct rank *rank, bool whole)
{
    MAP(struct overlap) rows = {0};

    vec_each (work, &rank->work) {
        if (!is_busy(work))
            continue;

        int64_t step = whole ? NONE : work->step, end = span_end(work);
        size_t known = rows.n;
        struct overlap *row = map_at(&rows, KEY(work->device, step));
        if (rows.n > known)
            *row =
                (struct overlap){work->device, step, {work->ts, end}, .preparing = NONE, .gap_before = NONE};

        row->extent.end = MOST(row->extent.end, end);
        cover_add(work->kind == KIND_COMM ? &row->communication : &row->computing, work->ts, end);
        cover_add(&row->busy, work->ts, end);
        if (work->operation == OPERATION_RECEIVE)
            row->receiving += work->dur;
    }

    intern_free(&rows.keys);
    return (overlap_list){rows.v, rows.n, rows.cap};
}

static void relate_steps(overlap_list *rows, const struct rank *rank)
{
    MAP(int64_t) host_starts = {0}; /* by step */
    landmark_each (span, rank) {
        if (span->kind != KIND_STEP)
            continue;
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
            row->gap_before = MOST(row->extent.start - *end_before, 0);
            end = MOST(end, *end_before);
        }
        *map_at(&ends, KEY(row->device)) = end;
    }

    map_free(&host_starts);
    map_free(&ends);
}

overlap_list overlaps_of(const struct rank *rank, bool whole)
{
    overlap_list rows = gather(rank, whole);
    relate_steps(&rows, rank);
    return rows;
}

void overlaps_free(overlap_list *rows)
{
    vec_each (row, rows) {
        vec_free(&row->computing);
        vec_free(&row->communication);
        vec_free(&row->busy);
    }
    vec_free(rows);
}
