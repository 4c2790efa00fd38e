/* The table of PyTorch's operators. The indexes are those of their signatures, in native_functions.yaml and
 * in flash_attn_interface.py. Only an operator that launches kernels itself needs a row. */
#include "read/kineto/operators.h"

#include "read/classes.h"
#include "read/name_memo.h"

// clang-format off
static const struct operator_row rows[] = {
    {"mm bmm", MODEL_MATMUL, .matmul = {.out_dtype = 2}},
    {"mv", MODEL_MATMUL, .matmul = {.left = 0}},
    {"addmm baddbmm", MODEL_MATMUL, .matmul = {.left = 1, .out_dtype = 3, .has_factors = true}},
    {"addmv _addmm_activation", MODEL_MATMUL, .matmul = {.left = 1}},
    {"addbmm", MODEL_MATMUL, .matmul = {.left = 1, .sums_batch = true}},
    {"_int_mm", MODEL_MATMUL, .matmul = {.widens = true}},
    {"_scaled_mm", MODEL_MATMUL, .matmul = {.bias = 4, .out_dtype = 6}},
    {"_scaled_mm_v2", MODEL_MATMUL, .matmul = {.bias = 8, .out_dtype = 9}},
    {"_grouped_mm", MODEL_MATMUL, .matmul = {.bias = 3, .out_dtype = 4, .grouped = true}},
    {"_scaled_grouped_mm", MODEL_MATMUL, .matmul = {.bias = 5, .out_dtype = 7, .grouped = true}},
    {"_scaled_grouped_mm_v2", MODEL_MATMUL, .matmul = {.bias = 9, .out_dtype = 10, .grouped = true}},

    {"_flash_attention_forward", MODEL_ATTENTION,
     .attention = {.lengths = 3, .causal = 8, .window = 11, .has_right_window = true, .from_last_key = true}},
    {"_flash_attention_backward", MODEL_ATTENTION,
     .attention = {.query = 1, .lengths = 6, .causal = 11, .window = 15, .has_right_window = true, .from_last_key = true}},
    {"_efficient_attention_forward", MODEL_ATTENTION,
     .attention = {.bias = 3, .lengths = 4, .mask_type = 9, .window = 13}},
    {"_efficient_attention_backward", MODEL_ATTENTION,
     .attention = {.query = 1, .bias = 4, .lengths = 6, .mask_type = 14, .window = 18}},
    {"_cudnn_attention_forward", MODEL_ATTENTION,
     .attention = {.bias = 3, .lengths = 4, .causal = 10, .heads_first = true}},
    {"_cudnn_attention_backward _scaled_dot_product_cudnn_attention_backward", MODEL_ATTENTION,
     .attention = {.query = 1, .bias = 8, .lengths = 9, .causal = 14, .heads_first = true}},
    {"_scaled_dot_product_cudnn_attention _scaled_dot_product_efficient_attention", MODEL_ATTENTION,
     .attention = {.bias = 3, .causal = 6, .heads_first = true}},
    {"_scaled_dot_product_efficient_attention_backward", MODEL_ATTENTION,
     .attention = {.query = 1, .bias = 4, .causal = 11, .heads_first = true}},
    {"_scaled_dot_product_flash_attention", MODEL_ATTENTION,
     .attention = {.causal = 4, .heads_first = true, .from_last_key = true}},
    {"_scaled_dot_product_flash_attention_backward", MODEL_ATTENTION,
     .attention = {.query = 1, .causal = 11, .heads_first = true, .from_last_key = true}},
    {"_scaled_dot_product_fused_attention_overrideable", MODEL_ATTENTION,
     .attention = {.bias = 3, .causal = 5, .heads_first = true}},
    {"_scaled_dot_product_fused_attention_overrideable_backward", MODEL_ATTENTION,
     .attention = {.query = 1, .bias = 4, .causal = 13, .heads_first = true}},
    {"flash_attn::_flash_attn_forward", MODEL_ATTENTION,
     .attention = {.causal = 5, .window = 6, .has_right_window = true, .from_last_key = true}},
    {"flash_attn::_flash_attn_backward", MODEL_ATTENTION,
     .attention = {.query = 1, .causal = 11, .window = 12, .has_right_window = true, .from_last_key = true}},
    {"flash_attn::_flash_attn_varlen_forward", MODEL_ATTENTION,
     .attention = {.lengths = 3, .causal = 9, .window = 10, .has_right_window = true, .from_last_key = true}},
    {"flash_attn::_flash_attn_varlen_backward", MODEL_ATTENTION,
     .attention = {.query = 1, .lengths = 9, .causal = 15, .window = 16, .has_right_window = true, .from_last_key = true}},

    {"convolution _convolution convolution_overrideable", MODEL_CONVOLUTION,
     .convolution = {.bias = 2, .stride = 3, .padding = 4, .dilation = 5, .transposed = 6, .output_padding = 7}},
    {"convolution_backward", MODEL_CONVOLUTION, .convolution = {.input = 1, .transposed = 7, .wanted = 10}},
    {"convolution_backward_overrideable", MODEL_CONVOLUTION,
     .convolution = {.input = 1, .transposed = 6, .wanted = 9}},
    {"cudnn_convolution", MODEL_CONVOLUTION, .convolution = {.padding = 2, .stride = 3, .dilation = 4}},
    {"cudnn_convolution_transpose", MODEL_CONVOLUTION,
     .convolution = {.padding = 2, .output_padding = 3, .stride = 4, .dilation = 5, .is_transposed = true}},
    {"miopen_convolution miopen_depthwise_convolution", MODEL_CONVOLUTION,
     .convolution = {.bias = 2, .padding = 3, .stride = 4, .dilation = 5}},
    {"miopen_convolution_transpose", MODEL_CONVOLUTION,
     .convolution = {.bias = 2, .padding = 3, .output_padding = 4, .stride = 5, .dilation = 6, .is_transposed = true}},
    {"cudnn_convolution_relu miopen_convolution_relu", MODEL_CONVOLUTION,
     .convolution = {.bias = 2, .stride = 3, .padding = 4, .dilation = 5}},
    {"cudnn_convolution_add_relu miopen_convolution_add_relu", MODEL_CONVOLUTION,
     .convolution = {.bias = 4, .stride = 5, .padding = 6, .dilation = 7}},
    {"_conv_depthwise2d conv_depthwise3d", MODEL_CONVOLUTION,
     .convolution = {.bias = 3, .stride = 4, .padding = 5, .dilation = 6}},

    {"abs neg exp exp2 expm1 log log2 log1p sqrt rsqrt reciprocal sin cos tanh sigmoid erf sign floor ceil round "
     "relu relu6 leaky_relu elu gelu silu mish softplus hardtanh hardswish hardsigmoid threshold nan_to_num "
     "bitwise_not", MODEL_ELEMENTWISE, .traffic = {.inputs = 1}},
    {"add sub rsub mul div pow remainder fmod maximum minimum clamp_min clamp_max bitwise_and bitwise_or "
     "bitwise_xor masked_fill threshold_backward gelu_backward silu_backward sigmoid_backward tanh_backward "
     "leaky_relu_backward hardtanh_backward hardswish_backward hardsigmoid_backward native_dropout_backward",
     MODEL_ELEMENTWISE, .traffic = {.inputs = 2}},
    {"addcmul addcdiv lerp where clamp", MODEL_ELEMENTWISE, .traffic = {.inputs = 3}},
    {"isnan logical_not", MODEL_ELEMENTWISE, .traffic = {.inputs = 1, .output = OUTPUT_BOOL}},
    {"eq ne lt le gt ge logical_and logical_or", MODEL_ELEMENTWISE, .traffic = {.inputs = 2, .output = OUTPUT_BOOL}},

    {"sum nansum mean prod", MODEL_REDUCTION,
     .traffic = {.inputs = 1, .dims = 1, .takes_dtype = true, .output = OUTPUT_REDUCED}},
    {"amax amin all any", MODEL_REDUCTION,
     .traffic = {.inputs = 1, .dims = 1, .output = OUTPUT_REDUCED}},
    {"norm linalg_vector_norm", MODEL_REDUCTION, .traffic = {.inputs = 1, .dims = 2, .output = OUTPUT_REDUCED}},

    {"_softmax _log_softmax", MODEL_NORM, .traffic = {.inputs = 1, .to_float = 2, .output = OUTPUT_LIKE_FIRST}},
    {"_softmax_backward_data _log_softmax_backward_data", MODEL_NORM,
     .traffic = {.inputs = 2, .output = OUTPUT_LIKE_FIRST}},
    {"native_layer_norm native_group_norm _fused_rms_norm native_batch_norm _native_batch_norm_legit "
     "cudnn_batch_norm miopen_batch_norm", MODEL_NORM, .traffic = {.inputs = 5, .output = OUTPUT_LIKE_FIRST}},
    {"native_layer_norm_backward native_group_norm_backward _fused_rms_norm_backward native_batch_norm_backward "
     "cudnn_batch_norm_backward miopen_batch_norm_backward", MODEL_NORM,
     .traffic = {.inputs = 7, .output = OUTPUT_LIKE_FIRST}},

    {"copy", MODEL_COPY, .traffic = {.inputs = 2, .output = OUTPUT_OVER_FIRST}},
    {"fill zero", MODEL_COPY, .traffic = {.inputs = 1, .output = OUTPUT_OVER_FIRST}},
};
// clang-format on

