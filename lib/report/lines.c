#include "report/lines.h"

#include "base/sort.h"

enum {
    MAX_WITH_PRIORITY = 64,
    MIN_WITHOUT_PRIORITY = 4, /* to compare the named ranks with */
};

const char *const axis_nouns[] = {"rank", "step", "stage", "replica"};

/* Ties go by the key, so that the order of the records does not matter. */
static bool is_hotter(const struct line *a, const struct line *b)
{
    return a->heat != b->heat ? a->heat > b->heat : a->key < b->key;
}

SORT_DEFINE(sort_by_priority, struct line,
            a->priority != b->priority ? a->priority > b->priority : is_hotter(a, b))
SORT_DEFINE(sort_by_heat, struct line, is_hotter(a, b))
SORT_DEFINE(sort_by_key, struct line, a->key < b->key)

enum priority priority_of_rank(const struct facts *facts, int64_t rank)
{
    if (facts->has_verdict && (rank == facts->focus || rank == facts->peer))
        return PRIORITY_FIRST;
    return is_named(facts, rank) ? PRIORITY_NAMED : PRIORITY_NONE;
}

size_t keep_hottest(line_list *lines, size_t max)
{
    size_t first = 0;
    sort_by_priority(lines->v, lines->n);
    while (first < MIN(lines->n, (size_t)MAX_WITH_PRIORITY) && lines->v[first].priority)
        first++;
    if (first < lines->n)
        sort_by_heat(lines->v + first, lines->n - first);

    /* One line takes no more room than the line for the others would. */
    size_t count = MAX(max, first + MIN_WITHOUT_PRIORITY);
    if (lines->n <= count + 1)
        count = lines->n;
    sort_by_key(lines->v, count);
    return count;
}

void sort_hottest_first(line_list *lines)
{
    sort_by_heat(lines->v, lines->n);
}

void put_others_label(struct buf *out, const line_list *lines, size_t shown)
{
    int64_t named = 0;
    for (size_t i = shown; i < lines->n; i++)
        named += lines->v[i].priority != PRIORITY_NONE;

    markup(out, "%d others", (int64_t)(lines->n - shown));
    if (named)
        markup(out, " (%d named)", named);
    buf_text(out, ", mean");
}

static void put_key_label(struct report *report, enum grid_axis axis, int64_t key, bool with_noun)
{
    struct buf *out = &report->body;
    bool named = axis == AXIS_RANK && is_named(&report->facts, key);

    if (named)
        buf_text(out, "<span class=\"named\">▶ ");
    if (key == NONE)
        buf_text(out, axis == AXIS_STEP ? "no step" : "unknown");
    else if (with_noun)
        markup(out, "%s %d", axis_nouns[axis], key);
    else
        markup(out, "%d", key);
    if (named)
        buf_text(out, "</span>");
}

void put_line_label(struct report *report, enum grid_axis axis, int64_t key)
{
    put_key_label(report, axis, key, true);
}

void put_line_key(struct report *report, enum grid_axis axis, int64_t key)
{
    put_key_label(report, axis, key, false);
}
