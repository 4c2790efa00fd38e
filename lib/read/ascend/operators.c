#include "read/ascend/operators.h"

#include <math.h>

#include "read/ascend/kernel_facts.h"
#include "read/tensor.h"

/* Those past `count` are all zero. */
struct operands {
    size_t count;
    struct tensor tensors[MAX_OPERANDS];
    struct str formats[MAX_OPERANDS];
};

struct kernel {
    struct operands in, out;
};

/* A matrix in tiles, (columns / 16, rows / 16, 16, 16), as the plain one that it stands for. */
static void untile(struct tensor *tensor)
{
    if (tensor->rank < 4)
        return;

    double rows = tensor_from_end(tensor, 3) * tensor_from_end(tensor, 2);
    double columns = tensor_from_end(tensor, 4) * tensor_from_end(tensor, 1);
    tensor->rank -= 2;
    tensor->dims[tensor->rank - 2] = rows;
    tensor->dims[tensor->rank - 1] = columns;
}

/* The three lists have an item for each operand. One with no shape was not given, or is a single number. */
static void read_operands(struct operands *operands, struct str shapes, struct str dtypes, struct str formats)
{
    struct str shape, digits;
    for (; operands->count < MAX_OPERANDS && str_split(&shapes, ";", &shape); operands->count++) {
        struct str dtype = STR(""), *format = &operands->formats[operands->count];
        str_split(&dtypes, ";", &dtype);
        str_split(&formats, ";", format);

        struct tensor *tensor = &operands->tensors[operands->count];
        *tensor = tensor_of_type(dtype);
        tensor->is_given = shape.n > 0;
        while (tensor->is_given && str_split(&shape, ",", &digits))
            tensor_add_dimension(tensor, digits);

        if (str_ends(*format, "FRACTAL_NZ"))
            untile(tensor);
    }

    /* What did not fit would be missing from the bytes. */
    if (str_split(&shapes, ";", &shape))
        operands->tensors[0].is_strange = true;
}

/* The shapes do not say which operand is transposed, but the output settles the three dimensions. */
static enum work_flaw read_product(const struct kernel *kernel, struct call_work *work)
{
    const struct tensor *left = &kernel->in.tensors[0], *right = left + 1, *bias = left + 2;
    const struct tensor *output = &kernel->out.tensors[0];
    if (left->rank < 2 || right->rank < 2 || output->rank < 2)
        return FLAW_STRANGE_SHAPES;

    struct matmul_work *product = &work->matmul;
    product->m = tensor_from_end(output, 2);
    product->n = tensor_from_end(output, 1);
    if (tensor_from_end(left, 2) == product->m)
        product->k = tensor_from_end(left, 1);
    else if (tensor_from_end(left, 1) == product->m)
        product->k = tensor_from_end(left, 2);
    else
        return FLAW_STRANGE_SHAPES;
    if (tensor_product(right, right->rank - 2, right->rank) != product->k * product->n)
        return FLAW_STRANGE_SHAPES;

    /* Two plain matrices have several results only where groups divide their inner dimension. */
    bool divides_depth = left->rank == 2 && right->rank == 2;
    product->batch = divides_depth ? 1 : tensor_product(output, 0, output->rank - 2);
    if (kernel->in.count == 3 && bias->rank == 1 && bias->dims[0] == product->n)
        product->additions = tensor_elements(output);
    return FLAW_NONE;
}

/* The dimensions of the softmax's maxima, which both passes have. */
enum { BATCH, HEADS, QUERIES, MAXIMA_RANK = 4, MAXIMA_WIDTH = 8 };

static const struct tensor *find_maxima(const struct operands *operands, size_t first)
{
    for (const struct tensor *it = operands->tensors + first; it < operands->tensors + operands->count; it++)
        if (it->rank == MAXIMA_RANK && tensor_from_end(it, 1) == MAXIMA_WIDTH &&
            it->precision == PRECISION_FP32)
            return it;
    return NULL;
}

