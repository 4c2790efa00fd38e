#include "marks/reorder.h"

#include <inttypes.h>

#include "base/message.h"

enum {
    ROOT = 1,
    FIRST_CAP = 8,
    /* Most iterations fit, and it is a size that malloc serves from its cache. */
    USUAL_GROUP_BYTES = 896,
};

/* An entry with no group takes no mark. */
static const struct group_range no_group = {.lowest_tag = UINT16_MAX, .unfinished = false};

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
    *seen = true;
    return 1;
}

static struct group_range join_children(const struct group_range *tree, size_t node)
{
    struct group_range left = tree[2 * node];
    struct group_range right = tree[2 * node + 1];

    return (struct group_range){.lowest_tag = MIN(left.lowest_tag, right.lowest_tag),
                                .unfinished = left.unfinished || right.unfinished};
}

static void set_leaf(struct reorder *q, size_t index, struct group_range leaf)
{
    q->tree[q->cap + index] = leaf;
    for (size_t node = (q->cap + index) / 2; node >= ROOT; node /= 2)
        q->tree[node] = join_children(q->tree, node);
}

static void set_last_tag(struct reorder *q, const struct mark_group *group, uint64_t tag)
{
    struct group_range leaf = {.lowest_tag = (uint16_t)tag, .unfinished = tag != TAG_ITERATION_END};
    set_leaf(q, (size_t)(group - q->groups), leaf);
}

/* Moves the queue to the front of arrays twice its length. */
static void make_room(struct reorder *q)
{
    size_t count = q->back - q->front;
    size_t cap = FIRST_CAP;
    while (cap < 2 * count)
        cap *= 2;

    struct mark_group *groups = xcalloc(cap, sizeof *groups);
    struct group_range *tree = xcalloc(2 * cap, sizeof *tree);
    for (size_t i = 0; i < count; i++) {
        groups[i] = q->groups[q->front + i];
        tree[cap + i] = q->tree[q->cap + q->front + i];
    }
    for (size_t i = count; i < cap; i++)
        tree[cap + i] = no_group;
    for (size_t node = cap - 1; node >= ROOT; node--)
        tree[node] = join_children(tree, node);

    xfree(q->groups);
    xfree(q->tree);
    q->groups = groups;
    q->tree = tree;
    q->front = 0;
    q->back = count;
    q->cap = cap;
}

static struct mark_group *new_group(struct reorder *q, uint64_t tag)
{
    if (q->back == q->cap)
        make_room(q);

    struct mark_group *group = &q->groups[q->back++];
    group->begins_run = tag == TAG_RUN_START;
    buf_reserve(&group->bytes, USUAL_GROUP_BYTES);
    set_last_tag(q, group, tag);
    return group;
}

static bool range_takes(struct group_range range, uint64_t tag)
{
    if (is_collective_tag(tag))
        return range.unfinished;
    return range.lowest_tag < tag;
}

/* The oldest group that takes a mark with this tag, or NULL. */
static struct mark_group *oldest_for(const struct reorder *q, uint64_t tag)
{
    if (q->front == q->back || !range_takes(q->tree[ROOT], tag))
        return NULL;

    size_t node = ROOT;
    while (node < q->cap) {
        node *= 2;
        if (!range_takes(q->tree[node], tag))
            node++;
    }
    return &q->groups[node - q->cap];
}

/* Writes the groups from the front, up to the one that would begin a run beyond the first `max_runs`. */
static void release(struct reorder *q, size_t max_runs)
{
    size_t runs = 0;

    for (; q->front < q->back; q->front++) {
        struct mark_group *group = &q->groups[q->front];
        if (group->begins_run && ++runs > max_runs)
            return;

        buf_add(q->out, (struct str){group->bytes.p, group->bytes.n});
        buf_free(&group->bytes);
        set_leaf(q, q->front, no_group);
    }
    q->front = q->back = 0;
}

/* The group for a mark that is held, or NULL when there is none for it. */
static struct mark_group *group_for(struct reorder *q, uint64_t tag)
{
    if (tag == TAG_RUN_START || tag == TAG_USER)
        return new_group(q, tag);
    if (is_fetch_tag(tag))
        return q->front < q->back ? &q->groups[q->back - 1] : NULL;

    struct mark_group *group = oldest_for(q, tag);
    if (is_collective_tag(tag))
        return group;
    if (!group)
        return new_group(q, tag);

    set_last_tag(q, group, tag);
    return group;
}

int reorder_add(struct reorder *q, const struct mark *mark, struct str bytes, struct str ending)
{
    uint64_t last_time = q->stretches.last.time;
    int entered = stretch_enter(&q->stretches, mark);
    if (entered < 0)
        return -1;
    if (entered)
        release(q, SIZE_MAX);
    else if (mark->time < last_time)
        return fail_unsorted("run backward in time", mark);

    struct buf *to = q->out;
    if (mark->tag == TAG_RUN_END) {
        release(q, 1);
    } else if (mark->tag < TAG_STEP_START) {
        struct mark_group *group = group_for(q, mark->tag);
        if (!group) {
            q->dropped++;
            return 0;
        }
        to = &group->bytes;
    }

    buf_reserve(to, bytes.n + ending.n);
    buf_add(to, bytes);
    buf_add(to, ending);
    return 0;
}

void reorder_finish(struct reorder *q)
{
    release(q, SIZE_MAX);
    warning(q->dropped, "dropped a fetch or collective mark that belongs to no iteration");

    xfree(q->groups);
    xfree(q->tree);
    map_free(&q->stretches.seen);
    *q = (struct reorder){.out = q->out};
}
