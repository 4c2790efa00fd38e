#include "read/reducer.h"

/* DistributedDataParallel's reducer copies the gradients into its buckets and back. */
bool packs_for_collective(struct str op)
{
    return str_starts(op, "torch::distributed::reducer::") ||
           str_starts(op, "torch.distributed.ddp.reducer::");
}
