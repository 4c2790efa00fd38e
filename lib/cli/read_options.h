/* The options that say how profiles are read, for every command that reads them. */
#ifndef CLI_READ_OPTIONS_H
#define CLI_READ_OPTIONS_H

#include "cli/cli.h"
#include "read/format.h"

/* For a command's `shared` table. */
extern const struct option_row read_options[];

/* After cli_start, and before any file is opened: puts the options into `run`. A bad one ends the command as
 * a misuse. */
void read_options_apply(struct reading *run);
/* Appends those that were given as words such as --salvage and --tick-mhz=100, each ended by a NUL: for a
 * worker's command line, and for the key of a summary. */
void read_options_store(struct buf *out);

#endif
