/* Chrome trace JSON. chrome_event.c reads one event, chrome_file.c the document around the events, and
 * chrome.c gives them their kinds, with ascend_trace.c for Ascend's lanes. */
#ifndef READ_CHROME_CHROME_H
#define READ_CHROME_CHROME_H

#include "read/format.h"

/* The values of `cat` that mean something. */
enum category {
    CAT_OTHER,
    CAT_KERNEL,
    CAT_COPY,
    CAT_SYNC,
    CAT_RUNTIME,
    CAT_OP,
    CAT_PYTHON,
    CAT_ANNOTATION,
    CAT_DEVICE_ANNOTATION,
    CAT_ENQUEUE,
    CAT_DEQUEUE,
    CAT_LAUNCH_FLOW,
    CAT_BACKWARD_FLOW,
    /* With no `cat`, Ascend's events are known by their arguments, and by their lanes. */
    CAT_ASCEND_TASK,
    CAT_ASCEND_SUBTASK,
    CAT_ASCEND_CALL
};

/* The events of one stretch of a file. */
struct chrome_part {
    struct timeline timeline;
    bool keep_args;
    size_t mended, broken;
    uint64_t first_mended, first_broken; /* offsets */
    struct buf scratch, ids;
    uint32_t last_lane;
};

enum event_result { EVENT_READ, EVENT_NO_PHASE, EVENT_UNUSABLE };

/* Tokenizes the object at `p` and, unless `part` is NULL, adds it. Returns its end, or NULL as the tokenizer
 * does. */
const char *chrome_event(struct chrome_part *part, struct json *j, const char *p, enum event_result *result);

struct chrome_file {
    struct chrome_part part;
    int64_t base, rank, world_size;
    bool cut;
    uint64_t cut_at;
};

/* Reads the whole document, with up to `threads` threads. A cut file is no failure here. */
MUST_CHECK int chrome_parse(struct chrome_file *file, struct input *in, size_t threads);
void chrome_part_free(struct chrome_part *part);

bool ascend_trace_detect(const struct timeline *t);
/* Gives the events their kinds, and the sub-tasks their operators. `path` is for warnings. */
void ascend_trace_classify(struct timeline *t, const char *path);

#endif
