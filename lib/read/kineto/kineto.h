/* PyTorch's profiler, on any device: what the events of its Chrome traces mean. */
#ifndef READ_KINETO_KINETO_H
#define READ_KINETO_KINETO_H

#include "read/chrome/chrome.h"
#include "read/finish.h"

struct fields;

/* While parsing, in kineto_args.c. */

/* What a `cat` stands for, or CAT_OTHER. */
enum category kineto_category(struct str cat);
/* Whether an event of this name has arguments for kineto_take_args among those that any operator has. */
bool kineto_is_host_communication(struct str name);
void kineto_take_args(struct chrome_part *part, const struct fields *f, enum category category,
                      struct detail *detail);
/* Whether the model of the operator of this name needs its `Concrete Inputs`. */
bool kineto_needs_values(struct chrome_part *part, uint32_t name);
/* The `operands` of an operator of this name, or 0 where its inputs were not recorded. */
uint32_t kineto_operands(struct chrome_part *part, const struct fields *f, uint32_t name);
bool kineto_is_allocation(struct str name);
/* What such an event says. */
struct allocation kineto_allocation(const struct fields *f, int64_t ts);
/* Notes what a member of the document, beside the events, says: the rank, the groups, the device, versions.
 */
void kineto_take_member(struct chrome_file *file, struct str key, const struct json_value *value);

/* Gives a span, or half of one, its kind. It has its name, category and detail. In kineto.c. */
void kineto_classify(struct chrome_part *part, struct event *span);

/* Afterwards. */

/* A bit for each category that shows a trace to be PyTorch's. */
enum {
    PYTORCH_CATEGORIES = 1 << CAT_KERNEL | 1 << CAT_COPY | 1 << CAT_SYNC | 1 << CAT_RUNTIME | 1 << CAT_OP |
                         1 << CAT_PYTHON | 1 << CAT_ANNOTATION
};

/* Makes Gloo's annotations `comm` spans, and draws a flow to each from the operator that issued it. `rank` is
 * the file's own, or NONE. In gloo.c. */
void kineto_take_gloo(struct timeline *t, int64_t rank);
extern const struct producer kineto_producer;

#endif
