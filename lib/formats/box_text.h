/* Tiers as box plots on a terminal. */
#ifndef FORMATS_BOX_TEXT_H
#define FORMATS_BOX_TEXT_H

#include "formats/sheet.h"

MUST_CHECK int box_text_write(struct sheet *tiers, struct buf *out);

#endif
