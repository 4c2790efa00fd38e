/* What Ascend's kernels do with their operands, by their types. */
#ifndef READ_ASCEND_OPERATORS_H
#define READ_ASCEND_OPERATORS_H

#include "read/work.h"

/* Makes `call`, which holds the span's operator and shapes, describe its kernel. It borrows from `operands`.
 */
void ascend_describe_kernel(struct described_call *call, const struct json_value *operands);

#endif
