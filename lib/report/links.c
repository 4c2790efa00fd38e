#include "report/links.h"

static bool has_step(const struct rank *rank, int64_t number)
{
    vec_each (step, &rank->steps)
        if (step->number == number)
            return true;
    return false;
}

struct jump link_to_step(const struct scene *scene, int64_t rank, int64_t step)
{
    vec_each (held, &scene->ranks)
        if ((rank == NONE || held->rank->rank == rank) && (step == NONE || has_step(held->rank, step)))
            return (struct jump){.rank = rank, .step = step, .ts = NONE, .dur = NONE};
    return NO_JUMP;
}

struct jump link_to_time(const struct scene *scene, int64_t rank, int64_t ts, int64_t dur)
{
    return scene_rank(scene, rank) ? (struct jump){.rank = rank, .step = NONE, .ts = ts, .dur = dur}
                                   : NO_JUMP;
}

struct jump link_to_span(const struct scene *scene, struct wanted_span wanted)
{
    return link_to_step(scene, wanted.rank, wanted.step);
}

struct jump link_to_record(const struct scene *scene, struct record *r)
{
    if (record_int(r, F_ts) != NONE && record_int(r, F_dur) != NONE)
        return link_to_time(scene, record_rank(r), record_int(r, F_ts), record_int(r, F_dur));
    return link_to_step(scene, record_int(r, F_rank), record_int(r, F_step));
}
