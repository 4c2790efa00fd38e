/* The one place where a rank's step is split: into computing, exposed communication, and idle time by cause.
 */
#include <math.h>

#include "analysis/summarize.h"
#include "base/sort.h"

/* The lines with the most idle time. The verdict takes its lines from the graph, so a few do for users. */
enum { MAX_IDLE_SITES = 24 };

SORT_DEFINE(sort_sites, struct idle_site, a->time > b->time)

static void add_site(struct step_split *split, const struct idle_piece *piece)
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

    struct idle_site *sum = map_at(&split->sites, KEY(site.cause, site.frame, site.op));
    site.time = sum->time + piece->length;
    *sum = site;
}

static void count_piece(struct step_split *split, const struct idle_piece *piece)
{
    struct rank_step *step = split->gap.step;
    step->idle_by[piece->cause] += piece->length;

    split->after_sync |= piece->cause == IDLE_SYNC || piece->cause == IDLE_COPY;
    if (split->after_sync && piece->cause == IDLE_PYTHON)
        step->after_sync += piece->length;
    if (piece->cause != IDLE_UNEXPLAINED)
        add_site(split, piece);
}

/* Dispatch would have run beside the device's work, had the host not been held. So as much of it as the hold
 * lasted is charged to the call that held it. A wait that the program asks for would have lost that lead
 * anyway.
 */
static void add_piece(void *context, const struct idle_piece *piece)
{
    struct step_split *split = context;
    struct idle_piece rest = *piece;
    if (piece->host && piece->host->role == ROLE_SYNC)
        split->lost_lead = 0;

    if (piece->cause == IDLE_PYTHON && split->lost_lead) {
        enum idle_cause cause = split->holder.role == ROLE_TRANSFER ? IDLE_COPY : IDLE_SYNC;
        int64_t length = MIN(piece->length, split->lost_lead);
        count_piece(split, &(struct idle_piece){cause, piece->activity, length, &split->holder});
        split->lost_lead -= length;
        rest.length -= length;
    }
    if (rest.length)
        count_piece(split, &rest);
}

static void begin_gap(struct step_split *split, const struct rank *rank, int64_t start)
{
    const struct slice *host = slice_at(&rank->slices, start);
    split->after_sync = host && (host->state.role == ROLE_SYNC || host->state.role == ROLE_TRANSFER);
    split->lost_lead = 0;

    if (host && held_until_dry(rank, host, start)) {
        split->holder = host->state;
        split->lost_lead = start - host->time.start;
    }
}

static void add_idle_time(struct step_split *split, const struct rank *rank, const struct device_time *time,
                          const struct idle_stretch *stretch)
{
    if (idle_goes_on(&split->gap, stretch)) {
        split->gap.time.end = stretch->time.end;
    } else {
        begin_gap(split, rank, stretch->time.start);
        split->gap = *stretch;
    }

    struct rank_step *step = stretch->step;
    step->idle += stretch->time.end - stretch->time.start;
    step->longest_gap = MAX(step->longest_gap, split->gap.time.end - split->gap.time.start);
    explain_idle_time(rank, time, stretch->time, add_piece, split);
}

/* A call that copies is counted by its copy, in sum_kernels. */
static void count_blocking_calls(const struct rank *rank)
{
    vec_each (span, &rank->host) {
        bool blocks = span->kind == KIND_RUNTIME && span->role == ROLE_SYNC && !span->direction;
        struct rank_step *step = blocks ? step_holding(rank, span->ts) : NULL;
        if (step)
            step->blocking_calls++;
    }
}

/* The core clock times the computing time. The first sample also stands for the time before it. */
static double clock_sum(const struct rank *rank, const cover *computing, struct interval time)
{
    const struct clock_sample *samples = rank->clock.v;
    size_t count = rank->clock.n, next;
    double sum = 0;

    FIRST_WHERE(next, count, samples[next].ts > time.start);
    for (int64_t from = time.start; from < time.end; next++) {
        int64_t until = next < count ? MIN(samples[next].ts, time.end) : time.end;
        sum += (double)cover_within(computing, (struct interval){from, until}) *
               samples[next ? next - 1 : 0].mhz;
        from = until;
    }
    return sum;
}

void step_split_add(struct step_split *split, struct rank *rank, const struct device_time *time)
{
    for (size_t i = step_search(rank, rank->window.start);
         i < rank->steps.n && rank->steps.v[i].ts < rank->window.end; i++) {
        struct rank_step *step = &rank->steps.v[i];
        struct interval part = window_clip(rank, step_time(step));
        step->computing += cover_within(&time->computing, part);

        while (split->clock_sums.n <= i)
            vec_push(&split->clock_sums, 0);
        if (rank->clock.n)
            split->clock_sums.v[i] += clock_sum(rank, &time->computing, part);
    }

    idle_list idle = idle_stretches(rank, &time->busy, NULL);
    vec_each (stretch, &idle)
        if (stretch->step)
            add_idle_time(split, rank, time, stretch);
    vec_free(&idle);

    count_blocking_calls(rank);
}

void step_split_finish(struct step_split *split, struct rank *rank)
{
    for (size_t i = 0; i < split->clock_sums.n; i++) {
        struct rank_step *step = &rank->steps.v[i];
        step->exposed = step->wall - step->computing - step->idle;
        if (rank->clock.n && step->computing)
            step->mhz = round_to_places(split->clock_sums.v[i] / (double)step->computing, 1);
    }

    rank->summary.sees_host = rank->has.host;
    sort_sites(split->sites.v, split->sites.n);
    for (size_t i = 0; i < MIN(split->sites.n, (size_t)MAX_IDLE_SITES); i++)
        vec_push(&rank->summary.idle_sites, split->sites.v[i]);

    map_free(&split->sites);
    vec_free(&split->clock_sums);
}