/* The index of the sequence in the layouts SBH, BSH, BSND and BNSD; the rank where none fits. */
static size_t find_sequence(const struct tensor *query, const struct tensor *maxima)
{
    double batch = maxima->dims[BATCH], heads = maxima->dims[HEADS], queries = maxima->dims[QUERIES];
    const double *dims = query->dims;

    if (query->rank == 3 && dims[0] == queries && dims[1] == batch)
        return 0;
    if (query->rank >= 3 && dims[0] == batch && dims[1] == queries)
        return 1;
    if (query->rank == 4 && dims[0] == batch && dims[1] == heads && dims[2] == queries)
        return 2;
    return query->rank;
}

/* The profile does not give the mode. But the causal modes take a mask of one fixed size, whatever the
 * lengths, and of any other mask the kernel may skip any part. */
static enum work_flaw read_mask(const struct operands *in, struct attention_work *attention)
{
    enum { CAUSAL_MASK_SIZE = 2048 };

    for (const struct tensor *mask = in->tensors; mask < in->tensors + in->count; mask++) {
        if (mask->rank < 2 || mask->width != 1 || mask->precision != PRECISION_OTHER)
            continue;

        attention->causal =
            mask->rank == 2 && mask->dims[0] == CAUSAL_MASK_SIZE && mask->dims[1] == CAUSAL_MASK_SIZE;
        bool is_clear = attention->queries == attention->keys && attention->queries != CAUSAL_MASK_SIZE;
        return attention->causal && is_clear ? FLAW_NONE : FLAW_NOT_RECORDED;
    }
    return FLAW_NONE;
}

static enum work_flaw read_either_attention(const struct kernel *kernel, bool backward,
                                            struct call_work *work)
{
    enum { AFTER_GRADIENT = 4 };
    const struct tensor *query = &kernel->in.tensors[0], *key = query + 1, *value = query + 2;
    const struct tensor *maxima =
        backward ? find_maxima(&kernel->in, AFTER_GRADIENT) : find_maxima(&kernel->out, 0);

    /* Sequences that are packed into one have maxima of three dimensions, and their lengths in a tensor. */
    if (!maxima)
        return FLAW_NOT_RECORDED;

    size_t sequence = find_sequence(query, maxima);
    if (sequence == query->rank || key->rank != query->rank || value->rank != query->rank)
        return FLAW_STRANGE_SHAPES;

    struct attention_work *attention = &work->attention;
    *attention =
        (struct attention_work){.batch = maxima->dims[BATCH],
                                .heads = maxima->dims[HEADS],
                                .queries = maxima->dims[QUERIES],
                                .keys = key->dims[sequence],
                                .depth = tensor_elements(query) / tensor_product(maxima, 0, QUERIES + 1),
                                .backward = backward};
    attention->key_heads = tensor_elements(key) / (attention->batch * attention->keys * attention->depth);
    attention->value_depth = attention->depth * tensor_elements(value) / tensor_elements(key);
    if (fmod(attention->depth, 1) != 0 || fmod(attention->heads, attention->key_heads) != 0)
        return FLAW_STRANGE_SHAPES;

    return read_mask(&kernel->in, attention);
}

static enum work_flaw read_forward_attention(const struct kernel *kernel, struct call_work *work)
{
    return read_either_attention(kernel, false, work);
}

static enum work_flaw read_backward_attention(const struct kernel *kernel, struct call_work *work)
{
    return read_either_attention(kernel, true, work);
}

struct laid_out {
    const struct tensor *tensor;
    struct str format;
};

static struct laid_out operand_at(const struct operands *operands, size_t index)
{
    return (struct laid_out){&operands->tensors[index], operands->formats[index]};
}

