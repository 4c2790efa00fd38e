#include "analysis/starts.h"

static void keep_earlier(struct start *known, bool is_new, struct start seen)
{
    bool is_earlier = seen.is_marked == known->is_marked && seen.ts < known->ts;
    if (is_new || is_earlier || (seen.is_marked && !known->is_marked))
        *known = seen;
}

void starts_add(struct starts *starts, struct record *r)
{
    int64_t rank = record_rank(r), step = record_int(r, F_step), ts, dur;
    record_times(r, &ts, &dur);
    if (r->faulty)
        return;

    size_t count = starts->of_profiles.n;
    struct start *known = map_at(&starts->of_profiles, KEY(rank));
    keep_earlier(known, starts->of_profiles.n > count, (struct start){.ts = ts});
    if (step == NONE)
        return;

    bool is_marked = record_is(r, "span") && str_is(record_get(r, F_kind)->text, kind_names[KIND_STEP]);
    count = starts->of_steps.n;
    known = map_at(&starts->of_steps, KEY(rank, step));
    keep_earlier(known, starts->of_steps.n > count, (struct start){ts, is_marked});
}

int64_t start_for(const struct starts *starts, enum time_base base, struct record *r)
{
    if (base == SINCE_EPOCH)
        return 0;

    const struct start *start;
    if (base == SINCE_PROFILE)
        start = map_find(&starts->of_profiles, KEY(record_rank(r)));
    else
        start = map_find(&starts->of_steps, KEY(record_rank(r), record_int(r, F_step)));
    return start ? start->ts : NONE;
}

void starts_free(struct starts *starts)
{
    map_free(&starts->of_profiles);
    map_free(&starts->of_steps);
}
