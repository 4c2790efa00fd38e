#include "model/summary.h"

const char *const idle_cause_names[IDLE_CAUSE_COUNT] = {
    "data", "gc", "compile", "copy", "sync", "python", "allocator", "start_up", "unexplained"};

#define AT(member) offsetof(struct rank_step, member)

const struct step_figure step_figures[] = {
    {"wall", AT(wall), FIGURE_AMOUNT},
    {"computing", AT(computing), FIGURE_AMOUNT},
    {"exposed", AT(exposed), FIGURE_AMOUNT},
    {"idle", AT(idle), FIGURE_AMOUNT},
    {"idle_data", AT(idle_by[IDLE_DATA]), FIGURE_HOST_AMOUNT},
    {"idle_gc", AT(idle_by[IDLE_GC]), FIGURE_HOST_AMOUNT},
    {"idle_compile", AT(idle_by[IDLE_COMPILE]), FIGURE_HOST_AMOUNT},
    {"idle_copy", AT(idle_by[IDLE_COPY]), FIGURE_HOST_AMOUNT},
    {"idle_sync", AT(idle_by[IDLE_SYNC]), FIGURE_HOST_AMOUNT},
    {"idle_python", AT(idle_by[IDLE_PYTHON]), FIGURE_HOST_AMOUNT},
    {"after_sync", AT(after_sync), FIGURE_AMOUNT},
    {"longest_gap", AT(longest_gap), FIGURE_AMOUNT},
    {"kernels", AT(kernels), FIGURE_AMOUNT},
    {"blocking_calls", AT(blocking_calls), FIGURE_AMOUNT},
    {"mhz", AT(mhz), FIGURE_REAL},
    {"idle_allocator", AT(idle_by[IDLE_ALLOCATOR]), FIGURE_HOST_AMOUNT},
    {"idle_start_up", AT(idle_by[IDLE_START_UP]), FIGURE_HOST_AMOUNT},
    {"idle_unexplained", AT(idle_by[IDLE_UNEXPLAINED]), FIGURE_HOST_AMOUNT},
    {"volume", AT(volume), FIGURE_REAL},
    {"outside", AT(outside), FIGURE_AMOUNT},
    {"copy_bytes", AT(copy_bytes), FIGURE_AMOUNT},
    {"copy_time", AT(copy_time), FIGURE_AMOUNT},
    {"pinned_bytes", AT(pinned_bytes), FIGURE_AMOUNT},
    {"pageable_bytes", AT(pageable_bytes), FIGURE_AMOUNT},
    {"graph_time", AT(graph_time), FIGURE_AMOUNT},
    {"lost_launches", AT(lost_launches), FIGURE_AMOUNT},
    {"python_calls", AT(python_calls), FIGURE_AMOUNT},
    {"gradient_syncs", AT(gradient_syncs), FIGURE_AMOUNT},
    {"mfu", AT(mfu), FIGURE_REAL},
    {"mbu", AT(mbu), FIGURE_REAL},
    {"modeled_share", AT(modeled_share), FIGURE_REAL},
    {0},
};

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
    vec_each (opportunity, &summary->opportunities)
        opportunity_free(opportunity);
    vec_free(&summary->opportunities);
    vec_free(&summary->memories);
    vec_free(&summary->waits);
    rank_graph_free(&summary->graph);
}
