/* What the names of PyTorch, Python and the GPU runtimes mean. */
#ifndef READ_KINETO_NAMES_H
#define READ_KINETO_NAMES_H

#include "read/name_rule.h"

/* These give an `enum role`, an `enum direction` and an `enum operation`. */
extern const struct name_rule kineto_roles[], kineto_directions[], kineto_operations[];

/* Whether a kernel of this name, mangled or not, belongs to a communication library. */
bool kernel_communicates(struct str name);

#endif
