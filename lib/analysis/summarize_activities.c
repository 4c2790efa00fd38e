/* The part of a summary that says in which order a rank does things: the user's Python frames, the calls that
 * wait for the device, and the device work, as the host comes to them. */
#include "analysis/summarize.h"
#include "base/sort.h"

struct occurrence {
    int64_t at, dur;
    uint32_t name;
};

typedef VEC(struct occurrence) occurrence_list;

SORT_DEFINE(sort_occurrences, struct occurrence, a->at < b->at)
SORT_DEFINE(sort_successions, struct succession, a->from < b->from)

static occurrence_list occurrences_of(const struct rank *rank)
{
    occurrence_list list = {0};
    vec_each (span, &rank->host) {
        bool users_frame = span->kind == KIND_PYTHON && span->author == AUTHOR_USER;
        bool blocking_call = span->kind == KIND_RUNTIME && span->role == ROLE_SYNC;
        if (span->name && (users_frame || blocking_call))
            vec_push(&list, (struct occurrence){span->ts, span->dur, span->name});
    }

    vec_each (work, &rank->work)
        if (work->name)
            vec_push(&list, (struct occurrence){work->issue != NONE ? work->issue : work->ts, work->dur,
                                                summary_name(rank, lasting_name(work))});

    sort_occurrences(list.v, list.n);
    return list;
}

void summarize_activities(struct rank *rank)
{
    occurrence_list occurrences = occurrences_of(rank);
    MAP(struct activity) activities = {0};
    MAP(struct succession) successions = {0};
    uint32_t last = NO_ID;

    vec_each (occurrence, &occurrences) {
        struct activity *activity = map_at(&activities, KEY(occurrence->name));
        activity->name = occurrence->name;
        activity->count++;
        activity->total += occurrence->dur;

        uint32_t place = (uint32_t)(activity - activities.v);
        if (last != NO_ID) {
            struct succession *succession = map_at(&successions, KEY(last, place));
            *succession = (struct succession){last, place, succession->count + 1};
        }
        last = place;
    }

    sort_successions(successions.v, successions.n);
    vec_each (activity, &activities)
        vec_push(&rank->summary.activities, *activity);
    vec_each (succession, &successions)
        vec_push(&rank->summary.successions, *succession);

    map_free(&activities);
    map_free(&successions);
    vec_free(&occurrences);
}
