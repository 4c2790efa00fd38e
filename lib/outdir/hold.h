/* A run holds its folder of results: it has the lock, and a draft folder that goes when the run ends. */
#ifndef OUTDIR_HOLD_H
#define OUTDIR_HOLD_H

#include "outdir/outdir.h"

/* In the environment of all that a run starts: the absolute path of its draft folder. */
#define DRAFT_VARIABLE "TRACEPIPE_DRAFT"

/* Steps that each write files of their own, as those that summarize do, may share a folder. */
enum hold { HOLD_ALONE, HOLD_SHARED };

/* Makes and locks the folder, and sets `out->draft`; it fails if another run has the folder. It returns in a
 * new process, which does the work. The calling process stays behind with the lock, so that the lock never
 * outlives it, and exits as the work does, after cleaning up. A folder that got no file is removed again. */
MUST_CHECK int outdir_hold(struct outdir *out, enum hold how);

/* Whether this process is a step of a run that holds the folder. If so, it sets `out->draft` to the run's. */
bool outdir_join(struct outdir *out);

/* Removes what `pipeline` wrote into the named subfolders of `path` ("." is the top), innermost first, and
 * each folder that is then empty. It leaves a folder that another run holds, or that is a link. */
MUST_CHECK int outdir_clear(const char *path, const char *pipeline, const char *const *folders, size_t count);

/* Makes a hidden folder inside the draft, for this step alone, the new `out->draft`. */
MUST_CHECK int outdir_own_draft(struct outdir *out);

#endif
