/* A buffer that drains into a gzip file, with ISA-L where it is installed, else with zlib. */
#ifndef BASE_GZIP_H
#define BASE_GZIP_H

#include "base/buf.h"

/* Makes an empty buffer on a file compress all that it writes from now on, until gzip_end. The bytes depend
 * on the text, the buffer's size and the library alone: the header has no time and no name. */
void gzip_begin(struct buf *b);
/* Whether the buffer still holds all that it was given. */
bool gzip_is_unused(const struct buf *b);
/* Ends the gzip stream, and leaves the file open. Fails as buf_flush does. */
MUST_CHECK int gzip_end(struct buf *b);

#endif
