#include "read/gpu/environment.h"

/* The one nearest to the program comes first, since it inherits the variables of the others. */
static const struct {
    const char *rank, *world_size;
    bool also_outside_jobs; /* a batch script has them too, so that 0 of 1 says nothing */
} launchers[LAUNCHER_COUNT] = {
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", .also_outside_jobs = true},
    {"PMIX_RANK", "PMIX_SIZE"},
};

struct environment environment_new(void)
{
    struct environment e = {.node_rank = NONE};
    for (size_t i = 0; i < LAUNCHER_COUNT; i++)
        e.by_launcher[i] = (struct job_place){NONE, NONE};
    return e;
}

void environment_take(struct environment *e, struct str name, struct str value)
{
    if (value.n >= 2 && str_starts(value, "\"") && str_ends(value, "\""))
        value = (struct str){value.p + 1, value.n - 2};
    int64_t number = parse_int(value);
    if (number < 0 || number > INT32_MAX)
        return;

    if (str_is(name, "NODE_RANK"))
        e->node_rank = number;
    for (size_t i = 0; i < LAUNCHER_COUNT; i++) {
        if (str_is(name, launchers[i].rank))
            e->by_launcher[i].rank = number;
        if (str_is(name, launchers[i].world_size))
            e->by_launcher[i].world_size = number;
    }
}

struct job_place environment_place(const struct environment *e)
{
    for (size_t i = 0; i < LAUNCHER_COUNT; i++) {
        struct job_place index = e->by_launcher[i];
        bool says_nothing = launchers[i].also_outside_jobs && index.rank == 0 && index.world_size <= 1;
        if (index.rank != NONE && !says_nothing)
            return index;
    }
    return (struct job_place){NONE, NONE};
}

int64_t environment_node(const struct environment *e)
{
    return e->node_rank != NONE ? e->node_rank : environment_place(e).rank;
}
