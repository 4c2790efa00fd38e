/* What the events of Ascend's Chrome traces mean: trace_view.json and msprof_*.json. */
#ifndef READ_ASCEND_ASCEND_TRACE_H
#define READ_ASCEND_ASCEND_TRACE_H

#include "read/chrome/chrome.h"

struct fields;

/* While parsing: the category of an event whose `cat` is not PyTorch's, and Ascend's own arguments. */
enum category ascend_category(const struct fields *f);
void ascend_take_args(struct chrome_part *part, const struct fields *f, struct detail *detail);

bool ascend_trace_detect(const struct chrome_part *part);
/* Gives the events their kinds, and the sub-tasks their operators. `path` is for warnings. */
void ascend_trace_classify(struct timeline *t, const char *path);

#endif
