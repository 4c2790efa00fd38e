/* The part of a summary that says where each step's time went. */
#include <math.h>

#include "analysis/summary.h"
#include "base/sort.h"

enum { MOST_SITES = 24 };

struct step_sums {
    int64_t idle[DOING_COUNT], after_sync, longest_gap, kernels, blocking;
};

struct idle_site {
    uint32_t frame, users_frame;
    int64_t doing, time;
};

struct blame {
    MAP(struct idle_site) sites;
    enum doing doing;
    int64_t found;
};

static void blame_frame(void *context, const struct frame_time *frame, int64_t time)
{
    struct blame *blame = context;
    /* The data loader and a copy are PyTorch's own; the line that asked for them is what the user can change.
     */
    uint32_t name = blame->doing != DOING_PYTHON && frame->users_frame ? frame->users_frame : frame->frame;
    struct idle_site *site = map_at(&blame->sites, KEY(blame->doing, name));
    *site = (struct idle_site){name, frame->users_frame, blame->doing, site->time + time};
    blame->found += time;
}

/* With no Python frames, the line of the kernel that the device waited for is the best hint. */
static void blame_stretch(struct blame *blame, const struct host *host, const struct gap *gap,
                          enum doing doing, struct interval time)
{
    blame->doing = doing;
    blame->found = 0;
    host_frames(host, time, blame_frame, blame);
    if (!blame->found && gap->next->site && doing != DOING_DATA)
        blame_frame(blame, &(struct frame_time){time, gap->next->site, gap->next->site},
                    time.end - time.start);
}

static void blame_gap(struct blame *blame, const struct host *host, const struct gap *gap, const int64_t *by)
{
    struct interval whole = gap->time;
    cover rest = {0};
    cover_add(&rest, whole.start, whole.end);
    for (enum doing doing = 0; doing < DOING_PYTHON; doing++) {
        const cover *c = &host->doing[doing];
        if (!by[doing])
            continue;
        for (size_t i = cover_search(c, whole.start); i < c->n && c->v[i].start < whole.end; i++)
            blame_stretch(blame, host, gap, doing,
                          (struct interval){MOST(c->v[i].start, whole.start), LEAST(c->v[i].end, whole.end)});
        cover less = cover_minus(&rest, c);
        vec_free(&rest);
        rest = less;
    }
    vec_each (part, &rest)
        blame_stretch(blame, host, gap, DOING_PYTHON, *part);
    vec_free(&rest);
}

static void add_gaps(const struct summarizer *s, struct step_sums *sums, struct blame *blame)
{
    struct gap gap;
    for (struct gap_pass pass = {s->rank, ALL_DEVICES, s->time.windows.v[0].time.start};
         gap_next(&pass, &gap);) {
        const struct window *window = window_at(&s->time, gap.time.end - 1);
        int64_t by[DOING_COUNT];
        if (!window)
            continue;
        struct step_sums *step = &sums[window - s->time.windows.v];
        gap.time.start = MOST(gap.time.start, window->time.start);
        host_split(&s->host, gap.time, by);
        for (size_t i = 0; i < DOING_COUNT; i++)
            step->idle[i] += by[i];
        step->longest_gap = MOST(step->longest_gap, gap.time.end - gap.time.start);
        blame_gap(blame, &s->host, &gap, by);
        step->after_sync += host_was_blocked(&s->host, gap.time.start) ? by[DOING_PYTHON] : 0;
    }
}

static void count_work(const struct summarizer *s, struct step_sums *sums)
{
    vec_each (work, &s->rank->work) {
        const struct window *window = window_at(&s->time, work->ts);
        bool to_host = work->kind == KIND_COPY && str_find(job_text(s->job, work->name), "DtoH");
        if (window) {
            sums[window - s->time.windows.v].kernels += is_busy(work);
            sums[window - s->time.windows.v].blocking += to_host || is_upload(s->job, work);
        }
    }
    vec_each (start, &s->host.blocking_calls) {
        const struct window *window = window_at(&s->time, *start);
        if (window)
            sums[window - s->time.windows.v].blocking++;
    }
}

/* The mean core clock while the device computes. The first sample also stands for the time before it. */
static double clock_while_computing(const struct summarizer *s, struct interval time)
{
    const struct clock_sample *samples = s->rank->clock.v;
    size_t count = s->rank->clock.n, next;
    double sum = 0, weight = 0;
    FIRST_WHERE(next, count, samples[next].ts > time.start);
    for (int64_t from = time.start, to; count && from < time.end; from = to, next++) {
        to = next < count ? LEAST(samples[next].ts, time.end) : time.end;
        double computing = (double)cover_within(&s->time.computing, (struct interval){from, to});
        sum += computing * samples[next ? next - 1 : 0].mhz;
        weight += computing;
    }
    return weight > 0 ? round_to_places(sum / weight, 1) : NAN;
}