static unsigned find_row_index(struct str op)
{
    unsigned index = 0;
    while (index < COUNT_OF(rows) && !is_among_words(op, rows[index].names))
        index++;
    return index;
}

static const struct operator_row *row_of(struct str op)
{
    static struct name_memo memo = {find_row_index};

    /* One that works in place ends in an underscore, and does as much as the other. */
    if (str_starts(op, "aten::"))
        op = str_after(op, strlen("aten::"));
    else if (!str_find(op, "::"))
        return NULL;
    if (str_ends(op, "_"))
        op.n--;

    unsigned index = name_memo_ask(&memo, op);
    return index < COUNT_OF(rows) ? &rows[index] : NULL;
}

bool pytorch_needs_values(struct str op)
{
    const struct operator_row *row = row_of(op);
    if (!row)
        return class_named(op) == CLASS_ATTENTION; /* for the lengths of a packed batch */
    if (row->model == MODEL_NORM)
        return row->traffic.to_float;
    if (row->model == MODEL_MATMUL)
        return row->matmul.out_dtype;
    return row->model == MODEL_ATTENTION || row->model == MODEL_CONVOLUTION || row->model == MODEL_REDUCTION;
}

/* A list of tensors has no data type, and counts as none. */
static struct tensor tensor_from(const struct json_value *dims, struct str dtype, bool has_dtypes)
{
    bool is_tensor = !str_starts(dtype, "Scalar") && !str_ends(dtype, "List") && (dtype.n || !has_dtypes);
    if (!is_tensor || dims->type != JSON_ARRAY)
        return (struct tensor){.is_strange = is_tensor};

