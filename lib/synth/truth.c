#include "synth/truth.h"

#include "synth/run.h"

static int64_t time_with(const struct model *model, const struct fault *faults, size_t count)
{
    struct model changed = *model;
    changed.faults = faults;
    changed.fault_count = count;
    changed.warm_up = 0;
    return synth_total_time(&changed);
}

static int64_t time_without(const struct model *model, size_t mended)
{
    VEC(struct fault) others = {0};
    for (size_t i = 0; i < model->fault_count; i++)
        if (i != mended)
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
        int64_t mended = healthy;
        if (count > 1) {
            alone = time_with(model, &model->faults[i], 1);
            mended = time_without(model, i);
        }

        costs[i] = (struct fault_cost){.lost = (alone - healthy) / model->steps,
                                       .share = (double)(alone - healthy) / (double)alone,
                                       .gain = (all - mended) / model->steps};
    }
    return costs;
}
