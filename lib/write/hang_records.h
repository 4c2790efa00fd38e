/* The verdict from dumps as records. */
#ifndef WRITE_HANG_RECORDS_H
#define WRITE_HANG_RECORDS_H

#include "hang/hang.h"
#include "hang/lateness.h"

/* Writes each `finding`, `note` and `hang_wait`, and one `hang_summary`. `late` is NULL if no straggler was
 * looked for. */
void hang_verdict_write(const struct hang_verdict *verdict, const struct lateness_verdict *late,
                        const struct intern *names, struct buf *out);

#endif
