#include "marks/reorder.h"

#include <inttypes.h>

#include "base/message.h"

static const struct group_range no_group = {UINT16_MAX, false};

int fail_unsorted(const char *symptom, const struct mark *mark)
{
    return fail("the marks of rank %" PRId64 ", model %" PRIu64
                " %s; pipe them through `trace-sort -u | trace-reorder`",
                mark->rank, mark->model, symptom);
}

int stretch_enter(struct stretches *s, const struct mark *mark)
{
    bool same = s->seen.n && mark->rank == s->last.rank && mark->model == s->last.model;
    s->last = *mark;
    if (same)
        return 0;
    bool *seen = map_at(&s->seen, KEY(mark->rank, (int64_t)mark->model));
    if (*seen)
        return fail_unsorted("come back after those of another", mark);
    return *seen = true;
}

static struct group_range join(struct group_range a, struct group_range b)
{
    return (struct group_range){LEAST(a.lowest, b.lowest), a.unfinished || b.unfinished};
}

static void set_leaf(struct reorder *q, size_t place, struct group_range leaf)
{
    size_t node = q->cap + place;
    for (q->tree[node] = leaf; node /= 2;)
        q->tree[node] = join(q->tree[2 * node], q->tree[2 * node + 1]);
}

static void set_last_tag(struct reorder *q, size_t place, uint64_t tag)
{
    set_leaf(q, place, (struct group_range){(uint16_t)tag, tag != TAG_ITERATION_END});
}

/* Moves the queue to the front of arrays twice its length. */
static void make_room(struct reorder *q)
{
    size_t count = q->back - q->front, cap = 8;
    while (cap < 2 * count)
        cap *= 2;
    struct mark_group *groups = xcalloc(cap, sizeof *groups);
    struct group_range *tree = xcalloc(2 * cap, sizeof *tree);
    for (size_t i = 0; i < cap; i++) {
        groups[i] = i < count ? q->groups[q->front + i] : (struct mark_group){0};
        tree[cap + i] = i < count ? q->tree[q->cap + q->front + i] : no_group;
    }
    for (size_t node = cap - 1; node; node--)
        tree[node] = join(tree[2 * node], tree[2 * node + 1]);
    free(q->groups);
    free(q->tree);
    *q = (struct reorder){q->out, q->stretches, groups, tree, 0, count, cap, q->dropped};
}

static size_t new_group(struct reorder *q, uint64_t tag)
{
    if (q->back == q->cap)
        make_room(q);
    q->groups[q->back].begins_run = tag == TAG_RUN_START;
    buf_reserve(&q->groups[q->back].bytes,
                896); /* most iterations fit, and it is a size that malloc keeps at hand */
    set_last_tag(q, q->back, tag);
    return q->back++;
}

/* The oldest group that takes a mark with this tag, or SIZE_MAX. */
static size_t oldest_for(const struct reorder *q, uint64_t tag)
{
#define FITS(node) (tag >= TAG_FIRST_COLLECTIVE ? q->tree[node].unfinished : q->tree[node].lowest < tag)
    size_t node = 1;
    if (q->front == q->back || !FITS(node))
        return SIZE_MAX;
    while (node < q->cap)
        node = FITS(2 * node) ? 2 * node : 2 * node + 1;
    return node - q->cap;
}

/* Writes the groups from the front, up to the one that would begin a run beyond the first `runs`. */
static void release(struct reorder *q, size_t runs)
{
    for (; q->front < q->back; q->front++) {
        struct mark_group *group = &q->groups[q->front];
        if (group->begins_run && !runs--)
            return;
        buf_add(q->out, (struct str){group->bytes.p, group->bytes.n});
        buf_free(&group->bytes);
        set_leaf(q, q->front, no_group);
    }
    q->front = q->back = 0;
}

/* Where a mark with this tag goes; NULL when there is no group for it. */
static struct buf *destination(struct reorder *q, uint64_t tag)
{
    if (tag == TAG_RUN_END)
        release(q, 1);
    if (tag == TAG_RUN_END || tag >= TAG_STEP_START)
        return q->out;
    if (tag >= TAG_FIRST_FETCH)
        return q->front < q->back ? &q->groups[q->back - 1].bytes : NULL;
    size_t place = tag == TAG_RUN_START || tag == TAG_USER ? SIZE_MAX : oldest_for(q, tag);
    if (tag >= TAG_FIRST_COLLECTIVE)
        return place == SIZE_MAX ? NULL : &q->groups[place].bytes;
    if (place == SIZE_MAX)
        place = new_group(q, tag);
    else
        set_last_tag(q, place, tag);
    return &q->groups[place].bytes;
}

int reorder_add(struct reorder *q, const struct mark *mark, struct str bytes, struct str ending)
{
    uint64_t last_time = q->stretches.last.time;
    int entered = stretch_enter(&q->stretches, mark);
    if (entered < 0 || (!entered && mark->time < last_time))
        return entered ? -1 : fail_unsorted("run backward in time", mark);
    if (entered)
        release(q, SIZE_MAX);
    struct buf *to = destination(q, mark->tag);
    q->dropped += !to;
    if (to) {
        buf_reserve(to, bytes.n + ending.n);
        buf_add(to, bytes);
        buf_add(to, ending);
    }
    return 0;
}

void reorder_finish(struct reorder *q)
{
    release(q, SIZE_MAX);
    warning(q->dropped, "dropped a fetch or collective mark that belongs to no iteration");
    free(q->groups);
    free(q->tree);
    map_free(&q->stretches.seen);
    *q = (struct reorder){q->out};
}
