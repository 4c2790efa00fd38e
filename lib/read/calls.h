/* What the name of a call on the host says about the Python code that makes it. */
#ifndef READ_CALLS_H
#define READ_CALLS_H

#include "record/span.h"

/* What a call shows, beside its work. */
enum call_sign {
    SIGN_NONE,
    SIGN_THREAD,     /* the outermost frame of a thread */
    SIGN_ANONYMOUS,  /* a lambda or a comprehension, which is part of the function around it */
    SIGN_FORWARD,    /* a forward pass, or a wrapper around one */
    SIGN_BACKWARD,   /* a backward pass */
    SIGN_RUNS_HOOKS, /* what it calls is a hook, unless that is a forward pass */
    SIGN_EVALUATES,  /* it turns training or gradients off, or is named as an evaluation is */
};

/* The calls that tell how often data parallelism reduces the gradients. */
enum sync_mark {
    SYNC_NONE,
    SYNC_FORWARD,    /* the forward pass of a data-parallel model */
    SYNC_ACCUMULATE, /* a parameter gets its gradient */
    SYNC_ALL_REDUCE,
    SYNC_OPTIMIZER,
};

struct call_meaning {
    bool is_known; /* false in one that is all zero */
    uint8_t work;  /* an `enum frame_work` */
    uint8_t sign, sync_mark;
};

struct call_meaning call_named(struct str name, enum kind kind, enum author author);

#endif
