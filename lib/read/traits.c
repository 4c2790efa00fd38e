#include "read/traits.h"

#include "read/classes.h"
#include "read/name_memo.h"

/* Every rule that fits counts. */
// clang-format off
static const struct flag_rule trait_rules[] = {
    {TRAIT_EAGER, "^_aten_ _at_native_"},
    {TRAIT_EAGER | TRAIT_NPU, "^_aclnn_"},
    /* Inductor and nvFuser; then the JIT's fuser, and the fused operators of Ascend. */
    {TRAIT_FUSED | TRAIT_COMPILED, "^_triton_ _compiled_ nvfuser _cuda_codegen_"},
    {TRAIT_FUSED, "^_fused_ _swi_glu _ge_glu _rotary_ ^_aclnn_rms_norm ^_aclnn_add_rms_norm ^_aclnn_add_layer_norm"},
    {TRAIT_FOREACH, "_foreach_ _multi_tensor_apply"},
    {TRAIT_WHOLE_UPDATE, "_adam_ _adamw_ _fused_sgd _sgd_functor _adagrad_ _lamb_ _apply_momentum _k_optimizer_"},
    {TRAIT_SOFTMAX, "softmax _soft_max"},
    {TRAIT_LOGARITHM, "_log_soft _logsoftmax _cross_entropy"},
    {TRAIT_GRADIENT, "_backward_ _grad_ _bwd_"},
    {TRAIT_BATCHED, "_bmm_ _baddbmm_ _batch_mat_mul _batch_matmul"},
    {TRAIT_ACTIVATION, "_relu_ _gelu_ _silu_ _swish_ _swi_glu"},
    {TRAIT_SQUARE_ROOT, "sqrt"},
    {TRAIT_FILL, "^_aten_fill_ _zero_ _zeros_ _fill_functor _inplace_fill_"},
    {TRAIT_LOSS_SCALING, "^_aten_amp_ _non_finite_check"},
};
// clang-format on

static unsigned find_traits(struct str name)
{
    return flags_of_name(name, trait_rules, COUNT_OF(trait_rules));
}

unsigned kernel_traits(struct str name)
{
    static struct name_memo memo = {find_traits};
    return name_memo_ask(&memo, name);
}

unsigned operator_traits(struct str op)
{
    unsigned traits = kernel_traits(op);
    enum work_class work_class = class_named(op);

    if (work_class == CLASS_GEMM || work_class == CLASS_CONVOLUTION || work_class == CLASS_ATTENTION)
        traits |= TRAIT_IN_PRODUCT;
    return traits;
}

const struct fusing_calls *fusing_calls_for(unsigned traits)
{
    static const struct fusing_calls gpu = {
        .chains = "torch.compile on the model or on that module",
        .attention = "torch.nn.functional.scaled_dot_product_attention with a fused backend",
        .optimizer = "fused=True if the optimizer has it, else torch.compile on its step",
    };
    static const struct fusing_calls npu = {
        .chains = "torch_npu's fused operators (npu_rms_norm, npu_swiglu, npu_rotary_mul) or graph mode",
        .attention = "torch_npu.npu_fusion_attention",
        .optimizer = "a fused optimizer of torch_npu.optim, such as NpuFusedAdamW or NpuFusedSGD",
    };
    return traits & TRAIT_NPU ? &npu : &gpu;
}
