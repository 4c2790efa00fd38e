#include "write/timeline_records.h"

#include "record/put.h"

void overlaps_write(const struct rank *rank, const overlap_list *rows, struct buf *out)
{
    vec_each (row, rows) {
        int64_t computing = row->computing.length, communication = row->communication.length;
        int64_t busy = row->busy.length, length = row->extent.end - row->extent.start;

        put_begin(out, "overlap", rank->rank);
        put_int(out, "device", row->device);
        put_int(out, "step", row->step);
        put_int(out, "ts", row->extent.start);
        put_int(out, "computing", computing);
        put_int(out, "communication", communication);
        put_int(out, "overlapped", computing + communication - busy);
        put_int(out, "communication_not_overlapped", busy - computing);
        put_int(out, "free", length - busy);
        put_int(out, "bubble", row->receiving);
        put_int(out, "stage", length - row->receiving);
        put_int(out, "communication_not_overlapped_and_exclude_receive",
                MAX(busy - computing - row->receiving, 0));
        put_int(out, "preparing", row->preparing);
        put_int(out, "gap_before", row->gap_before);
        put_end(out);
    }
}

static void put_lane(struct buf *out, const struct rank *rank, const struct overlap *row, int64_t number,
                     const char *name, const cover *intervals)
{
    vec_each (part, intervals) {
        put_begin(out, "span", rank->rank);
        put_text(out, "kind", kind_names[KIND_OTHER]);
        put_text(out, "name", name);
        put_int(out, "ts", part->start);
        put_int(out, "dur", part->end - part->start);
        put_int_if(out, "step", row->step);
        put_text(out, "pid", "Overlap");
        put_int(out, "tid", number);
        put_text(out, "lane", name);
        put_int_if(out, "device", row->device);
        put_end(out);
    }
}

void overlap_lanes_write(const struct rank *rank, const overlap_list *rows, struct buf *out)
{
    vec_each (row, rows) {
        struct interval extent = row->extent;
        cover exposed = cover_minus(&row->communication.intervals, &row->computing.intervals);
        cover idle = cover_minus(&(cover){&extent, 1, 1}, &row->busy.intervals);

        put_lane(out, rank, row, 0, "Computing", &row->computing.intervals);
        put_lane(out, rank, row, 1, "Communication", &row->communication.intervals);
        put_lane(out, rank, row, 2, "Communication(Not Overlapped)", &exposed);
        put_lane(out, rank, row, 3, "Free", &idle);

        vec_free(&exposed);
        vec_free(&idle);
    }
}

static void put_launch(struct buf *out, const struct rank *rank, const struct step_launches *step,
                       const struct quantile_set *delays)
{
    static const char *const fields[QUANTILE_COUNT] = {"delay_min", "delay_p25", "delay_median",
                                                       "delay_p75", "delay_p99", "delay_max"};

    put_begin(out, "launch", rank->rank);
    put_int(out, "step", step->step);
    put_int(out, "kernels", step->kernels);
    for (size_t i = 0; i < QUANTILE_COUNT; i++)
        put_int(out, fields[i], delays->count ? delays->at[i] : NONE);

    put_ratio(out, "found_idle", (double)step->found_idle, (double)delays->count);
    put_int(out, "h2d_copies", step->uploads);
    put_int(out, "h2d_bytes", step->uploads_sized || !step->uploads ? step->upload_bytes : NONE);
    put_int(out, "syncs", step->syncs);
    put_int(out, "sync_time", step->sync_time);
    put_end(out);
}

static void put_gap(struct buf *out, const struct job *job, const struct rank *rank, const struct gap *gap)
{
    int64_t before_issue = NONE, in_queue = NONE, after_launch = NONE;
    if (gap->launch != NONE) {
        int64_t issue = MIN(MAX(gap->issue, gap->time.start), gap->time.end);
        int64_t launch = MIN(MAX(gap->launch, issue), gap->time.end);
        before_issue = issue - gap->time.start;
        in_queue = launch - issue;
        after_launch = gap->time.end - launch;
    }

    put_begin(out, "gap", rank->rank);
    put_int(out, "device", gap->device);
    put_int(out, "step", gap->step);
    put_int(out, "ts", gap->time.start);
    put_int(out, "dur", gap->time.end - gap->time.start);
    put_int(out, "before_issue", before_issue);
    put_int(out, "in_queue", in_queue);
    put_int(out, "after_launch", after_launch);
    put_text(out, "host", gap->host_is_seen ? idle_cause_names[gap->activity] : NULL);
    put_int(out, "host_time", gap->host_is_seen ? gap->activity_time : NONE);
    put_name(out, "frame", &job->names, gap->frame);
    put_name(out, "kernel", &job->names, gap->kernel);
    put_name(out, "op", &job->names, gap->op);
    put_name(out, "site", &job->names, gap->site);
    put_name(out, "host_op", &job->names, gap->host_op);
    put_end(out);
}

void launches_write(const struct job *job, const struct rank *rank, const struct launch_table *table,
                    struct buf *out)
{
    vec_each (step, &table->steps)
        put_launch(out, rank, step, &table->delays.sets.v[step - table->steps.v]);
    vec_each (gap, &table->gaps)
        put_gap(out, job, rank, gap);
}
