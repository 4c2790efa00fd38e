/* The picture of a hang: the tree of wait_tree.h as nested rows, each with a strip that shows its ranks among
 * all of the job's. */
#ifndef REPORT_WAIT_PICTURE_H
#define REPORT_WAIT_PICTURE_H

#include "write/hang_text.h"

/* `missing` are the ranks with no dump. `world_size` may be NONE. */
void wait_picture_write(const struct hang_text *text, const int_vec *missing, int64_t world_size,
                        struct buf *out);

#endif
