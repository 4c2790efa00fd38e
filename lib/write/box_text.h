/* Tiers as box plots on a terminal. */
#ifndef WRITE_BOX_TEXT_H
#define WRITE_BOX_TEXT_H

#include "write/sheet.h"

/* Draws a sheet of `tier` records, in their order. Returns -1 for one that is faulty. */
MUST_CHECK int box_text_write(struct sheet *tiers, struct buf *out);

#endif
