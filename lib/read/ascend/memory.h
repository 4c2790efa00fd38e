/* What torch_npu's allocator did: operator_memory.csv, memory_record.csv and their tables in the database. */
#ifndef READ_ASCEND_MEMORY_H
#define READ_ASCEND_MEMORY_H

#include "read/format.h"
#include "read/tables/table.h"

/* The allocator's totals at one moment, in bytes. */
struct memory_totals {
    int64_t ts, allocated, reserved;
};

/* One block. An end that lies outside the recording has NONE for its `ts`. */
struct memory_block {
    uint32_t op;
    int64_t size, device;
    struct memory_totals taken, released;
};

/* Each leaves out what is not the framework's allocator's. */
void ascend_add_block(struct timeline *t, const struct memory_block *block);
void ascend_add_totals(struct timeline *t, struct str component, int64_t device, struct memory_totals totals);

/* Each adds the rows of an open table. Returns 0, or -1 with the cause in failure(). */
MUST_CHECK int ascend_read_blocks(const struct reading *run, struct timeline *t, struct table *table);
MUST_CHECK int ascend_read_totals(const struct reading *run, struct timeline *t, struct table *table);

/* In a list of kernels, which does not show where the host began each step: gives the allocations the step of
 * the kernels, if those have only one. */
void ascend_share_only_step(struct timeline *t);

#endif
