#include "analysis/summary.h"

#include "analysis/bandwidth.h"
#include "analysis/iterations.h"
#include "analysis/overlap.h"
#include "analysis/wait.h"
#include "analysis/windows.h"

void summary_write(const struct job *job, const struct rank *rank, struct buf *out)
{
    struct device_time d = device_time_of(rank);
    vec_each (window, &d.windows) {
        int64_t wall = window->time.end - window->time.start,
                computing = cover_within(&d.computing, window->time),
                busy = cover_within(&d.busy, window->time);
        put_begin(out, "rank_step", rank->rank);
        put_int(out, "step", window->step);
        put_int(out, "ts", window->time.start);
        put_int(out, "wall", wall);
        put_int(out, "computing", computing);
        put_int(out, "exposed", busy - computing);
        put_int(out, "idle", wall - busy);
        put_end(out);
    }
    device_time_free(&d);
    waits_write_own(job, rank, out);
}

/* Without sub-tasks, waits come from matching ranks, so comm-wait needs these spans from every summary. */
static void put_collectives(const struct job *job, const struct rank *rank, struct buf *out)
{
    vec_each (work, &rank->work) {
        if (work->kind != KIND_COMM)
            continue;
        put_begin(out, "span", rank->rank);
        put_text(out, "kind", kind_names[KIND_COMM]);
        put_str(out, "name", job_text(job, work->name));
        put_int(out, "ts", work->ts);
        put_int(out, "dur", work->dur);
        put_int_if(out, "step", work->step);
        put_name(out, "group_name", &job->names, work->group);
        if (str_starts(job_text(job, work->group_ranks), "[") &&
            strspn(job_text(job, work->group_ranks).p, "[0123456789,]") == job_text(job, work->group_ranks).n)
            put_json(out, "group_ranks", job_text(job, work->group_ranks));
        put_int_if(out, "group_size", work->group_size);
        put_name(out, "collective", &job->names, work->collective);
        put_end(out);
    }
}

void summary_write_tables(const struct job *job, const struct rank *rank, struct buf *out)
{
    overlap_write(job, rank, (struct overlap_options){0}, out);
    bandwidth_write(job, rank, false, out);
    collectives_write(job, rank, false, out);
    links_write(job, rank, false, out);
    static struct step_tables tables = {.wants = TABLE_ITERATIONS | TABLE_FETCHES};
    tables_from_marks(&tables, rank->marks.v, rank->marks.n);
    tables_write(&tables, out);
    tables_clear(&tables);
    if (!rank->tasks.n)
        put_collectives(job, rank, out);
}
