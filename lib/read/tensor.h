/* The operands of an operator, for the tables that say what it does with them. */
#ifndef READ_TENSOR_H
#define READ_TENSOR_H

#include "read/work.h"

enum { MAX_DIMENSIONS = 12, MAX_OPERANDS = 40 };

/* All zero is an operand that is no tensor, or was not given. */
struct tensor {
    bool is_given;
    bool is_strange; /* a dimension is no count, or there are too many */
    size_t rank;
    double dims[MAX_DIMENSIONS];
    struct str dtype;
    double width; /* of an element, in bytes; NAN for a data type that is not known */
    enum precision precision;
};

/* A tensor with no dimensions yet, of a data type as PyTorch or Ascend names it. It may borrow the name. */
struct tensor tensor_of_type(struct str dtype);
void tensor_add_dimension(struct tensor *tensor, struct str digits);

/* The product of the dimensions from `first` up to, but without, `end`. */
double tensor_product(const struct tensor *tensor, size_t first, size_t end);
double tensor_elements(const struct tensor *tensor);
/* 0 for one that is not given. */
double tensor_bytes(const struct tensor *tensor);
double tensors_bytes(const struct tensor *tensors, size_t count);
bool tensors_are_strange(const struct tensor *tensors, size_t count);

/* Whether `name` is one of the `words`, which spaces divide. */
bool is_among_words(struct str name, const char *words);

/* Counted from the last, which is 1. */
static inline double tensor_from_end(const struct tensor *tensor, size_t index)
{
    return tensor->dims[tensor->rank - index];
}

#endif
