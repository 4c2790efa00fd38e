/* Names are first cut into words, so that one rule fits layer_norm, LayerNormV3 and _Z10layer_normPf alike.
 */
#include "read/classes.h"

#include "read/name_memo.h"

/* A rule fits a name that holds one of its `patterns`, and also one of `with` if it has that. Spaces divide
 * the patterns. In a pattern, `_` is the border of a word and `^` the start of the name. Digits are borders.
 */
struct class_rule {
    enum work_class work_class;
    const char *patterns, *with;
};

/* The first rule that fits counts. */
// clang-format off
static const struct class_rule class_rules[] = {
    /* Inductor names a kernel by its kind, and then by every operator that any part of it came from. */
    {CLASS_ELEMENTWISE, "^_triton_poi_ ^_triton_for_"},
    {CLASS_NORMALIZATION, "^_triton_red_ ^_triton_per_", "layer_norm batch_norm group_norm rms_norm softmax _rsqrt_"},
    {CLASS_REDUCTION, "^_triton_red_ ^_triton_per_ ^_triton_spl_"},

    /* ATen's generic kernels take the operation as a template argument. */
    {CLASS_INDEXING, "index_elementwise scatter_gather_elementwise"},
    {CLASS_LAYOUT, "elementwise_kernel", "_copy_kernel _to_float_ _float_to_"},
    {CLASS_REDUCTION, "multi_tensor_apply", "_norm_functor"},
    {CLASS_ELEMENTWISE, "elementwise_kernel multi_tensor_apply"},

    /* Helpers that bear the name of the library or the operation that they serve. */
    {CLASS_ATTENTION, "_and_cache_ _store_kv _set_kv_ _kv_buffer _append_paged_"},
    {CLASS_INDEXING, "_kv_indices _slot_mapping _compute_grad_weight _partial_segment _per_segment "
                     "_moe_align _moe_sort _moe_init_routing _moe_finalize _moe_token_ _moe_gating _expert_tokens "
                     "_expand_input_rows _finalize_moe _finalize_kernel _routing_ topk _top_k_ upsample _interpolate"},
    {CLASS_ELEMENTWISE, "rotary _rope_ _act_and_mul _silu_and_mul _gelu_and_mul"},
    {CLASS_REDUCTION, "_moe_sum _sampling_"},

    /* FlashAttention, FlashInfer, cuDNN, CK, AOTriton, AITER, vLLM and SGLang; then linear attention. */
    {CLASS_ATTENTION, "attention attn fmha _sdpa_ _mha_ _mla_ _mqa_ _flash_ _pa_fwd _pa_decode _aiter_pa_ "
                      "_batch_prefill _batch_decode _single_prefill _single_decode _merge_state _length_merge "
                      "^_fwd_kernel ^_fwd_grouped_kernel ^_bwd_kernel ^_bwd_preprocess ^_bwd_postprocess "
                      "_compute_dot_do_o _convert_dq_ delta_rule _selective_scan _chunk_scan _chunk_state "
                      "_chunk_fwd_ _chunk_bwd_ _state_passing _selective_state"},

    /* Convolutions are often implicit GEMMs, so they come first. cuDNN, MIOpen and CK. */
    {CLASS_GEMM, "_deep_gemm_ _wgrad_gemm"},
    {CLASS_CONVOLUTION, "_conv_ convolution convolve deconv fprop dgrad wgrad _implicit_gemm _igemm_fwd _igemm_bwd "
                        "_igemm_wrw winograd scudnn hcudnn _im_col _im_d_col _col_im _vol_col depthwise _bwd_weight "
                        "_xdlops_bwd_data _xdl_cshuffle_bwd_data"},

    /* cuBLAS, CUTLASS, Tensile, Triton, the kernels of experts and of quantized weights, and the operators. */
    {CLASS_GEMM, "gemm gemv nvjet cijk matmul _mat_mul _mm_ _bmm_ _gmm_ addmm addbmm baddbmm _addmv_ _mv_ _dot_ "
                 "_linear_ _einsum_ kreduce _split_k_red _spl_k_ _split_kq_ _wv_split marlin machete _gptq_ _awq_ "
                 "_fused_moe fmoe _ck_moe _moe_wna _mul_mat_ cublas rocblas hipblas ^_triton_tem_ _ffn_"},

    {CLASS_NORMALIZATION, "layernorm layer_norm rmsnorm rms_norm batchnorm batch_norm groupnorm group_norm "
                          "instance_norm _weight_norm _qk_norm qknorm _deep_norm _bn_ _ln_ _lrn_ _gamma_beta "
                          "_rowwise_moments _compute_grad_input _fused_params _internal_gradients softmax _soft_max"},

    {CLASS_INDEXING, "embedding _embs_ _index _indices gather scatter sort _nonzero _non_zero _masked_select "
                     "_take_ _put_ _unique _one_hot _repeat_interleave _bucketize _jagged "
                     "_grid_sampl _roi_align _nms_ _device_select _resize_bilinear _resize_nearest"},

    {CLASS_REDUCTION, "reduce reduction pool _sum_ nansum _mean_ _prod_ _amax_ _amin_ argmax argmin _arg_max _arg_min "
                      "_norm_ lpnorm _var_ _std_ cumsum cumprod _scan_ logsumexp _loss_ nllloss _cross_entropy histogram "
                      "bincount ^_aten_max_ ^_aten_min_ ^_aten_all_ ^_aten_any_"},

    {CLASS_LAYOUT, "copy memcpy transpose permute _cast_ _convert ^_vllm_cvt_ _cat_ concat _stack_ _split_ _slice_ _pad_ padding "
                   "_trans_data _tensor_move nchw nhwc _contiguous _clone_ _reshape _view_ _as_strided _flip_ _roll_ "
                   "_tile_d_ ^_tile_ _repeat_ _broadcast_to _expand_ squeeze _flatten_ _pack_ _unpack_ _shuffle quant "
                   "swizzle _to_float_ _float_to_ _tensor_transform _reorder ^_aten_to_ ^_aten_t_ ^_aten_select_ "
                   "^_aten_narrow_"},

    {CLASS_ELEMENTWISE, "elementwise _element_wise pointwise eltwise _foreach_ _unary_ _binary_ _op_tensor _tensor_op "
                        "activation relu _re_lu gelu _ge_lu silu _elu_ _glu_ swiglu swish _mish_ sigmoid tanh softplus "
                        "threshold dropout _drop_out _mask_ _masked_ _bias_ _scale_ _add_ _adds_ _addition_ addcmul "
                        "addcdiv axpy _sub_ _subs_ _rsub_ _subtract _mul_ _muls_ _multiply _div_ _divide _neg_ _abs_ "
                        "_pow_ _pows_ _square_ sqrt reciprocal _exp_ _log_ _logit_ _erf_ _sin_ _cos_ _sign_ _floor_ "
                        "_ceil_ _round_ _remainder_ _lerp_ _clamp _clip_ maximum minimum _where_ ^_select_ _equal_ "
                        "_greater_ _less_ _eq_ _ne_ _lt_ _le_ _gt_ _ge_ _logical_ _bitwise_ _isnan_ _is_finite "
                        "_nan_to_num _fill memset _mem_set _zero_ _zeros_ _ones_ _arange_ _range_ _tril_ _triu_ "
                        "_assign_ _random _uniform_ _normal_ _bernoulli_ _distribution_ adam adagrad _sgd_ _lamb_ momentum"},
};
// clang-format on

