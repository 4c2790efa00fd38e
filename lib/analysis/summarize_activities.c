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

    /* The time of the work comes from its sums. */
    vec_each (work, &rank->work)
        if (work->name && window_holds(rank, issue_time(work)))
            vec_push(&list, (struct occurrence){work->issue != NONE ? work->issue : work->ts, 0,
                                                summary_name(rank, lasting_name(work))});

    sort_occurrences(list.v, list.n);
    return list;
}

void activities_add(struct activity_graph *graph, const struct rank *rank)
{
    occurrence_list occurrences = occurrences_of(rank);

    vec_each (occurrence, &occurrences) {
        bool is_first = !graph->activities.n;
        struct activity *activity = map_at(&graph->activities, KEY(occurrence->name));
        activity->name = occurrence->name;
        activity->count++;
        activity->total += occurrence->dur;

        uint32_t index = (uint32_t)(activity - graph->activities.v);
        if (!is_first) {
            struct succession *succession = map_at(&graph->successions, KEY(graph->last, index));
            *succession = (struct succession){graph->last, index, succession->count + 1};
        }
        graph->last = index;
    }
    vec_free(&occurrences);
}

void activities_finish(struct activity_graph *graph, struct rank *rank, const struct kernel_table *kernels)
{
    vec_each (row, &kernels->rows) {
        struct activity *activity = map_find(&graph->activities, KEY(summary_name(rank, row->name)));
        if (activity)
            activity->total += row->all.total;
    }

    sort_successions(graph->successions.v, graph->successions.n);
    vec_each (activity, &graph->activities)
        vec_push(&rank->summary.activities, *activity);
    vec_each (succession, &graph->successions)
        vec_push(&rank->summary.successions, *succession);

    map_free(&graph->activities);
    map_free(&graph->successions);
}
