/* What names tell of a kernel beyond its class, for the advice on fusing. */
#ifndef READ_TRAITS_H
#define READ_TRAITS_H

#include "base/str.h"

/* A kernel has the traits of its own name and those of its operator's. */
enum trait {
    TRAIT_EAGER = 1 << 0,        /* one of the framework's own operators, which a compiler can see into */
    TRAIT_FUSED = 1 << 1,        /* made by a compiler, or fused by hand */
    TRAIT_FOREACH = 1 << 2,      /* one operation on a list of tensors */
    TRAIT_WHOLE_UPDATE = 1 << 3, /* an optimizer's whole update */
    TRAIT_SOFTMAX = 1 << 4,
    TRAIT_LOGARITHM = 1 << 5,
    TRAIT_GRADIENT = 1 << 6, /* it computes the gradient of what it is named for */
    TRAIT_BATCHED = 1 << 7,  /* a batch of GEMMs */
    TRAIT_ACTIVATION = 1 << 8,
    TRAIT_SQUARE_ROOT = 1 << 9,
    TRAIT_FILL = 1 << 10,
    TRAIT_LOSS_SCALING = 1 << 11,
    TRAIT_IN_PRODUCT = 1 << 12, /* its operator is a GEMM, a convolution or attention */
    TRAIT_NPU = 1 << 13,
    TRAIT_COMPILED = 1 << 14,
};

unsigned kernel_traits(struct str name);
unsigned operator_traits(struct str op);

/* The calls that fuse work on one kind of device, each as the object of "Use". */
struct fusing_calls {
    const char *chains, *attention, *optimizer;
};

/* For the device that ran a kernel with these traits. */
const struct fusing_calls *fusing_calls_for(unsigned traits);

#endif
