/* From a unit's files to its summary in one process: what `trace-read | trace-summarize --tables` writes,
 * without the text between them. */
#ifndef JOB_SUMMARIZE_UNIT_H
#define JOB_SUMMARIZE_UNIT_H

#include "discover/unit.h"

struct unit_outcome {
    bool whole;    /* every file was read to its end; if not, the summary has `source` records that say why */
    bool has_work; /* there was something to summarize */
};

/* `options` has the options for reading. `scratch` is an empty buffer on a temporary file, where the text
 * that readers write may wait; it is empty again afterwards. `bulk` and `timeline` are those of a
 * summary_form. Returns -1 only if a temporary file fails. */
MUST_CHECK int unit_summarize(struct unit *unit, const struct reading *options, struct buf *scratch,
                              struct buf *summary, struct buf *bulk, struct buf *timeline,
                              struct unit_outcome *outcome);

#endif
