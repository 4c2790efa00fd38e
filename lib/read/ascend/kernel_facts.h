/* What Ascend's profiler says of a kernel's operands, and of how busy the pipes of its core were. */
#ifndef READ_ASCEND_KERNEL_FACTS_H
#define READ_ASCEND_KERNEL_FACTS_H

#include "read/format.h"
#include "read/tables/table.h"

/* The members of a kernel's `operands`. */
enum operand_part {
    PART_TYPE,
    PART_SHAPES,
    PART_DTYPES,
    PART_FORMATS,
    PART_OUT_SHAPES,
    PART_OUT_DTYPES,
    PART_OUT_FORMATS,
    PART_COUNT
};
extern const char *const operand_part_names[PART_COUNT];

/* The vendor's plain texts as `operands`, or 0 for a kernel with no type. */
uint32_t ascend_operands(struct timeline *t, const struct str parts[PART_COUNT]);

/* As many as the vendor's tables give. */
enum { PIPE_DECIMALS = 3 };

/* The name under which a column or a counter goes into `pipes`; empty when it does not. */
struct str ascend_pipe_name(struct str heading);
/* Adds a measure, times 10^PIPE_DECIMALS, to the object that `pipes` holds so far. A pipe that was not used
 * is left out. */
void ascend_add_pipe(struct buf *pipes, struct str name, int64_t scaled);
/* Ends that object and empties `pipes`. Returns its name, or 0 if it has no member. */
uint32_t ascend_end_pipes(struct timeline *t, struct buf *pipes);

/* Where those facts stand in a list of kernels. */
struct fact_columns {
    int parts[PART_COUNT];
    int_vec pipes;
    bool keep_args;
    struct buf text;
};

struct fact_columns fact_columns_find(const struct table *table, bool keep_args);
void fact_columns_free(struct fact_columns *columns);
/* Sets `operands` and `pipes` from the current row; with `keep_args` also `args`, unless it has some. */
void fact_columns_read(struct fact_columns *columns, struct table *table, struct timeline *t,
                       struct detail *detail);

#endif
