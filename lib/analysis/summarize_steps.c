/* The part of a summary that says where each step's time went. */
#include <math.h>

#include "analysis/summarize.h"
#include "base/sort.h"

/* The lines with the most idle time. The verdict takes its lines from the graph, so a few do for users. */
enum { MOST_IDLE_SITES = 24 };

struct idle_counter {
    struct rank_step *step;
    bool after_sync; /* the host has waited for the device in this gap, so nothing was queued */
    MAP(struct idle_site) sites;
};

SORT_DEFINE(sort_sites, struct idle_site, a->time > b->time)

static void add_site(struct idle_counter *c, const struct idle_piece *piece)
{
    struct idle_site site = {.cause = piece->cause};
    if (piece->host) {
        site.frame = host_line(piece->host);
        site.site = piece->host->site;
    }

    /* With no Python frames, the line of the kernel that the device waited for is the best hint. */
    if (!site.frame && piece->next && piece->cause != IDLE_DATA)
        site.frame = site.site = piece->next->site;
    if (!site.frame && piece->host)
        site.op = piece->host->op;
    if (!site.frame && !site.op)
        return;

    struct idle_site *sum = map_at(&c->sites, KEY(site.cause, site.frame, site.op));
    site.time = sum->time + piece->length;
    *sum = site;
}

static void add_piece(void *context, const struct idle_piece *piece)
{
    struct idle_counter *c = context;
    c->step->idle_by[piece->cause] += piece->length;
    c->after_sync |= piece->cause == IDLE_SYNC || piece->cause == IDLE_COPY;
    if (c->after_sync && piece->cause == IDLE_PYTHON)
        c->step->after_sync += piece->length;
    if (piece->cause != IDLE_UNEXPLAINED)
        add_site(c, piece);
}

static void add_idle_time(struct idle_counter *c, const struct rank *rank, const struct device_time *time)
{
    struct interval whole = step_time(c->step);
    cover idle = cover_minus(&(cover){&whole, 1, 1}, &time->busy);

    vec_each (gap, &idle) {
        const struct slice *host = slice_at(&rank->slices, gap->start);
        c->after_sync = host && (host->state.role == ROLE_SYNC || host->state.role == ROLE_TRANSFER);
        c->step->longest_gap = MOST(c->step->longest_gap, gap->end - gap->start);
        explain_idle_time(rank, time, *gap, add_piece, c);
    }
    vec_free(&idle);
}

static void count_calls(struct rank *rank)
{
    vec_each (work, &rank->work) {
        struct rank_step *step = step_holding(rank, work->ts);
        if (!step)
            continue;

        bool involves_host = work->direction == DIRECTION_TO_DEVICE || work->direction == DIRECTION_TO_HOST;
        step->kernels += is_busy(work);
        step->blocking_calls += work->kind == KIND_COPY && involves_host;
    }

    landmark_each (span, rank) {
        /* A call that copies is counted already, by its copy. */
        bool blocks = span->kind == KIND_RUNTIME && span->role == ROLE_SYNC && !span->direction;
        struct rank_step *step = blocks ? step_holding(rank, span->ts) : NULL;
        if (step)
            step->blocking_calls++;
    }
}

/* The mean core clock while the device computes. The first sample also stands for the time before it. */
static double clock_while_computing(const struct rank *rank, const cover *computing, struct interval time)
{
    const struct clock_sample *samples = rank->clock.v;
    size_t count = rank->clock.n, next;
    double sum = 0, weight = 0;
    FIRST_WHERE(next, count, samples[next].ts > time.start);

    for (int64_t from = time.start; count && from < time.end; next++) {
        int64_t until = next < count ? LEAST(samples[next].ts, time.end) : time.end;
        double busy = (double)cover_within(computing, (struct interval){from, until});
        sum += busy * samples[next ? next - 1 : 0].mhz;
        weight += busy;
        from = until;
    }
    return weight > 0 ? round_to_places(sum / weight, 1) : NAN;
}

/* Steps may have been derived from the device's work alone. */
static bool sees_host(const struct rank *rank)
{
    vec_each (span, &rank->host)
        if (span->kind != KIND_STEP)
            return true;
    return false;
}

void summarize_steps(struct rank *rank, const struct device_time *time)
{
    struct idle_counter counter = {0};
    rank->summary.sees_host = sees_host(rank);
    count_calls(rank);

    vec_each (step, &rank->steps) {
        int64_t busy = cover_within(&time->busy, step_time(step));
        step->computing = cover_within(&time->computing, step_time(step));
        step->exposed = busy - step->computing;
        step->idle = step->wall - busy;
        step->mhz = clock_while_computing(rank, &time->computing, step_time(step));

        counter.step = step;
        add_idle_time(&counter, rank, time);
    }

    sort_sites(counter.sites.v, counter.sites.n);
    for (size_t i = 0; i < LEAST(counter.sites.n, (size_t)MOST_IDLE_SITES); i++)
        vec_push(&rank->summary.idle_sites, counter.sites.v[i]);
    map_free(&counter.sites);
}
