/* A temporary file that has no name. It is made at the first write, and remembers its first failure, so that
 * its user need ask only once, at the end. */
#ifndef BASE_SCRATCH_H
#define BASE_SCRATCH_H

#include <stdatomic.h>

#include "base/mem.h"

/* All zero is one that is not yet made. */
struct scratch {
    bool is_open;
    int fd;
    const char *_Atomic failed_to; /* "make", "write" or "read"; NULL while all is well */
    atomic_int error;
};

/* After a failure, a write does nothing, and a read gives zeros. */
void scratch_write(struct scratch *file, const void *bytes, size_t size, size_t offset);
void scratch_read(struct scratch *file, void *bytes, size_t size, size_t offset);

/* -1 after a failure, with a message that names the folder and the cause. */
MUST_CHECK int scratch_check(const struct scratch *file);
void scratch_close(struct scratch *file);

#endif
