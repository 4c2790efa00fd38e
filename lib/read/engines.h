/* What the annotations of inference engines say of a step. */
#ifndef READ_ENGINES_H
#define READ_ENGINES_H

#include "record/span.h"

/* Which pass of a model an annotation is around. Speculative decoding has several to a step. */
enum engine_pass {
    PASS_NONE,     /* the name is no engine's */
    PASS_UNPARSED, /* it begins as an engine's does, and has none of the known forms */
    PASS_WHOLE,
    PASS_DRAFT,        /* the draft model proposes tokens */
    PASS_VERIFY,       /* the target model checks them */
    PASS_DRAFT_EXTEND, /* the draft model catches up with the target */
};

struct engine_annotation {
    enum engine_pass pass;
    struct step_batch batch;
    int64_t iteration; /* the engine's own count, or NONE */
};

struct engine_annotation engine_annotation_of(struct str name);

#endif
