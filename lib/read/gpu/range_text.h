/* What the text of an NVTX or ROCTx range means. PyTorch's emit_nvtx writes its operators as
 * "aten::mm, seq = 7, op_id = 12, sizes = [[8, 4], [4, 2]], input_op_ids = [(3,0), (9,0)]". */
#ifndef READ_GPU_RANGE_TEXT_H
#define READ_GPU_RANGE_TEXT_H

#include "timeline/timeline.h"

/* As PyTorch's own profiler would give it. */
struct range_meaning {
    enum kind kind;  /* KIND_OP, KIND_STEP or KIND_ANNOTATION */
    uint32_t name;   /* without the numbers and sizes */
    uint32_t shapes; /* or 0 */
};

/* Adds the name and the shapes to the timeline's names. */
struct range_meaning range_meaning(struct timeline *t, struct str text);

#endif
