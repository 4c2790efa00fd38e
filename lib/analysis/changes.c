#include "analysis/changes.h"

#include <math.h>

#include "base/sort.h"
#include "ranking/ranking.h"

static struct stat_group *same_group(const struct stats *run, const struct stat_group *group)
{
    uint32_t values = intern_find(&run->texts, group->values);
    return map_find(&run->groups, KEY(group->rank, values));
}

static struct variant calls_of(struct stat_group *group)
{
    if (!group)
        return (struct variant){.median = NAN};
    return variant_of(STR(""), group->durations.v, group->durations.n, &USUAL_RANKING);
}

/* Either group may be NULL. */
static struct change change_of(struct stat_group *before, struct stat_group *now)
{
    struct variant old_calls = calls_of(before), new_calls = calls_of(now);
    struct change change = {.group = now ? now : before,
                            .before = {(int64_t)old_calls.n, old_calls.median},
                            .now = {(int64_t)new_calls.n, new_calls.median},
                            .effect = (new_calls.median - old_calls.median) * (double)new_calls.n};

    if (!now) {
        change.kind = CHANGE_GONE;
        change.effect = -old_calls.median * (double)old_calls.n;
    } else if (!before) {
        change.kind = CHANGE_NEW;
        change.effect = new_calls.median * (double)new_calls.n;
    } else if (old_calls.n < ENOUGH_VALUES || new_calls.n < ENOUGH_VALUES) {
        change.kind = CHANGE_TOO_FEW;
    } else if (variant_better(&old_calls, &new_calls, &USUAL_RANKING)) {
        change.kind = CHANGE_SLOWER;
    } else if (variant_better(&new_calls, &old_calls, &USUAL_RANKING)) {
        change.kind = CHANGE_FASTER;
    }
    return change;
}

static bool is_real(const struct change *change)
{
    return change->kind != CHANGE_SAME && change->kind != CHANGE_TOO_FEW;
}

static bool matters_more(const struct change *a, const struct change *b)
{
    if (is_real(a) != is_real(b))
        return is_real(a);
    return fabs(a->effect) > fabs(b->effect);
}

SORT_DEFINE(sort_changes, struct change, matters_more(a, b))

change_list changes_between(struct stats *before, struct stats *now)
{
    change_list changes = {0};

    vec_each (group, &before->groups)
        vec_push(&changes, change_of(group, same_group(now, group)));
    vec_each (group, &now->groups)
        if (!same_group(before, group))
            vec_push(&changes, change_of(NULL, group));

    sort_changes(changes.v, changes.n);
    return changes;
}
