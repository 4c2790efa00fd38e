/* Release 0.1.0 kept no manifest, so its files are told by their names, their shapes and their times. A file
 * in doubt is the user's. */
#ifndef OUTDIR_RELEASE_H
#define OUTDIR_RELEASE_H

#include "outdir/outdir.h"

/* Adds the files that the release's `out->pipeline` wrote into the folder. */
void release_list_files(const struct outdir *out, struct manifest *manifest);

#endif
