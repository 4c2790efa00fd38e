/* Comparing and dropping the files that were found. */
#include "discover/planner.h"

/* A cycle's last kernels may run into the next cycle. Processes that work side by side overlap by far more
 * than a quarter of the shorter profile. */
enum { OVERLAP_DIVISOR = 4 };

void entry_survey(struct entry *entry)
{
    if (!entry->is_surveyed)
        profile_survey(&entry->p, SURVEY_WHOLE, &entry->survey);
    entry->is_surveyed = true;
}

bool entries_overlap(const struct entry *a, const struct entry *b)
{
    const struct survey *one = &a->survey, *other = &b->survey;

    if (one->is_empty || other->is_empty)
        return false;
    if (one->start == NONE || other->start == NONE)
        return true;

    /* Tools that rewrite a trace drop its base and keep its times. */
    int64_t shift = one->base != NONE && other->base != NONE ? other->base - one->base : 0;
    int64_t shared = MIN(one->end, other->end + shift) - MAX(one->start, other->start + shift);
    int64_t shorter = MIN(one->end - one->start, other->end - other->start);

    if (shorter == 0)
        return shared >= 0;
    return shared > shorter / OVERLAP_DIVISOR;
}

void entry_drop(struct planner *plan, struct entry *entry, enum left_out_cause cause, char *problem)
{
    entry->is_dropped = true;
    if (!problem)
        return;

    struct left_out item = {.path = xstrdup(entry->p.path),
                            .format = entry->p.format->name,
                            .rank = NONE,
                            .cause = cause,
                            .problem = problem};
    vec_push(&plan->left_out, item);
}
