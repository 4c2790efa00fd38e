#include "synth/model.h"

const struct fault_description synth_faults[FAULT_KIND_COUNT] = {
    [FAULT_SLOW_COMPUTE] = {"slow_compute", "slow_compute", NULL},
    [FAULT_LOW_FREQUENCY] = {"low_frequency", "low_frequency", NULL},
    [FAULT_LOAD_IMBALANCE] = {"load_imbalance", "load_imbalance", NULL},
    [FAULT_SLOW_DISPATCH] = {"slow_dispatch", "slow_dispatch", "debug.py(7): check_values"},
    [FAULT_SLOW_DATA] = {"slow_data", "slow_data", "train.py(52): next_batch"},
    [FAULT_SYNC_COPY] = {"sync_copy", "sync_copy", "masks.py(23): upload_mask"},
    [FAULT_SLOW_LINK] = {"slow_link", "slow_link", NULL},
    [FAULT_SLOW_NETWORK] = {"exposed_communication", "exposed_communication", NULL},
    [FAULT_GARBAGE] = {"garbage_collection", "slow_dispatch", "train.py(57): collect_garbage"},
    [FAULT_SCATTERED_STALLS] = {"scattered_stalls", "slow_dispatch", NULL},
    [FAULT_HEAVY_STAGE] = {"heavy_stage", "load_imbalance", NULL},
    [FAULT_SLOW_SCHEDULER] = {"slow_scheduler", "slow_dispatch", "scheduler.py(180): schedule"},
    [FAULT_MISSED_GRAPH] = {"missed_graph", "missed_graph", NULL},
};

/* Group 0 is the whole job. After it, each kind of group has as many ids as there are ranks. */
enum group_kind { TENSOR_GROUPS, DATA_GROUPS, PAIRS, PIPELINE_GROUPS, GROUP_KINDS };

static int32_t group_id(const struct model *model, enum group_kind kind, int64_t number)
{
    return (int32_t)(1 + kind * model->ranks + number);
}

int64_t synth_group_id_count(const struct model *model)
{
    return group_id(model, GROUP_KINDS, 0);
}

int64_t synth_stage_size(const struct model *model)
{
    return model->ranks / model->pipeline;
}

int64_t synth_replicas(const struct model *model)
{
    return synth_stage_size(model) / model->tensor;
}

struct synth_group synth_tensor_group(const struct model *model, int64_t rank)
{
    return (struct synth_group){.id = group_id(model, TENSOR_GROUPS, rank / model->tensor),
                                .first = (int32_t)(rank - rank % model->tensor),
                                .stride = 1,
                                .size = (int32_t)model->tensor};
}

struct synth_group synth_data_group(const struct model *model, int64_t rank)
{
    int64_t stage = rank / synth_stage_size(model);
    int64_t shard = rank % model->tensor;
    struct synth_group group = {.id = group_id(model, DATA_GROUPS, stage * model->tensor + shard),
                                .first = (int32_t)(stage * synth_stage_size(model) + shard),
                                .stride = (int32_t)model->tensor,
                                .size = (int32_t)synth_replicas(model)};

    if (group.size == model->ranks)
        group.id = 0;
    return group;
}

struct synth_group synth_pipeline_group(const struct model *model, int64_t rank)
{
    int64_t first = rank % synth_stage_size(model);
    return (struct synth_group){.id = group_id(model, PIPELINE_GROUPS, first),
                                .first = (int32_t)first,
                                .stride = (int32_t)synth_stage_size(model),
                                .size = (int32_t)model->pipeline};
}

struct synth_group synth_pair(const struct model *model, int64_t rank, int64_t peer)
{
    int64_t first = MIN(rank, peer);
    return (struct synth_group){.id = group_id(model, PAIRS, first),
                                .first = (int32_t)first,
                                .stride = (int32_t)synth_stage_size(model),
                                .size = 2};
}

int64_t synth_member(struct synth_group group, int64_t index)
{
    return group.first + index * group.stride;
}

int64_t synth_member_index(struct synth_group group, int64_t rank)
{
    return (rank - group.first) / group.stride;
}

struct synth_group synth_linked_group(const struct model *model, int64_t rank)
{
    if (model->tensor > 1)
        return synth_tensor_group(model, rank);
    return synth_data_group(model, rank);
}

int64_t synth_linked_peer(const struct model *model, int64_t rank)
{
    struct synth_group group = synth_linked_group(model, rank);
    return synth_member(group, (synth_member_index(group, rank) + 1) % group.size);
}

/* Long sequences load all ranks that work on them, so there the replicas take turns, and not the ranks. */
static bool has_turn(const struct model *model, const struct fault *fault, int64_t rank, int64_t step)
{
    int64_t takers = model->ranks;
    int64_t taker = rank;
    if (fault->kind == FAULT_LOAD_IMBALANCE) {
        takers = synth_replicas(model);
        taker = synth_member_index(synth_data_group(model, rank), rank);
    }

    int64_t first = (int64_t)(synth_random(model, RANDOM_TURNS, fault->kind, 0) * (double)takers);
    return taker == (first + step / fault->every) % takers;
}

bool synth_strikes(const struct model *model, const struct fault *fault, int64_t rank, int64_t step)
{
    if (rank < fault->first || rank > fault->last || (step + 1) % fault->every)
        return false;
    return !fault->rotating || has_turn(model, fault, rank, step);
}

double synth_random(const struct model *model, int64_t source, int64_t draw, int64_t part)
{
    enum { SPARE_BITS = 64 - 53 }; /* more than a double holds */
    int64_t stream = (int64_t)hash_bytes(KEY(model->seed, source));
    return (double)(hash_bytes(KEY(stream, draw, part)) >> SPARE_BITS) / (double)EXACT_IN_DOUBLE;
}
