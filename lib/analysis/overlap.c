#include "analysis/overlap.h"

#include "analysis/cover.h"

struct row {
    int64_t device, step, bubble, gap_before, preparing;
    struct interval extent;
    cover computing, communication, busy;
    bool begun;
};

typedef MAP(struct row) row_map;

/* The work is in time order, so the rows are too. */
static void gather(row_map *rows, const struct job *job, const struct rank *rank, bool whole)
{
    vec_each (work, &rank->work) {
        if (!is_busy(work))
            continue;
        int64_t step = whole ? NONE : work->step, end = work->ts + work->dur;
        struct row *row = map_at(rows, KEY(work->device, step));
        if (!row->begun)
            *row = (struct row){work->device, step, 0, NONE, NONE, {work->ts, end}, .begun = true};
        row->extent.end = MOST(row->extent.end, end);
        cover_add(work->kind == KIND_COMM ? &row->communication : &row->computing, work->ts, end);
        cover_add(&row->busy, work->ts, end);
        if (work->kind == KIND_COMM && str_starts(job_text(job, work->name), "hcom_receive"))
            row->bubble += work->dur;
    }
}

static void relate_steps(row_map *rows, const struct rank *rank)
{
    MAP(int64_t) starts = {0}, ends = {0};
    vec_each (span, &rank->host) {
        const int64_t *known = span->kind == KIND_STEP ? map_find(&starts, KEY(span->step)) : NULL;
        if (span->kind == KIND_STEP && (!known || span->ts < *known))
            *map_at(&starts, KEY(span->step)) = span->ts;
    }
    vec_each (row, rows) {
        if (row->step == NONE)
            continue;
        const int64_t *start = map_find(&starts, KEY(row->step)), *end = map_find(&ends, KEY(row->device));
        int64_t last_end = end ? MOST(*end, row->extent.end) : row->extent.end;
        row->preparing = start ? row->extent.start - *start : NONE;
        row->gap_before = end ? MOST(row->extent.start - *end, 0) : NONE;
        *map_at(&ends, KEY(row->device)) = last_end;
    }
    map_free(&starts);
    map_free(&ends);
}

static void put_row(struct buf *out, int64_t rank, const struct row *row)
{
    int64_t computing = cover_length(&row->computing), communication = cover_length(&row->communication),
            busy = cover_length(&row->busy), length = row->extent.end - row->extent.start;
    put_begin(out, "overlap", rank);
    put_int(out, "device", row->device);
    put_int(out, "step", row->step);
    put_int(out, "ts", row->extent.start);
    put_int(out, "computing", computing);
    put_int(out, "communication", communication);
    put_int(out, "overlapped", computing + communication - busy);
    put_int(out, "communication_not_overlapped", busy - computing);
    put_int(out, "free", length - busy);
    put_int(out, "bubble", row->bubble);
    put_int(out, "stage", length - row->bubble);
    put_int(out, "communication_not_overlapped_and_exclude_receive", MOST(busy - computing - row->bubble, 0));
    put_int(out, "preparing", row->preparing);
    put_int(out, "gap_before", row->gap_before);
    put_end(out);
}

static void put_lanes(struct buf *out, int64_t rank, const struct row *row)
{
    static const char *const names[] = {"Computing", "Communication", "Communication(Not Overlapped)",
                                        "Free"};
    struct interval extent = row->extent;
    cover exposed = cover_minus(&row->communication, &row->computing),
          idle = cover_minus(&(cover){&extent, 1, 1}, &row->busy);
    const cover *lanes[] = {&row->computing, &row->communication, &exposed, &idle};
    for (size_t i = 0; i < COUNT_OF(lanes); i++) {
        vec_each (part, lanes[i]) {
            put_begin(out, "span", rank);
            put_text(out, "kind", "other");
            put_text(out, "name", names[i]);
            put_int(out, "ts", part->start);
            put_int(out, "dur", part->end - part->start);
            put_int_if(out, "step", row->step);
            put_text(out, "pid", "Overlap");
            put_int(out, "tid", (int64_t)i);
            put_text(out, "lane", names[i]);
            put_int_if(out, "device", row->device);
            put_end(out);
        }
    }
    vec_free(&exposed);
    vec_free(&idle);
}

size_t overlap_write(const struct job *job, const struct rank *rank, struct overlap_options options,
                     struct buf *out)
{
    row_map rows = {0};
    gather(&rows, job, rank, options.whole);
    relate_steps(&rows, rank);
    size_t count = rows.n;
    vec_each (row, &rows) {
        (options.lanes ? put_lanes : put_row)(out, rank->rank, row);
        vec_free(&row->computing);
        vec_free(&row->communication);
        vec_free(&row->busy);
    }
    map_free(&rows);
    return count;
}