    struct tensor tensor = tensor_of_type(dtype);
    struct json_value dim;
    for (struct json_walk walk = json_walk(dims); json_step(&walk, NULL, &dim);)
        tensor_add_dimension(&tensor, dim.text);

    /* With no data types, a number looks like a tensor with no dimensions. */
    tensor.is_given = has_dtypes || tensor.rank;
    return tensor;
}

/* Returns whether it is a list. */
static bool list_texts(const struct json_value *operands, const char *name, struct str texts[MAX_OPERANDS])
{
    struct json_value list = json_member(operands, name), item;
    if (list.type != JSON_ARRAY)
        return false;

    struct json_walk walk = json_walk(&list);
    for (size_t i = 0; i < MAX_OPERANDS && json_step(&walk, NULL, &item); i++)
        texts[i] = item.text;
    return true;
}

static void read_inputs(struct inputs *in, const struct json_value *shapes, const struct json_value *operands)
{
    struct str dtypes[MAX_OPERANDS] = {0};
    bool has_dtypes = list_texts(operands, "dtypes", dtypes);
    in->has_values = list_texts(operands, "values", in->values);
    if (shapes->type != JSON_ARRAY)
        return;

    struct json_value dims;
    struct json_walk walk = json_walk(shapes);
    for (; in->count < MAX_OPERANDS && json_step(&walk, NULL, &dims); in->count++)
        in->tensors[in->count] = tensor_from(&dims, dtypes[in->count], has_dtypes);
}

/* The input whose data type stands for the call: the first tensor, unless that only chooses or is added. */
static const struct tensor *main_input(const struct inputs *in, const struct operator_row *row)
{
    if (row && row->model == MODEL_MATMUL)
        return &in->tensors[row->matmul.left];

    const struct tensor *first = NULL;
    for (const struct tensor *tensor = in->tensors; tensor < in->tensors + in->count; tensor++) {
        if (tensor->is_given && !str_is(tensor->dtype, "bool"))
            return first && !tensor->rank ? first : tensor;
        if (tensor->is_given && !first)
            first = tensor;
    }
    return first ? first : in->tensors;
}

static enum work_flaw read_dimensions(const struct inputs *in, const struct operator_row *row,
                                      struct call_work *work)
{
    if (!in->count)
        return FLAW_NO_SHAPES;
    if (tensors_are_strange(in->tensors, in->count))
        return FLAW_STRANGE_SHAPES;

    if (row->model == MODEL_MATMUL)
        return read_matmul(in, row->matmul, work);
    if (row->model == MODEL_ATTENTION)
        return read_attention(in, row->attention, work);
    if (row->model == MODEL_CONVOLUTION)
        return read_convolution(in, row->convolution, work);
    return read_traffic(in, row->traffic, work);
}

struct call_work pytorch_work(struct str op, const struct json_value *shapes,
                              const struct json_value *operands)
{
    const struct operator_row *row = row_of(op);
    struct inputs in = {0};
    read_inputs(&in, shapes, operands);

    const struct tensor *input = main_input(&in, row);
    struct call_work work = {.dtype = input->dtype, .precision = input->precision};
    if (row) {
        work.model = row->model;
        work.flaw = read_dimensions(&in, row, &work);
    }
    return work;
}

struct packed_batch pytorch_packed_batch(const struct json_value *shapes, const struct json_value *operands)
{
    struct inputs in = {0};
    read_inputs(&in, shapes, operands);
    return read_packed_batch(&in);
}
