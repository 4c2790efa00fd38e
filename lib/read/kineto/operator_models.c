/* From the inputs of PyTorch's operators to the dimensions of their work. */
#include <math.h>

#include "base/number.h"
#include "read/kineto/operators.h"

/* The tensor at an optional index. */
static const struct tensor *optional(const struct inputs *in, uint8_t index)
{
    static const struct tensor absent;
    return index && in->tensors[index].is_given && in->tensors[index].rank ? &in->tensors[index] : &absent;
}

/* An item of "[1, 2]"; a lone one, as in "[1]" or "1", stands for all. Empty when there is none. */
static struct str item_of(struct str list, size_t index)
{
    if (str_starts(list, "[") && str_ends(list, "]"))
        list = (struct str){list.p + 1, list.n - 2};
    if (!list.n || !str_find(list, ","))
        return list;

    struct str item;
    for (size_t i = 0; str_split(&list, ",", &item); i++)
        if (i == index)
            return str_trim(item);
    return STR("");
}

/* NAN when it is no whole number. */
static double number_of(struct str list, size_t index)
{
    int64_t number = parse_int(item_of(list, index));
    return number == NONE ? NAN : (double)number;
}

static bool is_truth_value(struct str value)
{
    return str_is(value, "True") || str_is(value, "False");
}

/* `number` is one of c10's ScalarType. NAN for any other. */
static double width_of_type(struct str number)
{
    /* Byte, Char, Short, Int, Long, Half, Float, Double */
    static const double widths[] = {1, 1, 2, 4, 8, 2, 4, 8};
    enum { BFLOAT16 = 15, FIRST_FLOAT8 = 23, LAST_FLOAT8 = 26 };

    int64_t type = parse_int(number);
    if (type >= 0 && type < (int64_t)COUNT_OF(widths))
        return widths[type];
    if (type == BFLOAT16)
        return 2;
    return type >= FIRST_FLOAT8 && type <= LAST_FLOAT8 ? 1 : NAN;
}

/* Of an element of the product. */
static double product_width(const struct inputs *in, struct matmul_inputs at)
{
    if (at.widens)
        return sizeof(int32_t);

    /* addmm has two numbers after its matrices, and addmm.dtype has three. */
    size_t last = at.has_factors ? at.out_dtype + 2U : at.out_dtype;
    if (!at.out_dtype || !in->values[last].n)
        return in->tensors[at.left].width;
    return width_of_type(in->values[at.out_dtype]);
}

/* An operand of two dimensions in a grouped product holds all groups, one after the other. Where both do, the
 * groups divide the inner dimension, and each has a result of its own: the offsets, a tensor of int32, count
 * them.
 */
static double count_results(const struct inputs *in, struct matmul_inputs at,
                            const struct matmul_work *product)
{
    bool divides_depth = at.grouped && in->tensors[0].rank == 2 && in->tensors[1].rank == 2;
    if (!divides_depth)
        return at.sums_batch ? 1 : product->batch;

    for (size_t i = 2; i < in->count; i++)
        if (in->tensors[i].rank == 1 && str_is(in->tensors[i].dtype, "int32"))
            return in->tensors[i].dims[0];
    return NAN;
}

enum work_flaw read_matmul(const struct inputs *in, struct matmul_inputs at, struct call_work *work)
{
    const struct tensor *left = &in->tensors[at.left];
    struct tensor right = in->tensors[at.left + 1];
    if (right.rank == 1) /* a vector is a matrix of one column */
        right.dims[right.rank++] = 1;

    if (left->rank < 2 || left->rank > 3 || right.rank < 2 || right.rank > 3 ||
        tensor_from_end(left, 1) != tensor_from_end(&right, 2))
        return FLAW_STRANGE_SHAPES;

    bool is_batch = left->rank == 3 && right.rank == 3;
    if ((is_batch && left->dims[0] != right.dims[0]) || (left->rank != right.rank && !at.grouped))
        return FLAW_STRANGE_SHAPES;

    struct matmul_work *product = &work->matmul;
    *product = (struct matmul_work){.batch = is_batch ? left->dims[0] : 1,
                                    .m = tensor_from_end(left, 2),
                                    .n = tensor_from_end(&right, 1),
                                    .k = tensor_from_end(left, 1)};
    if (left->precision == PRECISION_FP4) /* each element holds two numbers of a row */
        product->k *= 2;

    const struct tensor *bias = at.left ? &in->tensors[0] : optional(in, at.bias);
    double results = count_results(in, at, product) * product->m * product->n;
    if (bias->is_given)
        product->additions = results;

