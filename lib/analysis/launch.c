#include "analysis/launch.h"

#include <math.h>

#include "base/sort.h"

struct step_launches {
    int64_t kernels, found_idle, uploads, upload_bytes, syncs, sync_time;
    bool sized;
    double_vec delays;
};

typedef MAP(struct step_launches) launch_map;
typedef MAP(int64_t) device_ends;

static void gather_work(launch_map *steps, device_ends *ends, const struct job *job, const struct rank *rank)
{
    vec_each (work, &rank->work) {
        if (is_upload(job, work)) {
            struct step_launches *step = map_at(steps, KEY(work->step));
            step->uploads++;
            step->upload_bytes += MOST(work->size, 0);
            step->sized |= work->size != NONE;
        }
        if (!is_busy(work))
            continue;
        struct step_launches *step = map_at(steps, KEY(work->step));
        const int64_t *known = map_find(ends, KEY(work->device));
        int64_t busy_until = known ? *known : NONE;
        step->kernels++;
        if (work->launch != NONE) {
            vec_push(&step->delays, (double)(work->ts - work->launch));
            step->found_idle += busy_until <= LEAST(work->launch, work->ts);
        }
        *map_at(ends, KEY(work->device)) = MOST(busy_until, work->ts + work->dur);
    }
}

static void gather_syncs(launch_map *steps, const struct job *job, const struct rank *rank)
{
    uint8_t *blocking = xcalloc(job->names.items.n, 1); /* by name: 0 not yet known, 1 no, 2 yes */
    vec_each (span, &rank->host) {
        if (span->kind != KIND_RUNTIME)
            continue;
        if (!blocking[span->name])
            blocking[span->name] = is_blocking_call(job_text(job, span->name)) ? 2 : 1;
        struct step_launches *step = blocking[span->name] == 2 ? map_at(steps, KEY(span->step)) : NULL;
        if (step) {
            step->syncs++;
            step->sync_time += span->dur;
        }
    }
    free(blocking);
}

static void put_launch(struct buf *out, int64_t rank, int64_t number, struct step_launches *step)
{
    static const char *const keys[] = {"delay_min", "delay_p25", "delay_median",
                                       "delay_p75", "delay_p99", "delay_max"};
    static const double places[] = {0, 0.25, 0.5, 0.75, 0.99, 1};
    sort_doubles(step->delays.v, step->delays.n);
    put_begin(out, "launch", rank);
    put_int(out, "step", number);
    put_int(out, "kernels", step->kernels);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        put_int(out, keys[i],
                step->delays.n ? round_to_int(quantile(step->delays.v, step->delays.n, places[i])) : NONE);
    put_ratio(out, "found_idle", (double)step->found_idle, (double)step->delays.n);
    put_int(out, "h2d_copies", step->uploads);
    put_int(out, "h2d_bytes", step->sized || !step->uploads ? step->upload_bytes : NONE);
    put_int(out, "syncs", step->syncs);
    put_int(out, "sync_time", step->sync_time);
    put_end(out);
    vec_free(&step->delays);
}

struct busiest {
    MAP(int64_t) times;
    uint32_t frame;
    int64_t time;
};

static void count_frame(void *context, const struct frame_time *frame, int64_t time)
{
    struct busiest *busiest = context;
    int64_t sum = *map_at(&busiest->times, KEY(frame->frame)) += time;
    if (sum > busiest->time) {
        busiest->time = sum;
        busiest->frame = frame->frame;
    }
}

static void put_host(struct buf *out, const struct job *job, const struct host *host, struct interval time)
{
    struct busiest busiest = {0};
    int64_t by[DOING_COUNT];
    size_t most = DOING_PYTHON;
    host_split(host, time, by);
    host_frames(host, time, count_frame, &busiest);
    for (size_t i = DOING_PYTHON; i--;)
        most = by[i] >= by[most] ? i : most;
    put_text(out, "host", most == DOING_PYTHON && !busiest.frame ? NULL : doing_names[most]);
    put_int(out, "host_time",
            most == DOING_PYTHON ? (busiest.frame ? LEAST(busiest.time, by[most]) : NONE) : by[most]);
    put_name(out, "frame", &job->names, busiest.frame);
    map_free(&busiest.times);
}

static void put_gap(struct buf *out, const struct job *job, int64_t rank, const struct host *host,
                    const struct gap *gap)
{
    const struct work *next = gap->next;
    bool linked = next->launch != NONE;
    int64_t issue = LEAST(MOST(next->issue, gap->time.start), gap->time.end),
            launch = LEAST(MOST(next->launch, issue), gap->time.end);
    put_begin(out, "gap", rank);
    put_int(out, "device", next->device);
    put_int(out, "step", next->step);
    put_int(out, "ts", gap->time.start);
    put_int(out, "dur", gap->time.end - gap->time.start);
    put_int(out, "before_issue", linked ? issue - gap->time.start : NONE);
    put_int(out, "in_queue", linked ? launch - issue : NONE);
    put_int(out, "after_launch", linked ? gap->time.end - launch : NONE);
    put_host(out, job, host, gap->time);
    put_name(out, "kernel", &job->names, next->name);
    put_name(out, "op", &job->names, next->op);
    put_name(out, "site", &job->names, next->site);
    put_end(out);
}

SORT_DEFINE(sort_longest_first, struct gap, a->time.end - a->time.start > b->time.end - b->time.start)

static void write_gaps(struct buf *out, const struct job *job, const struct rank *rank,
                       const struct host *host, const device_ends *devices, struct gap_limits limits)
{
    VEC(struct gap) gaps = {0};
    struct gap gap;
    vec_each (device, devices)
        for (struct gap_pass pass = {rank, map_ints(devices, device)[0], NONE}; gap_next(&pass, &gap);)
            if (gap.time.end - gap.time.start >= limits.shortest)
                vec_push(&gaps, gap);
    if (limits.most != NONE) {
        sort_longest_first(gaps.v, gaps.n);
        gaps.n = LEAST(gaps.n, (size_t)limits.most);
    }
    vec_each (one, &gaps)
        put_gap(out, job, rank->rank, host, one);
    vec_free(&gaps);
}

bool launch_write(const struct job *job, const struct rank *rank, const struct host *host,
                  struct gap_limits limits, struct buf *out)
{
    launch_map steps = {0};
    device_ends devices = {0};
    gather_work(&steps, &devices, job, rank);
    bool has_work = steps.n > 0;
    if (has_work)
        gather_syncs(&steps, job, rank);
    vec_each (step, &steps)
        put_launch(out, rank->rank, map_ints(&steps, step)[0], step);
    write_gaps(out, job, rank, host, &devices, limits);
    map_free(&steps);
    map_free(&devices);
    return has_work;
}
