/* The operators that exist only for a collective's sake. */
#ifndef READ_REDUCER_H
#define READ_REDUCER_H

#include "base/str.h"

/* Whether the operator packs tensors into a collective's buffer, or unpacks them from it. */
bool packs_for_collective(struct str op);

#endif