    work->bytes =
        tensor_bytes(left) + tensor_bytes(&right) + tensor_bytes(bias) + results * product_width(in, at);
    return isnan(product->additions) ? FLAW_STRANGE_SHAPES : FLAW_NONE;
}

static enum work_flaw read_mask(const struct inputs *in, struct attention_inputs at,
                                struct attention_work *attention)
{
    enum { NO_MASK, FROM_FIRST_KEY, FROM_LAST_KEY }; /* the values of custom_mask_type */

    if (at.mask_type) {
        int64_t type = parse_int(in->values[at.mask_type]);
        if (type < NO_MASK || type > FROM_LAST_KEY)
            return FLAW_NOT_RECORDED;
        attention->causal = type != NO_MASK;
        attention->from_last_key = type == FROM_LAST_KEY;
    } else {
        if (!is_truth_value(in->values[at.causal]))
            return FLAW_NOT_RECORDED;
        attention->causal = str_is(in->values[at.causal], "True");
        attention->from_last_key = at.from_last_key;
    }

    /* FlashAttention's causal mask is a right window of 0, however it was asked for. */
    double right = at.has_right_window && !attention->causal ? number_of(in->values[at.window + 1], 0) : NAN;
    if (right == 0)
        attention->causal = true;
    if (right > 0 && right < attention->keys - 1)
        return FLAW_NOT_RECORDED;

    /* The kernels skip what lies outside a sliding window in blocks of their own choice. */
    double window = at.window ? number_of(in->values[at.window], 0) : NAN;
    bool slides = at.has_right_window ? window >= 0 : window > 0;
    return slides && window < attention->keys - 1 ? FLAW_NOT_RECORDED : FLAW_NONE;
}

/* Sequences that are packed into one have no batch, and their lengths are in a tensor. One alone fills it
 * all. */
static bool unpack_only_sequence(const struct tensor *lengths, struct tensor *tensor)
{
    if (tensor_elements(lengths) != 2)
        return false;

    if (tensor->rank == 3) {
        memmove(tensor->dims + 1, tensor->dims, tensor->rank++ * sizeof *tensor->dims);
        tensor->dims[0] = 1;
    }
    return true;
}

enum work_flaw read_attention(const struct inputs *in, struct attention_inputs at, struct call_work *work)
{
    enum { BATCH, DEPTH = 3, RANK };
    struct tensor query = in->tensors[at.query], key = in->tensors[at.query + 1],
                  value = in->tensors[at.query + 2];

    const struct tensor *lengths = optional(in, at.lengths);
    if (lengths->is_given && tensor_elements(lengths) > 0) {
        if (at.heads_first || !unpack_only_sequence(lengths, &query) ||
            !unpack_only_sequence(lengths, &key) || !unpack_only_sequence(lengths, &value))
            return FLAW_NOT_RECORDED;
    }

    size_t heads = at.heads_first ? 1 : 2, sequence = at.heads_first ? 2 : 1;
    if (query.rank != RANK || key.rank != RANK || value.rank != RANK ||
        query.dims[BATCH] != key.dims[BATCH] || query.dims[DEPTH] != key.dims[DEPTH] ||
        key.dims[sequence] != value.dims[sequence] || fmod(query.dims[heads], key.dims[heads]) != 0)
        return FLAW_STRANGE_SHAPES;

    work->attention = (struct attention_work){.batch = query.dims[BATCH],
                                              .heads = query.dims[heads],
                                              .key_heads = key.dims[heads],
                                              .queries = query.dims[sequence],
                                              .keys = key.dims[sequence],
                                              .depth = query.dims[DEPTH],
                                              .value_depth = value.dims[DEPTH],
                                              .backward = at.query > 0};

    /* The backward pass reads the output and its gradient, and writes a gradient for each input. */
    double output = tensor_product(&query, 0, DEPTH) * value.dims[DEPTH] * query.width;
    work->bytes = tensor_bytes(&query) + tensor_bytes(&key) + tensor_bytes(&value) + output;
    if (work->attention.backward)
        work->bytes *= 2;
    work->bytes += tensor_bytes(optional(in, at.bias));

    return read_mask(in, at, &work->attention);
}

/* The dimensions of a convolution's input, output and weight. The spatial ones follow. */
enum { SAMPLES, CHANNELS, FIRST_SPATIAL };

static enum work_flaw find_output(const struct inputs *in, struct convolution_inputs at, bool transposed,
                                  struct tensor *output)
{
    const struct tensor *input = &in->tensors[at.input], *weight = input + 1;
    double groups = input->dims[CHANNELS] / weight->dims[CHANNELS];
    *output = *input;
    output->dims[CHANNELS] = weight->dims[0];

