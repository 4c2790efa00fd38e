#include "synth/truth.h"

#include "synth/run.h"
#include "synth/server.h"

static int64_t time_with(const struct model *model, const struct fault *faults, size_t count)
{
    struct model changed = *model;
    changed.faults = faults;
    changed.fault_count = count;
    changed.warm_up = 0;
    if (!model->is_server)
        return synth_total_time(&changed);

    int_vec ends = {0};
    synth_server_step_ends(&changed, &ends);
    int64_t time = *vec_last(&ends);
    vec_free(&ends);
    return time;
}

static int64_t time_without(const struct model *model, size_t left_out)
{
    VEC(struct fault) others = {0};
    for (size_t i = 0; i < model->fault_count; i++)
        if (i != left_out)
            vec_push(&others, model->faults[i]);

    int64_t time = time_with(model, others.v, others.n);
    vec_free(&others);
    return time;
}

struct fault_cost *synth_fault_costs(const struct model *model)
{
    size_t count = model->fault_count;
    if (!count)
        return NULL;

    struct fault_cost *costs = xcalloc(count, sizeof *costs);
    int64_t healthy = time_with(model, NULL, 0);
    int64_t all = time_with(model, model->faults, count);

    for (size_t i = 0; i < count; i++) {
        int64_t alone = all;
        int64_t fixed = healthy;
        if (count > 1) {
            alone = time_with(model, &model->faults[i], 1);
            fixed = time_without(model, i);
        }

        costs[i] = (struct fault_cost){.lost = (alone - healthy) / model->steps,
                                       .share = (double)(alone - healthy) / (double)alone,
                                       .gain = (all - fixed) / model->steps};
    }
    return costs;
}
