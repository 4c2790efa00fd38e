/* What one call of an operator has to do, in words that name no vendor. Each producer's folder has a table of
 * its operators, in operators.c.
 *
 * Sizes are doubles, which hold every true count exactly and cannot overflow on a false one. */
#ifndef READ_WORK_H
#define READ_WORK_H

#include "json/token.h"

enum work_model {
    MODEL_NONE,
    MODEL_MATMUL,
    MODEL_ATTENTION,
    MODEL_CONVOLUTION,
    /* These have bytes alone. */
    MODEL_ELEMENTWISE,
    MODEL_REDUCTION,
    MODEL_NORM,
    MODEL_COPY,
    MODEL_COUNT
};

/* Why a model gives no figure, or not all. */
enum work_flaw {
    FLAW_NONE,
    FLAW_NO_SHAPES,
    FLAW_STRANGE_SHAPES,
    FLAW_UNKNOWN_DTYPE, /* the dimensions hold, and the bytes are not known */
    FLAW_NOT_RECORDED, /* the work depends on what the profile leaves out, such as the lengths of sequences */
    FLAW_COUNT
};

/* The kinds of arithmetic for which a device has a peak. */
enum precision {
    PRECISION_OTHER,
    PRECISION_FP64,
    PRECISION_FP32,
    PRECISION_TF32,
    PRECISION_FP16,
    PRECISION_BF16,
    PRECISION_FP8,
    PRECISION_INT8,
    PRECISION_FP4,
    PRECISION_COUNT
};

/* That of number 0 is NULL. */
extern const char *const work_model_names[MODEL_COUNT];
extern const char *const precision_names[PRECISION_COUNT];

/* `batch` multiplications of an m x k and a k x n matrix. */
struct matmul_work {
    double batch, m, n, k;
    double additions; /* of a bias */
};

struct attention_work {
    double batch, heads, key_heads;
    double queries, keys;
    double depth, value_depth;
    bool causal, backward;
    bool
        from_last_key; /* of a causal one: the last query sees all keys; else the first sees only the first */
};

struct convolution_work {
    double elements;  /* of the output; of the input, if it is transposed */
    double taps;      /* the weights that meet each of them */
    double passes;    /* 1 forward; backward, one for each of the two gradients that is wanted */
    double additions; /* of a bias, or for its gradient */
};

struct call_work {
    enum work_model model;
    enum work_flaw flaw;
    enum precision precision;
    struct str dtype; /* of its main input: the usual short name, else the vendor's own; may be empty */
    double bytes;     /* each input read and each output written once; NAN when not known */
    union {
        struct matmul_work matmul;
        struct attention_work attention;
        struct convolution_work convolution;
    };
};

/* An operator's call, by the fields of a span. The texts are plain. */
struct call {
    struct str op, shapes, operands;
};

/* What a call says of itself. The texts hold until the next call of work_of. */
struct described_call {
    struct str op, shapes;
    bool shapes_are_list; /* in JSON, and not a vendor's text */
    bool is_one_kernel;   /* they describe each kernel, and not the operator that launched it */
    struct call_work work;
};

/* For one thread only. */
struct described_call work_of(struct call call);

/* Attention over sequences that are packed into one. A profile has their count and the longest, but not each
 * length. */
struct packed_batch {
    int64_t max_seqlen; /* 0 where the call has no such batch */
    double scores; /* of all heads, if the other sequences are of one length; no other lengths give fewer */
};
struct packed_batch packed_batch_of(struct call call);

/* Whether a kernel of this name computes on fp32 operands at the lower precision of matrix cores. */
bool kernel_rounds_fp32(struct str name);

#endif