/* In blocks, an image is (N, C / C0, H, W, C0) and a filter (C / C0 x H x W, filters / 16, 16, C0). */
static enum work_flaw read_blocked_filter(const struct tensor *input, const struct tensor *filter,
                                          const struct tensor *output, struct convolution_work *convolution)
{
    enum { BLOCKS = 1, IMAGE_RANK = 5, FILTER_RANK = 4 };
    if (input->rank != IMAGE_RANK || output->rank != IMAGE_RANK || filter->rank != FILTER_RANK)
        return FLAW_STRANGE_SHAPES;

    /* A single block may be mostly padding, and a filter with groups is packed in a way of its own. */
    double channels = output->dims[BLOCKS] * tensor_from_end(output, 1);
    double spare_filters = filter->dims[1] * filter->dims[2] - channels;
    if (input->dims[BLOCKS] == 1 || output->dims[BLOCKS] == 1 || spare_filters < 0 ||
        spare_filters >= filter->dims[2])
        return FLAW_NOT_RECORDED;

    convolution->taps = filter->dims[0] * tensor_from_end(filter, 1);
    return FLAW_NONE;
}

/* All three passes meet the same three tensors, or their gradients. */
static enum work_flaw read_pass(struct laid_out input, struct laid_out filter, struct laid_out output,
                                struct call_work *work)
{
    work->convolution = (struct convolution_work){.elements = tensor_elements(output.tensor), .passes = 1};
    if (str_ends(filter.format, "FRACTAL_Z"))
        return read_blocked_filter(input.tensor, filter.tensor, output.tensor, &work->convolution);

    bool is_plain = str_ends(filter.format, "NCHW") || str_ends(filter.format, "NCDHW");
    if (!is_plain || !str_equal(filter.format, output.format))
        return FLAW_NOT_RECORDED;
    if (filter.tensor->rank < 2 || filter.tensor->dims[0] != output.tensor->dims[1])
        return FLAW_STRANGE_SHAPES;

    work->convolution.taps = tensor_product(filter.tensor, 1, filter.tensor->rank);
    return FLAW_NONE;
}

static enum work_flaw read_forward_convolution(const struct kernel *kernel, struct call_work *work)
{
    const struct operands *in = &kernel->in;
    enum work_flaw flaw = read_pass(operand_at(in, 0), operand_at(in, 1), operand_at(&kernel->out, 0), work);
    if (in->tensors[2].is_given)
        work->convolution.additions = work->convolution.elements;
    return flaw;
}

static enum work_flaw read_input_gradient(const struct kernel *kernel, struct call_work *work)
{
    /* The first input only holds the size of the result. */
    work->dtype = kernel->in.tensors[1].dtype;
    work->precision = kernel->in.tensors[1].precision;
    return read_pass(operand_at(&kernel->out, 0), operand_at(&kernel->in, 1), operand_at(&kernel->in, 2),
                     work);
}

static enum work_flaw read_filter_gradient(const struct kernel *kernel, struct call_work *work)
{
    return read_pass(operand_at(&kernel->in, 0), operand_at(&kernel->out, 0), operand_at(&kernel->in, 2),
                     work);
}

static enum work_flaw read_fill(const struct kernel *kernel, struct call_work *work)
{
    work->bytes = tensors_bytes(kernel->out.tensors, kernel->out.count);
    return FLAW_NONE;
}

/* It reads only the part that it writes. */
static enum work_flaw read_slice(const struct kernel *kernel, struct call_work *work)
{
    work->bytes = 2 * tensors_bytes(kernel->out.tensors, kernel->out.count);
    return FLAW_NONE;
}

