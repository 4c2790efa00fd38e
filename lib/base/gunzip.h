/* Gzip, of one member or several. A large file is inflated on a thread of its own, ahead of its reader. */
#ifndef BASE_GUNZIP_H
#define BASE_GUNZIP_H

#include "base/input.h"

#define GZIP_MAGIC "\x1f\x8b"

/* The caller sets its `from`, and frees it through its `close`. */
struct decoder *gunzip_new(void);

enum { GUNZIP_BLOCK = 256 << 10, GUNZIP_HEADROOM = 16 << 10 };

/* Reads without a copy: takes `window`, which has GUNZIP_BLOCK bytes and an input's padding, and leaves
 * another in its place. That has the new bytes at GUNZIP_HEADROOM, and `kept` right before them. Returns
 * their count. At 0 nothing has changed, and the decoder, which may be of any sort, must be read as usual. */
size_t gunzip_trade(struct decoder *decoder, char **window, struct str kept);

#endif
