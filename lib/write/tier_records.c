#include "write/tier_records.h"

#include <math.h>

#include "base/thread.h"
#include "record/put.h"

enum {
    /* Variants whose text is made side by side, and held, before it is written. */
    BATCH_VARIANTS = 8192,
    /* In order of tier, the names and values lie all over memory, so they are fetched this far ahead. */
    PREFETCH_AHEAD = 4,
};

static void put_tier(struct buf *out, const struct variant *v, struct str unit)
{
    put_type(out, "tier");
    put_str(out, "variant", v->name);
    put_int(out, "tier", v->tier);
    put_int(out, "n", (int64_t)v->n);
    put_real(out, "q_low", v->low);
    put_real(out, "median", v->median);
    put_real(out, "q_high", v->high);

    struct whiskers whiskers = variant_whiskers(v);
    put_real(out, "min", v->values[0]);
    put_real(out, "max", v->values[v->n - 1]);
    put_real(out, "whisker_low", v->values[whiskers.first]);
    put_real(out, "whisker_high", v->values[whiskers.last]);
    put_real(out, "mean", variant_mean(v));

    if (!isnan(v->mean_tier))
        put_real(out, "mean_tier", v->mean_tier);
    if (unit.n)
        put_str(out, "unit", unit);
    put_end(out);
}

struct batch {
    const struct variant *variants;
    struct str unit;
    struct buf parts[MAX_PARTS]; /* the first is the output itself */
};

static void put_part(void *context, size_t from, size_t to, size_t part)
{
    struct batch *batch = context;
    struct buf out = batch->parts[part]; /* a copy, so that the threads share no cache line */

    for (size_t i = from; i < to; i++) {
        const struct variant *ahead = &batch->variants[MIN(i + PREFETCH_AHEAD, to - 1)];
        __builtin_prefetch(ahead->name.p);
        __builtin_prefetch(ahead->values);
        __builtin_prefetch(ahead->values + ahead->n - 1);

        put_tier(&out, &batch->variants[i], batch->unit);
    }
    batch->parts[part] = out;
}

void tiers_write(const struct variant *variants, size_t count, struct str unit, struct buf *out)
{
    struct batch batch = {.unit = unit, .parts = {*out}};

    for (size_t done = 0; done < count; done += BATCH_VARIANTS) {
        batch.variants = variants + done;
        in_parallel(MIN(count - done, (size_t)BATCH_VARIANTS), put_part, &batch);

        for (struct buf *part = batch.parts + 1; part < batch.parts + MAX_PARTS; part++) {
            buf_add(&batch.parts[0], (struct str){part->p, part->n});
            part->n = 0;
        }
    }

    *out = batch.parts[0];
    for (size_t part = 1; part < MAX_PARTS; part++)
        buf_free(&batch.parts[part]);
}

void stability_write(const struct stability *stability, struct buf *out)
{
    for (size_t width = 0; width < STABILITY_WIDTHS; width++) {
        const struct stability_trial *trial = &stability->trials[width];

        put_type(out, "stability");
        put_key(out, "quantiles");
        buf_printf(out, "\"%d,%d\"", trial->low, trial->high);
        put_int(out, "tiers", trial->tiers);
        put_real(out, "distance", trial->distance);
        put_bool(out, "closest", width == stability->closest);
        put_end(out);
    }
}

static const char *side_name(const struct dfg *graph, const struct dfg_count *c)
{
    if (graph->lacks_a_side)
        return "both";
    if (!c->count[SIDE_SLOW])
        return "fast";
    if (!c->count[SIDE_FAST])
        return "slow";
    return "both";
}

static void put_counts(struct buf *out, const struct dfg *graph, const struct dfg_count *c)
{
    put_int(out, "count", c->count[SIDE_FAST] + c->count[SIDE_SLOW]);
    put_text(out, "side", side_name(graph, c));
    put_int(out, "fast_count", c->count[SIDE_FAST]);
    put_int(out, "slow_count", c->count[SIDE_SLOW]);
}

void dfg_write(const struct dfg *graph, const struct intern *names, int64_t rank, struct buf *out)
{
    vec_each (node, &graph->nodes) {
        put_type(out, "dfg_node");
        put_int_if(out, "rank", rank);
        put_str(out, "name", name_text(names, node->from));
        put_counts(out, graph, node);
        put_int(out, "starts", node->starts);
        put_int(out, "ends", node->ends);
        put_int(out, "fast_time", node->time[SIDE_FAST]);
        put_int(out, "slow_time", node->time[SIDE_SLOW]);
        put_end(out);
    }

    vec_each (edge, &graph->edges) {
        put_type(out, "dfg_edge");
        put_int_if(out, "rank", rank);
        put_str(out, "from", name_text(names, edge->from));
        put_str(out, "to", name_text(names, edge->to));
        put_counts(out, graph, edge);
        put_end(out);
    }
}
