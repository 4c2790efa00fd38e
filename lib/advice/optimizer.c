/* unfused_optimizer: an update that makes a pass over the parameters for each of its operations, with kernels
 * for each parameter or for lists of them (foreach). */
#include <math.h>

#include "advice/advice.h"

/* The tensors that a fused update reads and writes, over those of its single operations. Adam has 7 for 18,
 * and the other optimizers that divide by a square root are near that. SGD with momentum has 5 for 8. */
#define ADAPTIVE_TRAFFIC_LEFT (7.0 / 18)
#define MOMENTUM_TRAFFIC_LEFT (5.0 / 8)
/* A fused kernel takes dozens of tensors, but the host still gathers them one by one. */
#define LAUNCHES_LEFT 0.1
/* What a kernel takes with nothing to do. */
#define EMPTY_KERNEL 1000.0
/* In a step. With fewer, the parameters are already joined in a flat buffer for each group. */
#define MIN_KERNELS_AN_OPERATION 5.0

struct update {
    struct call_sum per_parameter, foreach;
    unsigned traits;
    size_t operations; /* the different ones */
    bool has_gemm, is_fused;
};

static bool is_unfused_update(const struct kernel_row *row, unsigned traits)
{
    return row->phase == PHASE_OPTIMIZER && row->work_class == CLASS_ELEMENTWISE && row->in_steps.count &&
           !(traits & (TRAIT_LOSS_SCALING | TRAIT_FILL));
}

static struct update find_update(const struct advice_input *in)
{
    struct update update = {0};
    MAP(bool) operations = {0};

    vec_each (row, &in->kernels->rows) {
        unsigned traits = in->sequence->row_traits[row - in->kernels->rows.v];
        if (row->phase == PHASE_OPTIMIZER) {
            update.has_gemm |= row->work_class == CLASS_GEMM;
            update.is_fused |= (traits & (TRAIT_WHOLE_UPDATE | TRAIT_FUSED)) != 0;
        }
        if (!is_unfused_update(row, traits))
            continue;

        struct call_sum *sum = traits & TRAIT_FOREACH ? &update.foreach : &update.per_parameter;
        sum->count += row->in_steps.count;
        sum->total += row->in_steps.total;
        update.traits |= traits;
        *map_at(&operations, KEY(row->op ? row->op : row->name)) = true;
    }

    update.operations = operations.n;
    map_free(&operations);
    return update;
}

static double traffic_left(const struct update *update)
{
    if (update->traits & TRAIT_SQUARE_ROOT)
        return ADAPTIVE_TRAFFIC_LEFT;
    return update->operations > 1 ? MOMENTUM_TRAFFIC_LEFT : 1;
}

/* Returns the time that is left. */
static double fuse_rows(const struct advice_input *in, struct proposal *p, double traffic)
{
    double all_left = 0;

    vec_each (row, &in->kernels->rows) {
        unsigned traits = in->sequence->row_traits[row - in->kernels->rows.v];
        if (!is_unfused_update(row, traits))
            continue;

        double time = (double)row->in_steps.total;
        double left = traffic * fmax(time - EMPTY_KERNEL * (double)row->in_steps.count, 0);
        save_time(p, row, 1 - left / time);
        save_launches(p, row, 1 - (traits & TRAIT_FOREACH ? traffic : LAUNCHES_LEFT));
        all_left += left;
    }
    return all_left;
}

static void propose(void *state, const struct advice_input *in, struct proposal *p)
{
    (void)state;
    struct update update = find_update(in);
    /* Optimizers with GEMMs, such as Muon and Shampoo, cannot be one pass. */
    if (update.is_fused || update.has_gemm || !in->rank->steps.n)
        return;

    double steps = (double)in->rank->steps.n, traffic = traffic_left(&update);
    double kernels = (double)(update.per_parameter.count + update.foreach.count) / steps;
    bool is_per_parameter = update.per_parameter.count > update.foreach.count &&
                            kernels >= MIN_KERNELS_AN_OPERATION * (double)update.operations;
    if (!is_per_parameter && (!update.foreach.count || traffic == 1))
        return;

    if (is_per_parameter)
        p->summary =
            xprintf("The optimizer updates each parameter alone, with %.0f kernels a step.", kernels);
    else
        p->summary = xprintf("The optimizer makes a pass over all parameters for each operation (foreach).");
    p->advice = xprintf("Use %s.", fusing_calls_for(update.traits)->optimizer);

    double time = (double)(update.per_parameter.total + update.foreach.total);
    assume_number(p, "time_left", fuse_rows(in, p, traffic) / time);
    assume_number(p, "launches_left", is_per_parameter ? LAUNCHES_LEFT : traffic);
}

const struct advice_rule unfused_optimizer_rule = {"unfused_optimizer", .propose = propose,
                                                   .is_for_training = true};
