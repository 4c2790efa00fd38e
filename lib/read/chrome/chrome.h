/* Chrome trace JSON. chrome_file.c reads the document, stretches.c and events.c its array of events, and
 * chrome_event.c or repeats.c one event. pairs.c joins those that belong together. What they mean is for
 * kineto/ and ascend/ascend_trace.c to say.
 */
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
    CAT_ASYNC,          /* by its phase, whatever its `cat` */
    CAT_ONE_OF_SEVERAL, /* a counter whose event has more */
    /* With no `cat`, Ascend's events are known by their arguments, and by their lanes. */
    CAT_ASCEND_TASK,
    CAT_ASCEND_SUBTASK,
    CAT_ASCEND_CALL
};

/* What is known of the samples of one counter's name, where only the core clock is wanted. */
struct known_counter {
    struct event sample; /* the last that was kept */
    bool unwanted;
};

struct flaw_count {
    size_t count;
    uint64_t first; /* an offset */
};

struct flaws {
    struct flaw_count repaired, broken;
    bool misfit_bytes; /* some are not UTF-8 */
};

/* The events of a file, or those that one thread reads of it. */
struct chrome_part {
    struct timeline timeline;
    unsigned forms, categories; /* a bit for each that its events have */
    bool keep_args;
    bool keep_call_args; /* those of the runtime's calls, at least */
    bool only_clock;     /* of the counters */
    bool in_object;      /* the array of events stands in an object, one level deeper */
    struct flaws flaws;
    struct repeats *repeats; /* or NULL, and then every event is tokenized */
    struct buf scratch, ids;
    uint32_t last_lane;
    /* Most details hold only an operator's shapes, a kernel's device or a counter's key. These spare hashing
     * them. */
    MAP(uint32_t) input_details;        /* by the text of an operator's inputs, as it stands in the file */
    MAP(uint32_t) rank_lists;           /* among the names, by the text that the trace has for them */
    VEC(uint8_t) needs_values;          /* by name, for kineto_args.c */
    VEC(uint8_t) name_kinds;            /* by name, for kineto_classify */
    VEC(struct known_counter) counters; /* by name */
    uint32_t device_detail, key_detail, last_key;
    int64_t last_device;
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

/* Makes a span of each beginning and its end, and drops the rest with a warning that names `path`. */
void chrome_pair_spans(struct timeline *t, const char *path);

/* Whether two samples differ in nothing but time and value. */
static inline bool same_series(const struct event *a, const struct event *b)
{
    return a->name == b->name && a->lane == b->lane && a->detail == b->detail && a->category == b->category;
}

/* Adds the key or the process to the names of counters that would else be taken for one. */
void chrome_name_counters(struct timeline *t);

#endif