static const struct kernel_row {
    const char *types; /* divided by spaces */
    enum work_model model;
    /* Optional: reads the dimensions, and corrects the bytes where they are not those of all operands. */
    enum work_flaw (*read)(const struct kernel *kernel, struct call_work *work);
} rows[] = {
    {"MatMul MatMulV2 MatMulV3 BatchMatMul BatchMatMulV2 BatchMatMulV3 GemmV2 GemmV3 GroupedMatmul "
     "QuantBatchMatmulV3 WeightQuantBatchMatmulV2",
     MODEL_MATMUL, read_product},
    {"FlashAttentionScore", MODEL_ATTENTION, read_forward_attention},
    {"FlashAttentionScoreGrad", MODEL_ATTENTION, read_backward_attention},
    {"Conv2D Conv2DV2 Conv3D Conv3DV2", MODEL_CONVOLUTION, read_forward_convolution},
    {"Conv2DBackpropInput Conv2DTranspose Conv3DBackpropInput Conv3DBackpropInputV2", MODEL_CONVOLUTION,
     read_input_gradient},
    {"Conv2DBackpropFilter Conv3DBackpropFilter Conv3DBackpropFilterV2", MODEL_CONVOLUTION,
     read_filter_gradient},

    {"Add Adds AddN Axpy Sub Mul Muls Div RealDiv Pow Pows Square Sqrt Rsqrt Reciprocal Neg Abs Exp Log Sin "
     "Cos "
     "Tanh TanhGrad Sigmoid SigmoidGrad Relu ReluGrad Gelu GeluV2 GeluGrad GeluGradV2 FastGelu FastGeluGrad "
     "Swish "
     "SwishGrad SwiGlu SwiGluGrad Maximum Minimum ClipByValue ClipByValueV2 Addcmul Addcdiv Lerp Equal "
     "NotEqual "
     "Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalNot Select SelectV2 MaskedFill "
     "DropOutDoMask RotaryMul RotaryMulGrad RotaryPositionEmbedding",
     MODEL_ELEMENTWISE},
    {"ReduceSum ReduceSumD ReduceMean ReduceMeanD ReduceMax ReduceMin ReduceProd ReduceAll ReduceAny "
     "LpNormV2 "
     "ArgMaxV2 ArgMaxWithValue ArgMinWithValue",
     MODEL_REDUCTION},
    {"RmsNorm RmsNormGrad AddRmsNorm LayerNorm LayerNormV3 LayerNormV4 LayerNormGrad LayerNormGradV3 "
     "AddLayerNorm "
     "GroupNorm GroupNormV2 GroupNormGrad BatchNorm BatchNormV3 BatchNormGrad BNTrainingReduce "
     "BNTrainingUpdate "
     "BNTrainingReduceGrad BNTrainingUpdateGrad SoftmaxV2 SoftmaxGrad LogSoftmaxV2 LogSoftmaxGrad",
     MODEL_NORM},
    {"Cast TensorMove Transpose TransData ConcatD ConcatV2 Pack SplitV SplitVD BroadcastTo Tile", MODEL_COPY},
    {"ZerosLike OnesLike Fill Fills", MODEL_COPY, read_fill},
    {"Slice StridedSlice AsStrided GatherV2 GatherV3", MODEL_COPY, read_slice},
};

static enum work_flaw read_kernel(const struct kernel *kernel, const struct kernel_row *row,
                                  struct call_work *work)
{
    const struct operands *in = &kernel->in, *out = &kernel->out;
    if (tensors_are_strange(in->tensors, in->count) || tensors_are_strange(out->tensors, out->count))
        return FLAW_STRANGE_SHAPES;

    work->bytes = tensors_bytes(in->tensors, in->count) + tensors_bytes(out->tensors, out->count);
    return row->read ? row->read(kernel, work) : FLAW_NONE;
}

void ascend_describe_kernel(struct described_call *call, const struct json_value *operands)
{
    struct str parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        parts[i] = json_member(operands, operand_part_names[i]).text;

    call->is_one_kernel = true;
    call->op = parts[PART_TYPE];
    if (json_member(operands, operand_part_names[PART_SHAPES]).type == JSON_STRING)
        call->shapes = parts[PART_SHAPES];

    struct kernel kernel = {0};
    read_operands(&kernel.in, call->shapes, parts[PART_DTYPES], parts[PART_FORMATS]);
    read_operands(&kernel.out, parts[PART_OUT_SHAPES], parts[PART_OUT_DTYPES], parts[PART_OUT_FORMATS]);

    struct call_work *work = &call->work;
    *work =
        (struct call_work){.dtype = kernel.in.tensors[0].dtype, .precision = kernel.in.tensors[0].precision};
    for (const struct kernel_row *row = rows; row < rows + COUNT_OF(rows) && !work->model; row++) {
        if (!is_among_words(call->op, row->types))
            continue;

        work->model = row->model;
        work->flaw = parts[PART_DTYPES].n ? read_kernel(&kernel, row, work) : FLAW_NO_SHAPES;
    }
}
