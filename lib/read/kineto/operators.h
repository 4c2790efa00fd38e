/* What PyTorch's operators do with their inputs. operators.c has the table, and operator_models.c reads the
 * dimensions off the inputs. */
#ifndef READ_KINETO_OPERATORS_H
#define READ_KINETO_OPERATORS_H

#include "read/tensor.h"

/* Whether the operator's work depends on the values of its inputs, such as a stride, and not on shapes alone.
 */
bool pytorch_needs_values(struct str op);
/* `shapes` and `operands` are a span's, and may be null. The result may borrow from them. */
struct call_work pytorch_work(struct str op, const struct json_value *shapes,
                              const struct json_value *operands);
struct packed_batch pytorch_packed_batch(const struct json_value *shapes, const struct json_value *operands);

/* For the table and the models. */

/* Those past `count` are all zero. */
struct inputs {
    size_t count;
    struct tensor tensors[MAX_OPERANDS];
    struct str values[MAX_OPERANDS]; /* "True", "[2, 2]"; empty for a tensor and for None */
    bool has_values;
};

/* The indexes of an operator's inputs. Index 0 is never one of those that it may lack, so that 0 means that.
 */

struct matmul_inputs {
    uint8_t left; /* the right one follows; an input before them is added to the product */
    uint8_t bias, out_dtype;
    bool grouped, sums_batch, widens;
    bool has_factors; /* beta and alpha follow the matrices, or else `out_dtype` if the call has one */
};

struct attention_inputs {
    uint8_t query; /* key and value follow; an input before them is the gradient of a backward pass */
    uint8_t causal, mask_type, window, lengths, bias;
    bool has_right_window; /* it follows `window`, which is then the left one */
    bool heads_first;      /* batch, heads, sequence, depth; else the sequence comes before the heads */
    bool from_last_key;
};

struct convolution_inputs {
    uint8_t input; /* the weight follows; an input before them is the gradient of a backward pass */
    uint8_t bias, stride, padding, dilation, output_padding, transposed, wanted;
    bool is_transposed;
};

/* What an operator with bytes alone writes. */
enum output {
    OUTPUT_BROADCAST,
    OUTPUT_BOOL, /* the same shape, a byte each */
    OUTPUT_LIKE_FIRST,
    OUTPUT_OVER_FIRST, /* the first input is only written */
    OUTPUT_REDUCED,
};

struct traffic_inputs {
    uint8_t inputs;   /* how many are read; a later tensor is where the result goes */
    uint8_t dims;     /* of a reduction */
    uint8_t to_float; /* the flag that makes the output fp32 */
    bool takes_dtype; /* of a reduction: the output's type may follow `keepdim`; else integers add up in 64
                         bits */
    enum output output;
};

struct operator_row {
    const char *names; /* divided by spaces; one with no namespace is ATen's */
    enum work_model model;
    union {
        struct matmul_inputs matmul;
        struct attention_inputs attention;
        struct convolution_inputs convolution;
        struct traffic_inputs traffic;
    };
};

/* Each fills in the dimensions and the bytes of `work`, or returns why it cannot. */
enum work_flaw read_matmul(const struct inputs *in, struct matmul_inputs at, struct call_work *work);
enum work_flaw read_attention(const struct inputs *in, struct attention_inputs at, struct call_work *work);
enum work_flaw read_convolution(const struct inputs *in, struct convolution_inputs at,
                                struct call_work *work);
enum work_flaw read_traffic(const struct inputs *in, struct traffic_inputs at, struct call_work *work);
struct packed_batch read_packed_batch(const struct inputs *in);

#endif