    /* The number of groups follows the dilation, or in the general operator the output's padding. */
    if (transposed) {
        groups = number_of(in->values[MAX(at.dilation, at.output_padding) + 1], 0);
        output->dims[CHANNELS] = weight->dims[CHANNELS] * groups;
    }

    for (size_t i = FIRST_SPATIAL; i < input->rank; i++) {
        double stride = number_of(in->values[at.stride], i - FIRST_SPATIAL);
        double padding = number_of(in->values[at.padding], i - FIRST_SPATIAL);
        double reach = number_of(in->values[at.dilation], i - FIRST_SPATIAL) * (weight->dims[i] - 1) + 1;

        if (transposed)
            output->dims[i] = (input->dims[i] - 1) * stride - 2 * padding + reach +
                              number_of(in->values[at.output_padding], i - FIRST_SPATIAL);
        else
            output->dims[i] = floor((input->dims[i] + 2 * padding - reach) / stride) + 1;

        if (isnan(output->dims[i]))
            return FLAW_NOT_RECORDED;
        if (stride < 1 || output->dims[i] < 1)
            return FLAW_STRANGE_SHAPES;
    }
    return groups >= 1 && groups == floor(groups) ? FLAW_NONE : FLAW_STRANGE_SHAPES;
}

/* The gradient of the input needs the weight, and that of the weight needs the input. */
static enum work_flaw read_gradients(const struct inputs *in, struct convolution_inputs at,
                                     struct call_work *work)
{
    enum { OF_INPUT, OF_WEIGHT, OF_BIAS };
    const struct tensor *gradient = &in->tensors[0], *input = &in->tensors[at.input], *weight = input + 1;
    struct str wanted = in->values[at.wanted];
    if (!is_truth_value(item_of(wanted, OF_BIAS)))
        return FLAW_NOT_RECORDED;

    work->convolution.passes =
        str_is(item_of(wanted, OF_INPUT), "True") + str_is(item_of(wanted, OF_WEIGHT), "True");
    work->bytes =
        tensor_bytes(gradient) + work->convolution.passes * (tensor_bytes(input) + tensor_bytes(weight));

    if (str_is(item_of(wanted, OF_BIAS), "True")) {
        work->convolution.additions = tensor_elements(gradient);
        work->bytes += gradient->dims[CHANNELS] * gradient->width;
    }
    return FLAW_NONE;
}

enum work_flaw read_convolution(const struct inputs *in, struct convolution_inputs at, struct call_work *work)
{
    const struct tensor *input = &in->tensors[at.input], *weight = input + 1, *bias = optional(in, at.bias);
    bool is_backward = at.input > 0;
    if (input->rank <= FIRST_SPATIAL || weight->rank != input->rank || in->tensors[0].rank != input->rank)
        return FLAW_STRANGE_SHAPES;
    if (!in->has_values || (at.transposed && !is_truth_value(in->values[at.transposed])))
        return FLAW_NOT_RECORDED;

    bool transposed = at.is_transposed || (at.transposed && str_is(in->values[at.transposed], "True"));
    struct tensor output = in->tensors[0];
    enum work_flaw flaw = is_backward ? FLAW_NONE : find_output(in, at, transposed, &output);
    if (flaw)
        return flaw;

    /* The weight's first dimension is the channels of the side that is counted. */
    const struct tensor *counted = transposed ? input : &output;
    if (counted->dims[CHANNELS] != weight->dims[0])
        return FLAW_STRANGE_SHAPES;

    work->convolution = (struct convolution_work){.elements = tensor_elements(counted),
                                                  .taps = tensor_product(weight, CHANNELS, weight->rank),
                                                  .passes = 1,
                                                  .additions = bias->is_given ? tensor_elements(&output) : 0};
    if (is_backward)
        return read_gradients(in, at, work);

    work->bytes = tensor_bytes(input) + tensor_bytes(weight) + tensor_bytes(bias) + tensor_bytes(&output);
    return FLAW_NONE;
}

/* The shape to which the inputs broadcast, and the widest of their types; false if they do not fit together.
 */
