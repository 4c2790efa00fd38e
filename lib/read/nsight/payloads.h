/* The payloads of NVTX ranges in an export of Nsight Systems, as far as they are NCCL's. */
#ifndef READ_NSIGHT_PAYLOADS_H
#define READ_NSIGHT_PAYLOADS_H

#include "read/format.h"
#include "read/gpu/collectives.h"

/* Where a field lies in a binary payload. */
struct payload_entry {
    size_t field; /* which of those that are wanted */
    uint64_t offset;
};

typedef VEC(struct payload_entry) payload_schema;

/* All zero is empty. */
struct payload_schemas {
    MAP(payload_schema) schemas; /* by domain and id */
    struct buf scratch;
};

MUST_CHECK int payload_schemas_load(struct payload_schemas *s, const struct profile *p);
void payload_schemas_free(struct payload_schemas *s);

/* Each fills in what it finds, and passes over what it does not understand. */
void payload_from_json(struct payload_schemas *s, struct str text, struct payload *payload);
void payload_from_bytes(const struct payload_schemas *s, struct str bytes, struct payload *payload);

#endif
