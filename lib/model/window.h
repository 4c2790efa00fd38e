/* A rank's spans, one window of time after the other.
 *
 * A job that `streams` moves its spans into spools once it has more than a window holds. A pass then refills
 * the rank's lists for each window:
 *
 *     for (struct window_pass pass = {job, rank, NEED_ALL}; window_next(&pass);)
 *
 * A small rank, and any rank of a job that does not stream, is one window. The cuts depend on the spans
 * alone, and never on the memory budget. A pass that needs nothing but the work has far more of them, and
 * may use only started_each.
 *
 * Device work comes with the window in which the host issued it, so it has its launch beside it, and waits
 * for nothing in a later window. It is carried on until the window in which it starts. */
#ifndef MODEL_WINDOW_H
#define MODEL_WINDOW_H

#include "model/spools.h"

/* For a pass's `needs`. The host comes with its slices and the recorded waits. */
enum {
    NEED_HOST = 1 << LIST_HOST | 1 << LIST_WAITS,
    NEED_TASKS = 1 << LIST_TASKS,
    NEED_ALL = NEED_HOST | NEED_TASKS
};

/* Set the first three in one that is otherwise zero. */
struct window_pass {
    struct job *job;
    struct rank *rank;
    unsigned needs; /* beside the work; what it does not name may stay empty */

    bool has_begun;
    struct spool_reader *readers[LIST_COUNT];
    struct host_slicer slicer;
    VEC(struct task) held_tasks; /* of operators that go on in the next window */

    struct rank *ahead; /* a copy of the rank that has lists of its own; or NULL */
    bool is_ahead;      /* those hold the next window */
};

/* Frees the pass when it returns false. One pass at a time can go over a rank. */
bool window_next(struct window_pass *pass);
/* Does most of the work of the next window_next, and changes nothing in the rank. So it can run beside those
 * who use the current window, if they add no names to the job. It does nothing with one thread, or with too
 * little memory for a second window. */
void window_work_ahead(struct window_pass *pass);
/* While a rank is loaded: one that holds its first window, with all lists. */
const struct rank *first_window(const struct rank *rank);

/* Makes a rank of a finished job ready for passes, and finds its steps. job_finish does that unless the job
 * streams; then load the ranks in order, and unload each before the next. */
void rank_load(struct job *job, struct rank *rank);
/* Frees the rank's spans. Returns -1 if a temporary file failed, so that the passes missed some. */
MUST_CHECK int rank_unload(const struct job *job, struct rank *rank);
/* The same, and asks nothing. */
void rank_free_spans(struct rank *rank);

static inline bool window_holds(const struct rank *rank, int64_t time)
{
    return time >= rank->window.start && time < rank->window.end;
}

/* The part of `time` that lies in the window. It may be empty, with its end before its start. */
static inline struct interval window_clip(const struct rank *rank, struct interval time)
{
    return (struct interval){MAX(time.start, rank->window.start), MIN(time.end, rank->window.end)};
}

/* Visits the work that starts in the window. Over a pass, that is all work once, in time order. */
#define started_each(it, rank) \
    for (const struct span *it = (rank)->work.v; \
         it && it < (rank)->work.v + (rank)->work.n && it->ts < (rank)->window.end; it++)

#endif