static bool broadcast(const struct tensor *inputs, size_t count, struct tensor *output)
{
    *output = (struct tensor){.is_given = true};
    for (size_t i = 0; i < count; i++)
        output->rank = MAX(output->rank, inputs[i].rank);
    for (size_t i = 0; i < output->rank; i++)
        output->dims[i] = 1;

    for (const struct tensor *input = inputs; input < inputs + count; input++) {
        /* A lone number does not widen a tensor. */
        if (input->rank || !output->rank)
            output->width = fmax(output->width, input->width);

        for (size_t i = 0; i < input->rank; i++) {
            double *size = &output->dims[output->rank - input->rank + i];
            if (*size == 1)
                *size = input->dims[i];
            else if (input->dims[i] != 1 && input->dims[i] != *size)
                return false;
        }
    }
    return true;
}

/* The forms that name dimensions have `keepdim` after them. The others reduce all. */
static enum work_flaw reduce(const struct inputs *in, struct traffic_inputs at, struct tensor *output)
{
    bool names_dims = in->count > at.dims + 1U;
    if (names_dims && !in->has_values)
        return FLAW_NOT_RECORDED;
    if (!names_dims || !item_of(in->values[at.dims], 0).n) {
        output->rank = 0;
        return FLAW_NONE;
    }

    for (size_t i = 0; i < output->rank; i++) {
        double dim = number_of(in->values[at.dims], i);
        if (dim < 0)
            dim += (double)output->rank;
        if (dim >= 0 && dim < (double)output->rank)
            output->dims[(size_t)dim] = 1;
        else if (!isnan(dim))
            return FLAW_STRANGE_SHAPES;
    }
    return FLAW_NONE;
}

/* Of an element of a reduction's result. The type is the last input of sum(dtype), and follows `keepdim` in
 * the other forms. */
static double reduced_width(const struct inputs *in, struct traffic_inputs at)
{
    struct str type = in->values[in->count == 2 ? 1 : at.dims + 2], own = in->tensors[0].dtype;
    if (type.n)
        return width_of_type(type);

    bool counts = str_is(own, "bool") || str_starts(own, "int") || str_starts(own, "uint");
    return counts ? sizeof(int64_t) : in->tensors[0].width;
}

enum work_flaw read_traffic(const struct inputs *in, struct traffic_inputs at, struct call_work *work)
{
    struct tensor output = in->tensors[0];
    enum work_flaw flaw = FLAW_NONE;

    if (at.output == OUTPUT_BROADCAST || at.output == OUTPUT_BOOL) {
        if (!broadcast(in->tensors, at.inputs, &output))
            flaw = FLAW_STRANGE_SHAPES;
    } else if (at.output == OUTPUT_REDUCED) {
        flaw = reduce(in, at, &output);
    }
    if (at.output == OUTPUT_BOOL)
        output.width = 1;
    if (at.takes_dtype)
        output.width = reduced_width(in, at);
    if (at.to_float && str_is(in->values[at.to_float], "True"))
        output.width = sizeof(float);

    work->bytes = tensors_bytes(in->tensors, at.inputs);
    if (at.output != OUTPUT_OVER_FIRST)
        work->bytes += tensor_bytes(&output);

    /* Nothing was read that had a data type. */
    if (!work->dtype.n)
        work->bytes = NAN;
    return flaw;
}

static bool is_offsets(const struct tensor *tensor)
{
    return tensor->rank == 1 && tensor->dims[0] >= 2 && str_is(tensor->dtype, "int32");
}

/* FlashAttention, its copies in PyTorch and the functions around them differ in their signatures, but all
 * have cu_seqlens of the queries and the keys side by side, and max_seqlen of both as their first two whole
 * numbers. */
struct packed_batch read_packed_batch(const struct inputs *in)
{
    const struct tensor *query = NULL, *offsets = NULL;
    double max_queries = 0, max_keys = 0;

    for (size_t i = 0; i + 1 < in->count; i++) {
        const struct tensor *tensor = &in->tensors[i];
        if (!query && tensor->rank >= 3)
            query = tensor;
        if (!offsets && is_offsets(tensor))
            offsets = tensor;
        if (max_queries == 0 && parse_int(in->values[i]) > 0 && parse_int(in->values[i + 1]) > 0) {
            max_queries = (double)parse_int(in->values[i]);
            max_keys = (double)parse_int(in->values[i + 1]);
        }
    }
    if (!query || !offsets || max_queries == 0 || tensors_are_strange(in->tensors, in->count))
        return (struct packed_batch){0};

    double tokens = tensor_product(query, 0, query->rank - 2), others = offsets->dims[0] - 2;
    double longest = fmin(max_queries, tokens), pairs = longest * longest;
    if (others > 0)
        pairs += (tokens - longest) * (tokens - longest) / others;
    return (struct packed_batch){round_to_int(max_keys),
                                 tensor_from_end(query, 2) * pairs * max_keys / max_queries};
}
