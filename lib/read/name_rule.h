/* Tables that say what a name means. Each producer's folder has its own, in names.c. */
#ifndef READ_NAME_RULE_H
#define READ_NAME_RULE_H

#include "record/span.h"

/* How a name must fit a rule's text. For NAME_HOLDS_ANY_CASE, the text is in lower case. */
enum fit { NAME_IS, NAME_STARTS, NAME_ENDS, NAME_HOLDS, NAME_HOLDS_ANY_CASE };

/* The kinds of span that a rule is for. */
enum {
    FOR_COMPUTE = 1 << KIND_COMPUTE,
    FOR_COMM = 1 << KIND_COMM,
    FOR_COPY = 1 << KIND_COPY,
    FOR_CONTROL = 1 << KIND_CONTROL,
    FOR_OP = 1 << KIND_OP,
    FOR_RUNTIME = 1 << KIND_RUNTIME,
    FOR_PYTHON = 1 << KIND_PYTHON,
    FOR_MARKS = 1 << KIND_ANNOTATION | 1 << KIND_OTHER,
    FOR_CALLS = FOR_OP | FOR_RUNTIME | 1 << KIND_QUEUE | FOR_MARKS, /* the host's, but for Python frames */
    FOR_ALL = (1 << KIND_COUNT) - 1
};

/* A table ends with a rule that has no text. */
struct name_rule {
    unsigned kinds;
    enum fit fit;
    const char *text;
    uint8_t meaning; /* a role, a direction or whatever else the table gives */
};

/* The meaning of the first rule that fits, or 0. */
uint8_t name_rule_apply(const struct name_rule *rules, enum kind kind, struct str name);

#endif
