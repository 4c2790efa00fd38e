/* Gzip, of one member or several. A large file is inflated on a thread of its own, ahead of its reader. */
#ifndef BASE_GUNZIP_H
#define BASE_GUNZIP_H

#include "base/input.h"

#define GZIP_MAGIC "\x1f\x8b"

/* The caller sets its `from`, and frees it through its `close`. */
struct decoder *gunzip_new(void);

#endif