/* What tells kernels apart stands near the start of their names. */
enum { MAX_WORDS_SIZE = 512 };

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_small(char c)
{
    return c >= 'a' && c <= 'z';
}

/* In "RMSNormKernel", words start at the N and the K. */
static bool starts_word(struct str name, size_t i)
{
    if (!i || !is_capital(name.p[i]))
        return false;
    return is_small(name.p[i - 1]) || (i + 1 < name.n && is_small(name.p[i + 1]));
}

/* A name as words. Its pairs of neighbouring characters rule out most patterns without a search. */
struct words {
    struct str text;
    uint32_t pairs[32]; /* by the first one's code, a bit for the second's */
};

/* The letters, `^` and `_` all differ in their five low bits. */
static unsigned code_of(char c)
{
    return (unsigned)c % 32;
}

/* "MatMulV2" becomes "^_mat_mul_v_". */
static struct words words_of(struct str name, char words[MAX_WORDS_SIZE])
{
    size_t n = 0;
    words[n++] = '^';
    words[n++] = '_';

    for (size_t i = 0; i < name.n && n + 3 <= MAX_WORDS_SIZE; i++) {
        bool in_word = is_small(name.p[i]) || is_capital(name.p[i]);
        if ((!in_word || starts_word(name, i)) && words[n - 1] != '_')
            words[n++] = '_';
        if (in_word)
            words[n++] = (char)(is_capital(name.p[i]) ? name.p[i] - 'A' + 'a' : name.p[i]);
    }

    if (words[n - 1] != '_')
        words[n++] = '_';

    struct words result = {{words, n}};
    for (size_t i = 1; i < n; i++)
        result.pairs[code_of(words[i - 1])] |= UINT32_C(1) << code_of(words[i]);
    return result;
}

static bool holds(const struct words *words, struct str pattern)
{
    for (size_t i = 1; i < pattern.n; i++)
        if (!(words->pairs[code_of(pattern.p[i - 1])] >> code_of(pattern.p[i]) & 1))
            return false;
    return memmem(words->text.p, words->text.n, pattern.p, pattern.n);
}

