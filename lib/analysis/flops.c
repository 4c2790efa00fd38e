/* The arithmetic of the models, counted as TraceLens and the papers on FlashAttention count it. */
#include <math.h>

#include "analysis/efficiency.h"

static double matmul_flops(const struct matmul_work *gemm)
{
    return 2 * gemm->batch * gemm->m * gemm->n * gemm->k + gemm->additions;
}

/* The pairs of a query and a key. A causal mask leaves a triangle, which counts as half its square. */
static double attended_pairs(const struct attention_work *attention)
{
    double queries = attention->queries, keys = attention->keys, side = fmin(queries, keys);
    if (!attention->causal)
        return queries * keys;

    /* Beside the triangle lie the keys that all queries see, or the queries that see all keys. */
    double rectangle = attention->from_last_key ? (keys - side) * queries : (queries - side) * keys;
    return side * side / 2 + rectangle;
}

/* The softmax is left out, as it is smaller by the depth. */
static double attention_flops(const struct attention_work *attention)
{
    double pairs = attention->batch * attention->heads * attended_pairs(attention);
    double scores = 2 * pairs * attention->depth, values = 2 * pairs * attention->value_depth;
    if (!attention->backward)
        return scores + values;

    /* Each GEMM has two gradients, and the scores are worked out again. Heads that share their keys then
     * add up their gradients. */
    double shared = attention->batch * attention->keys * (attention->depth + attention->value_depth) *
                    (attention->heads / attention->key_heads - 1);
    return 3 * scores + 2 * values + (attention->causal ? shared / 2 : shared);
}

static double convolution_flops(const struct convolution_work *convolution)
{
    return 2 * convolution->passes * convolution->elements * convolution->taps + convolution->additions;
}

double flops_of(const struct call_work *work)
{
    if (work->flaw != FLAW_NONE && work->flaw != FLAW_UNKNOWN_DTYPE)
        return NAN;

    switch (work->model) {
    case MODEL_MATMUL:
        return matmul_flops(&work->matmul);
    case MODEL_ATTENTION:
        return round(attention_flops(&work->attention));
    case MODEL_CONVOLUTION:
        return convolution_flops(&work->convolution);
    default:
        return NAN;
    }
}
