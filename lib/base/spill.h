/* Arrays that lie in a temporary file, and are used like any others. Only a fixed amount of them is in memory
 * at a time. mem.c decides which arrays go here. */
#ifndef BASE_SPILL_H
#define BASE_SPILL_H

#include "base/mem.h"

/* Takes over the empty file `fd`. At most `resident` bytes of it are to be in memory. Call it once, and do
 * not fork afterwards. */
void spill_begin(int fd, size_t resident);

/* A new array of zeros, or NULL if there is no room for it. */
void *spill_alloc(size_t size);
/* Whether spill_alloc gave this pointer. */
bool spill_holds(const void *memory);
/* At least the size that was asked for. */
size_t spill_size(const void *memory);
/* Gives an array this size at least, in its place. False if another one is in the way. */
bool spill_grow(void *memory, size_t size);
void spill_free(void *memory);

#endif
