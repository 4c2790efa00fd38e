#include "analysis/step_rates.h"

#include <math.h>

#include "base/number.h"
#include "model/steps.h"

enum { SHARE_PLACES = 4 };

/* Of one step, in nanoseconds. */
struct step_work {
    double dur, modeled;
    double at_peak_flops, at_peak_bandwidth; /* how long its FLOPs and its bytes would take */
};

void step_rates_add(struct step_rates *rates, const struct efficiency *e, const struct rank *rank)
{
    started_each (work, rank) {
        const struct rank_step *step = step_holding(rank, work->ts);
        const struct operator_use *use = step && step->phase ? efficiency_use_of(e, work) : NULL;
        if (!use)
            continue;

        /* All work with no model shares one entry for each step. */
        uint32_t index = (uint32_t)(step - rank->steps.v);
        uint32_t use_index = use->flops > 0 || use->bytes > 0 ? (uint32_t)(use - e->uses.v) : NO_ID;
        struct step_use *sum = map_at(&rates->uses, KEY(index, use_index));
        *sum = (struct step_use){index, use_index, sum->kernels + 1, sum->dur + work->dur};
    }
}

static void add_use(struct step_work *work, const struct step_use *sum, const struct efficiency *e)
{
    work->dur += (double)sum->dur;
    const struct operator_use *use = sum->use == NO_ID ? NULL : &e->uses.v[sum->use];
    if (!use || !use->kernels || !(use->flops > 0 || use->bytes > 0))
        return;

    /* fmax takes a figure that is not known as 0. */
    double calls = (double)use->count * (double)sum->kernels / (double)use->kernels;
    work->modeled += (double)sum->dur;
    work->at_peak_flops +=
        fmax(calls * use->flops / (e->peaks.tflops[use->precision] * FLOPS_A_NS_IN_TFLOPS), 0);

    /* A call that seems to pass the peak found its inputs in a cache. */
    work->at_peak_bandwidth += fmin(fmax(calls * use->bytes / e->peaks.gbps, 0), (double)sum->dur);
}

static double share_of(double part, double whole)
{
    return whole > 0 ? round_to_places(part / whole, SHARE_PLACES) : NAN;
}

void step_rates_finish(struct step_rates *rates, const struct efficiency *e, struct rank *rank)
{
    if (!rates->uses.n)
        return;

    struct step_work *work = xcalloc(rank->steps.n, sizeof *work);
    vec_each (sum, &rates->uses)
        add_use(&work[sum->step], sum, e);

    for (size_t i = 0; i < rank->steps.n; i++) {
        struct rank_step *step = &rank->steps.v[i];
        step->mfu = share_of(work[i].at_peak_flops, (double)step->wall);
        step->mbu = share_of(work[i].at_peak_bandwidth, (double)step->wall);
        step->modeled_share = share_of(work[i].modeled, work[i].dur);
    }

    xfree(work);
    map_free(&rates->uses);
}
