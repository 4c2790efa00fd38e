/* What PyTorch's operators do with their inputs. */
#ifndef READ_KINETO_OPERATORS_H
#define READ_KINETO_OPERATORS_H

#include "base/str.h"

/* Whether the operator's work depends on the values of its inputs, such as a stride, and not on shapes alone.
 */
bool pytorch_needs_values(struct str op);

#endif
