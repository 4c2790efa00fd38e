#include "read/kineto/operators.h"

bool pytorch_needs_values(struct str op)
{
    return str_find(op, "conv") || str_find(op, "attention") || str_find(op, "attn");
}
