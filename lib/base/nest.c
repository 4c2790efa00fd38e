#include "base/nest.h"

#include "base/sort.h"

static bool opens_before(const struct nested *a, const struct nested *b)
{
    if (a->start != b->start)
        return a->start < b->start;
    return a->end > b->end;
}

SORT_DEFINE(sort_nested, struct nested, opens_before(a, b))

void nest_sort(nest *set)
{
    sort_nested(set->v, set->n);
}

void nest_build(nest *set)
{
    nest_sort(set);

    for (size_t i = 1; i < set->n; i++) {
        uint32_t outer = (uint32_t)i;
        while (outer && set->v[outer - 1].end <= set->v[i].start)
            outer = set->v[outer - 1].outer;
        set->v[i].outer = outer;
    }
}

size_t nest_count_until(const nest *set, int64_t time)
{
    size_t index;
    FIRST_WHERE_NEAR(index, set, set->v[index].start > time);
    return index;
}

/* The first that is still open at `time`, from this one outward. `index` counts from 1, as `outer` does. */
static const struct nested *outward(const nest *set, size_t index, int64_t time)
{
    while (index && set->v[index - 1].end <= time)
        index = set->v[index - 1].outer;
    return index ? &set->v[index - 1] : NULL;
}

const struct nested *nest_holder(const nest *set, int64_t time)
{
    return outward(set, nest_count_until(set, time), time);
}

const struct nested *nest_outer(const nest *set, const struct nested *inner, int64_t time)
{
    return outward(set, inner->outer, time);
}

/* The open ones are the latest and its chain of outer ones, so no stack is needed. */
void nest_own_times(const nest *set, nest_visit *visit, void *context)
{
    for (size_t i = 0; i < set->n; i++) {
        int64_t now = set->v[i].start;
        int64_t until = i + 1 < set->n ? set->v[i + 1].start : INT64_MAX;

        for (const struct nested *open = outward(set, i + 1, now); open && now < until;
             open = nest_outer(set, open, now)) {
            int64_t end = MIN(open->end, until);
            visit(context, open, now, end);
            now = end;
        }
    }
}
