#include "model/host_input.h"

#include "base/sort.h"

/* A serving engine's scheduler takes a few milliseconds before its first copy, and that is dispatch. */
#define MIN_PREPARATION INT64_C(5000000)

struct issue {
    int64_t at;
    bool uploads;
};

SORT_DEFINE(sort_issues, struct issue, a->at < b->at)

static bool is_upload(const struct span *work)
{
    return work->kind == KIND_COPY && work->direction == DIRECTION_TO_DEVICE && work->issue != NONE;
}

/* Where the steps are marked, only a step's first work counts, and only from the mark on. What comes before
 * the mark, such as logging, ends the step before. Returns NONE for any other work. */
static int64_t start_within_step(const int_vec *step_starts, struct interval stretch)
{
    if (!step_starts->n)
        return stretch.start;

    size_t count;
    FIRST_WHERE(count, step_starts->n, step_starts->v[count] > stretch.end);
    return count && step_starts->v[count - 1] > stretch.start ? step_starts->v[count - 1] : NONE;
}

/* The end of the last wait in the stretch, for the device, a peer or the data loader; else its start. */
static int64_t start_after_waits(const slice_list *slices, struct interval stretch)
{
    for (size_t i = slice_search(slices, stretch.start);
         i < slices->n && slices->v[i].time.start < stretch.end; i++)
        if (is_waiting(&slices->v[i].state))
            stretch.start = slices->v[i].time.end;
    return stretch.start;
}

/* `stretch` lies between an upload and the work that was issued before it. */
static void add_if_long(slice_list *found, const struct host_slicer *slicer, const struct rank *rank,
                        struct interval stretch)
{
    stretch.start = start_within_step(&slicer->step_starts, stretch);
    if (stretch.start == NONE || stretch.end - stretch.start < MIN_PREPARATION)
        return;

    stretch.start = start_after_waits(&rank->slices, stretch);
    struct interval part = window_clip(rank, stretch);
    if (stretch.end - stretch.start >= MIN_PREPARATION && part.start < part.end)
        vec_push(found, (struct slice){part, {.role = ROLE_DATA, .is_role_only = true}});
}

slice_list find_input_preparation(struct host_slicer *slicer, const struct rank *rank)
{
    /* These include the first work of the next window. */
    VEC(struct issue) issues = {0};
    vec_each (work, &rank->work)
        if (issue_time(work) >= rank->window.start)
            vec_push(&issues, (struct issue){issue_time(work), is_upload(work)});
    sort_issues(issues.v, issues.n);

    slice_list found = {0};
    vec_each (issue, &issues) {
        if (issue->uploads)
            add_if_long(&found, slicer, rank, (struct interval){slicer->last_issue, issue->at});
        if (issue->at < rank->window.end)
            slicer->last_issue = issue->at;
    }

    vec_free(&issues);
    return found;
}