static void put_step(const struct summarizer *s, const struct window *window, const struct step_sums *sums)
{
    static const char *const keys[DOING_COUNT] = {"idle_data", "idle_gc",   "idle_compile",
                                                  "idle_copy", "idle_sync", "idle_python"};
    struct buf *out = s->out;
    int64_t wall = window->time.end - window->time.start,
            computing = cover_within(&s->time.computing, window->time),
            busy = cover_within(&s->time.busy, window->time);
    put_begin(out, "rank_step", s->rank->rank);
    put_int(out, "step", window->step);
    put_int(out, "ts", window->time.start);
    put_int(out, "wall", wall);
    put_int(out, "computing", computing);
    put_int(out, "exposed", busy - computing);
    put_int(out, "idle", wall - busy);
    for (size_t i = 0; i < DOING_COUNT; i++)
        put_int(out, keys[i], s->rank->host.n || (sums->idle[i] && i != DOING_PYTHON) ? sums->idle[i] : NONE);
    put_int(out, "after_sync", sums->after_sync);
    put_int(out, "longest_gap", sums->longest_gap);
    put_int(out, "kernels", sums->kernels);
    put_int(out, "blocking_calls", sums->blocking);
    put_real(out, "mhz", clock_while_computing(s, window->time));
    put_end(out);
}

SORT_DEFINE(sort_sites, struct idle_site, a->time > b->time)

void summarize_steps(const struct summarizer *s)
{
    struct step_sums *sums = xcalloc(s->time.windows.n, sizeof *sums);
    struct blame blame = {0};
    add_gaps(s, sums, &blame);
    count_work(s, sums);
    for (size_t i = 0; i < s->time.windows.n; i++)
        put_step(s, &s->time.windows.v[i], &sums[i]);
    sort_sites(blame.sites.v, blame.sites.n);
    for (const struct idle_site *site = blame.sites.v;
         site && site < blame.sites.v + LEAST(blame.sites.n, (size_t)MOST_SITES); site++) {
        put_begin(s->out, "rank_idle", s->rank->rank);
        put_text(s->out, "host", doing_names[site->doing]);
        put_name(s->out, "frame", &s->job->names, site->frame);
        put_name(s->out, "site", &s->job->names, site->users_frame);
        put_int(s->out, "idle", site->time);
        put_end(s->out);
    }
    map_free(&blame.sites);
    free(sums);
}

/* The model that takes the most time is the one that is trained. */
static uint64_t main_model(const struct step_tables *t)
{
    MAP(uint64_t) times = {0};
    uint64_t model = 0, most = 0;
    vec_each (it, &t->iterations) {
        uint64_t time = *map_at(&times, KEY((int64_t)it->model)) += it->end - it->start;
        model = time > most ? it->model : model;
        most = MOST(time, most);
    }
    map_free(&times);
    return model;
}

static int64_t in_nanoseconds(const struct summarizer *s, int64_t ticks)
{
    return s->rank->tick_mhz > 0 ? round_to_int((double)ticks * 1000 / s->rank->tick_mhz) : ticks;
}

/* The first iteration has no end before it, and often holds the compilation. A fetch mostly lies inside the
 * time before the forward pass, so the two are not added. */
void summarize_marks(const struct summarizer *s, const struct step_tables *t)
{
    uint64_t model = main_model(t), last_end = UNMARKED;
    const struct marked_span *fetch = t->fetches.v;
    vec_each (it, &t->iterations) {
        int64_t fetching = 0;
        if (it->model != model)
            continue;
        for (; fetch && fetch < t->fetches.v + t->fetches.n &&
               (fetch->model < model || (fetch->model == model && fetch->start < it->end));
             fetch++)
            fetching += fetch->model == model ? (int64_t)(fetch->end - fetch->start) : 0;
        int64_t wall = (int64_t)(it->end - last_end),
                data = in_nanoseconds(s, LEAST(MOST(it->data_bound, fetching), wall));
        if (last_end != UNMARKED) {
            put_begin(s->out, "rank_step", s->rank->rank);
            put_id(s->out, "step", it->index);
            put_int(s->out, "wall", in_nanoseconds(s, wall));
            put_int(s->out, "idle", data);
            put_int(s->out, "idle_data", data);
            put_bool(s->out, "in_ticks", !(s->rank->tick_mhz > 0));
            put_end(s->out);
        }
        last_end = it->end;
    }
}