static bool holds_any(const struct words *words, const char *patterns)
{
    for (const char *start = patterns, *end;; start = end + 1) {
        end = strchrnul(start, ' ');
        if (holds(words, str_between(start, end)))
            return true;
        if (!*end)
            return false;
    }
}

unsigned flags_of_name(struct str name, const struct flag_rule *rules, size_t count)
{
    char room[MAX_WORDS_SIZE];
    struct words words = words_of(name, room);

    unsigned flags = 0;
    for (const struct flag_rule *rule = rules; rule < rules + count; rule++)
        if (holds_any(&words, rule->patterns))
            flags |= rule->flags;
    return flags;
}

static bool name_fits(struct str name, const char *patterns)
{
    return flags_of_name(name, &(struct flag_rule){true, patterns}, 1);
}

static enum work_class apply_rules(struct str part, struct str whole)
{
    char room[MAX_WORDS_SIZE];
    struct words words = words_of(part, room);

    for (const struct class_rule *rule = class_rules; rule < class_rules + COUNT_OF(class_rules); rule++)
        if (holds_any(&words, rule->patterns) && (!rule->with || name_fits(whole, rule->with)))
            return rule->work_class;
    return CLASS_OTHER;
}

static struct str after_last(struct str name, char separator)
{
    const char *found = memrchr(name.p, separator, name.n);
    return found ? str_after(name, (size_t)(found - name.p) + 1) : name;
}

/* A function's name up to the first of the characters `ends`. */
static struct str function_before(struct str name, const char *ends)
{
    static const char anonymous[] = "(anonymous namespace)";
    size_t n = 0;
    while (n < name.n && (!strchr(ends, name.p[n]) || str_starts(str_after(name, n), anonymous)))
        n++;
    return (struct str){name.p, n};
}

static unsigned find_class(struct str name)
{
    if (!name.n)
        return CLASS_OTHER;
    if (str_starts(name, "void "))
        name = str_after(name, strlen("void "));

    /* On Ascend the type comes last: after the scopes of a graph, or after the call's name. */
    struct str function = function_before(name, "<(");
    struct str own = after_last(function, str_starts(name, "aclnn") ? '_' : '/');

    /* A launcher such as cutlass::Kernel says what it does in its template arguments. */
    enum work_class work_class = apply_rules(own, name);
    if (work_class == CLASS_OTHER && own.n < name.n)
        work_class = apply_rules(function_before(name, "("), name);
    return work_class;
}

enum work_class class_named(struct str name)
{
    static struct name_memo memo = {find_class};
    return (enum work_class)name_memo_ask(&memo, name);
}

/* Ascend's type of a kernel, from `operands`. Empty where they have none. */
static struct str type_among(struct str operands)
{
    struct str before, type = STR("");
    if (str_find(operands, "\"op_type\":\"") && str_split(&operands, "\"op_type\":\"", &before))
        str_split(&operands, "\"", &type);
    return type;
}

static enum work_class remembered_class(struct span_rules *rules, const struct intern *names, uint32_t name)
{
    while (rules->classes.n <= name)
        vec_push(&rules->classes, CLASS_NONE);

    if (!rules->classes.v[name]) {
        struct str text = name_text(names, name);
        rules->classes.v[name] = (uint8_t)class_named(str_starts(text, "{") ? type_among(text) : text);
    }
    return rules->classes.v[name];
}

/* PyTorch's own operators do one thing. Any other may be a whole layer, so its kernels' names come first. */
static bool does_one_thing(struct str op)
{
    return str_starts(op, "aten::") || str_starts(op, "triton_");
}

enum work_class class_of(struct span_rules *rules, const struct intern *names, const struct span *span)
{
    bool is_single = does_one_thing(name_text(names, span->op));
    const uint32_t clues[] = {span->operands, is_single ? span->op : 0, span->name, span->op};

    for (size_t i = 0; i < COUNT_OF(clues); i++) {
        enum work_class work_class = remembered_class(rules, names, clues[i]);
        if (work_class != CLASS_OTHER)
            return work_class;
    }

    /* Older versions of Inductor only number their fused kernels, most of which are pointwise. */
    return str_starts(name_text(names, span->name), "triton_") ? CLASS_ELEMENTWISE : CLASS_OTHER;
}

enum work_class class_of_work(struct str op, struct str kernel)
{
    struct intern names = {0};
    struct span_rules rules = {0};
    name_add(&names, STR(""));

    struct span span = {.op = name_add(&names, op)};
    span.name = name_add(&names, kernel);
    enum work_class work_class = class_of(&rules, &names, &span);

    span_rules_free(&rules);
    intern_free(&names);
    return work_class;
}
