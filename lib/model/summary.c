#include "model/summary.h"

const char *const idle_cause_names[IDLE_CAUSE_COUNT] = {
    "data", "gc", "compile", "copy", "sync", "python", "allocator", "start_up", "unexplained"};

const char *const idle_cause_fields[IDLE_CAUSE_COUNT] = {
    "idle_data",   "idle_gc",        "idle_compile",  "idle_copy",       "idle_sync",
    "idle_python", "idle_allocator", "idle_start_up", "idle_unexplained"};

enum idle_cause idle_cause_of(enum role role, enum direction direction)
{
    switch (role) {
    case ROLE_DATA:
        return IDLE_DATA;
    case ROLE_GC:
        return IDLE_GC;
    case ROLE_COMPILE:
        return IDLE_COMPILE;
    case ROLE_TRANSFER:
        return IDLE_COPY;
    case ROLE_SYNC:
        return direction == DIRECTION_NONE ? IDLE_SYNC : IDLE_COPY;
    case ROLE_ALLOCATION:
        return IDLE_ALLOCATOR;
    case ROLE_START_UP:
        return IDLE_START_UP;
    default:
        return IDLE_PYTHON;
    }
}

void rank_summary_free(struct rank_summary *summary)
{
    vec_free(&summary->kernels);
    vec_free(&summary->idle_sites);
    vec_free(&summary->activities);
    vec_free(&summary->successions);
    vec_free(&summary->links);
    vec_free(&summary->collectives);
    vec_free(&summary->slow_operators);
    vec_free(&summary->memories);
    vec_free(&summary->waits);
    rank_graph_free(&summary->graph);
}
