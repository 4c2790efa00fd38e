#include "write/summary_records.h"

#include <math.h>

#include "record/put.h"
#include "write/comm_records.h"
#include "write/span_records.h"
#include "write/timeline_records.h"

static void put_marked_step(struct buf *out, const struct rank *rank, const struct rank_step *step)
{
    put_begin(out, "rank_step", rank->rank);
    put_id(out, "step", (uint64_t)step->number);
    put_int(out, "wall", step->wall);
    put_int(out, "idle", step->idle);
    put_int(out, "idle_data", step->idle_by[IDLE_DATA]);
    put_bool(out, "in_ticks", rank->summary.in_ticks);
    put_end(out);
}

/* Without the host, a cause that was not seen is not known to be absent. */
static void put_idle_cause(struct buf *out, const struct rank *rank, const struct rank_step *step,
                           enum idle_cause cause)
{
    bool known = rank->summary.sees_host || step->idle_by[cause];
    put_int(out, idle_cause_fields[cause], known ? step->idle_by[cause] : NONE);
}

static void put_step(struct buf *out, const struct rank *rank, const struct rank_step *step)
{
    put_begin(out, "rank_step", rank->rank);
    put_int(out, "step", step->number);
    put_int(out, "ts", step->ts);
    put_int(out, "wall", step->wall);
    put_int(out, "computing", step->computing);
    put_int(out, "exposed", step->exposed);
    put_int(out, "idle", step->idle);
    for (enum idle_cause cause = 0; cause <= IDLE_PYTHON; cause++)
        put_idle_cause(out, rank, step, cause);

    put_int(out, "after_sync", step->after_sync);
    put_int(out, "longest_gap", step->longest_gap);
    put_int(out, "kernels", step->kernels);
    put_int(out, "blocking_calls", step->blocking_calls);
    put_real(out, "mhz", step->mhz);

    /* These stand last, so that the columns before them keep their places. */
    for (enum idle_cause cause = IDLE_PYTHON + 1; cause < IDLE_CAUSE_COUNT; cause++)
        put_idle_cause(out, rank, step, cause);
    put_real(out, "volume", step->volume > 0 ? step->volume : NAN);
    put_bool(out, "on_host", rank->on_host);
    put_end(out);
}

static void put_idle_sites(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (site, &rank->summary.idle_sites) {
        put_begin(out, "rank_idle", rank->rank);
        put_text(out, "host", idle_cause_names[site->cause]);
        put_name(out, "frame", &job->names, site->frame);
        put_name(out, "site", &job->names, site->site);
        put_int(out, "idle", site->time);
        put_name(out, "op", &job->names, site->op);
        put_end(out);
    }
}

static void put_kernels(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (kernel, &rank->summary.kernels) {
        put_begin(out, "rank_kernel", rank->rank);
        put_name(out, "name", &job->names, kernel->name);
        put_name(out, "shapes", &job->names, kernel->shapes);
        put_int(out, "count", kernel->count);
        put_int(out, "total", round_to_int(kernel->total));
        put_real(out, "volume", kernel->volume);
        put_name(out, "site", &job->names, kernel->site);
        put_end(out);
    }
}

static void put_links(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (link, &rank->summary.links) {
        put_begin(out, "rank_link", rank->rank);
        put_int(out, "src_rank", link->src);
        put_int(out, "dst_rank", link->dst);
        put_name(out, "group_name", &job->names, link->group);
        put_name(out, "transport_type", &job->names, link->transport);
        put_int(out, "size_class", link->size_class);
        put_int(out, "count", link->count);
        put_int(out, "size", link->bytes);
        put_int(out, "total", link->total);
        put_int(out, "exposed", link->exposed);
        put_real(out, "pace", link->pace);
        put_end(out);
    }
}

static void put_collectives(struct buf *out, const struct job *job, const struct rank *rank)
{
    vec_each (sum, &rank->summary.collectives) {
        put_begin(out, "rank_collective", rank->rank);
        put_name(out, "group_name", &job->names, sum->group_name);
        put_json(out, "group_ranks", job_text(job, sum->group_ranks));
        put_int(out, "group_size", sum->group_size);
        put_name(out, "collective", &job->names, sum->collective);
        put_int(out, "size", sum->size);
        put_int(out, "count", sum->count);
        put_int(out, "p25", sum->lower_quartile);
        put_end(out);
    }
}

/* The successions are in the order of the activities that they come from. */
static void put_activities(struct buf *out, const struct job *job, const struct rank *rank)
{
    const struct rank_summary *summary = &rank->summary;
    size_t next = 0;

    for (size_t id = 0; id < summary->activities.n; id++) {
        const struct activity *activity = &summary->activities.v[id];
        put_begin(out, "rank_activity", rank->rank);
        put_int(out, "id", (int64_t)id);
        put_name(out, "name", &job->names, activity->name);
        put_int(out, "count", activity->count);
        put_int(out, "total", activity->total);

        put_key(out, "next");
        buf_char(out, '[');
        for (size_t first = next; next < summary->successions.n && summary->successions.v[next].from == id;
             next++)
            buf_printf(out, "%s[%u,%lld]", next > first ? "," : "", summary->successions.v[next].to,
                       (long long)summary->successions.v[next].count);
        buf_char(out, ']');
        put_end(out);
    }
}

void summary_write(const struct job *job, const struct rank *rank, bool packed, struct buf *out)
{
    vec_each (step, &rank->steps) {
        if (rank->summary.from_marks)
            put_marked_step(out, rank, step);
        else
            put_step(out, rank, step);
    }

    put_idle_sites(out, job, rank);
    put_kernels(out, job, rank);
    put_links(out, job, rank);
    put_collectives(out, job, rank);
    put_activities(out, job, rank);
    waits_write(job, &rank->summary.waits, false, out);
    comm_spans_write(job, rank, packed, out);
}
