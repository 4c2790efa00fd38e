#include "read/hints.h"

#include "read/name_memo.h"
#include "read/name_rule.h"

/* A kernel that mixes types names them all, so that the narrowest comes first. */
static const struct name_rule precisions[] = {
    {FOR_COMPUTE, NAME_HOLDS_ANY_CASE, "half", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS_ANY_CASE, "f16", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS_ANY_CASE, "fp16", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS_ANY_CASE, "float16", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS_ANY_CASE, "fp8", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS_ANY_CASE, "float8", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS, "<unsigned short", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS, "e4m3", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS, "e5m2", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS, "e2m1", PRECISION_FP16},
    {FOR_COMPUTE, NAME_HOLDS, "<double", PRECISION_FP64},
    {FOR_COMPUTE, NAME_HOLDS, "dgemm", PRECISION_FP64},
    {FOR_COMPUTE, NAME_HOLDS, "<float", PRECISION_FP32},
    {FOR_COMPUTE, NAME_HOLDS, " float>", PRECISION_FP32},
    {FOR_COMPUTE, NAME_HOLDS, " float,", PRECISION_FP32},
    {FOR_COMPUTE, NAME_HOLDS, "(float", PRECISION_FP32},
    {0},
};

/* cuBLAS, cuDNN and CUTLASS; then Tensile, whose names give the types after the layouts, and MIOpen. */
static const struct name_rule fp32_multipliers[] = {
    {FOR_COMPUTE, NAME_HOLDS, "_sgemm", true},
    {FOR_COMPUTE, NAME_HOLDS, "_scudnn", true},
    {FOR_COMPUTE, NAME_HOLDS, "_f32f32_f32f32_", true},
    {FOR_COMPUTE, NAME_HOLDS, "grad_engine<float", true},
    {FOR_COMPUTE, NAME_HOLDS, "_engine_NHWC<float", true},
    {FOR_COMPUTE, NAME_HOLDS, "grad_alg0_engine<float", true},
    {FOR_COMPUTE, NAME_HOLDS, "grad_alg1_engine<float", true},
    {FOR_COMPUTE, NAME_HOLDS, "fmha_cutlassF_f32", true},
    {FOR_COMPUTE, NAME_HOLDS, "fmha_cutlassB_f32", true},
    {FOR_COMPUTE, NAME_HOLDS, "k_S_B", true},
    {FOR_COMPUTE, NAME_HOLDS, "k_SB_", true},
    {FOR_COMPUTE, NAME_HOLDS, "c_fp32_bx", true},
    {FOR_COMPUTE, NAME_HOLDS, "w_fp32_bx", true},
    {0},
};

static const struct name_rule with_half_units[] = {
    {FOR_COMPUTE, NAME_HOLDS, "volta_", true},  {FOR_COMPUTE, NAME_HOLDS, "turing_", true},
    {FOR_COMPUTE, NAME_HOLDS, "ampere_", true}, {FOR_COMPUTE, NAME_HOLDS, "cutlass_80_", true},
    {FOR_COMPUTE, NAME_HOLDS, "sm8", true},     {FOR_COMPUTE, NAME_HOLDS, "sm9", true},
    {FOR_COMPUTE, NAME_HOLDS, "sm10", true},    {FOR_COMPUTE, NAME_HOLDS, "_MI16x", true},
    {FOR_COMPUTE, NAME_HOLDS, "_MI32x", true},  {0},
};

static unsigned find_precision(struct str kernel)
{
    enum precision named = name_rule_apply(precisions, KIND_COMPUTE, kernel);
    if (named == PRECISION_FP16 || named == PRECISION_FP64)
        return named;
    if (kernel_rounds_fp32(kernel))
        return PRECISION_TF32;
    return kernel_multiplies_fp32(kernel) ? PRECISION_FP32 : named;
}

enum precision precision_named(struct str kernel)
{
    static struct name_memo memo = {find_precision};
    return (enum precision)name_memo_ask(&memo, kernel);
}

bool kernel_multiplies_fp32(struct str kernel)
{
    return name_rule_apply(fp32_multipliers, KIND_COMPUTE, kernel);
}

bool kernel_shows_half_units(struct str kernel, struct str operands)
{
    /* Only Ascend's kernels have a type, and all its devices have a cube unit. */
    return str_find(operands, "\"op_type\"") || kernel_rounds_fp32(kernel) ||
           name_rule_apply(with_half_units, KIND_COMPUTE, kernel);
}

bool kernel_is_strided(struct str kernel)
{
    return str_find(kernel, "at::native::elementwise_kernel") != NULL;
}

bool core_is_fallback(struct str core)
{
    return str_is(core, "AI_CPU") || str_is(core, "AICPU");
}

const char *fallback_dtype(struct str operands)
{
    static const struct {
        const char *vendor, *usual;
    } dtypes[] = {
        {"COMPLEX128", "complex128"}, {"COMPLEX64", "complex64"}, {"DOUBLE", "fp64"}, {"UINT64", "uint64"},
        {"INT64", "int64"},           {"UINT16", "uint16"},       {"INT16", "int16"}};

    for (size_t i = 0; i < COUNT_OF(dtypes); i++)
        if (str_find(operands, dtypes[i].vendor))
            return dtypes[i].usual;
    return NULL;
}

bool call_compiles_operator(struct str name)
{
    return str_ends(name, "aclopCompileAndExecute") || str_ends(name, "aclopCompileAndExecuteV2");
}

const char how_to_use_prebuilt_operators[] =
    "Use prebuilt operators: call torch_npu.npu.set_compile_mode(jit_compile=False) and set "
    "torch_npu.npu.config.allow_internal_format = False at the start.";
