/* The options that give the peaks of a device, for every command that works out efficiency. */
#ifndef CLI_PEAK_OPTIONS_H
#define CLI_PEAK_OPTIONS_H

#include "cli/cli.h"
#include "read/peaks.h"

/* Rows for a command's own table. */
// clang-format off
#define PEAK_OPTIONS \
    {"peak-tflops", 0, "N", "the peak of the device, in TFLOP/s", .real = &peak_choice.tflops}, \
    {"peak-gbps", 0, "N", "the peak of its memory, in GB/s", .real = &peak_choice.gbps}
// clang-format on

/* The same as a table. */
extern const struct option_row peak_options[];

/* After cli_start: a bad one ends the command as a misuse. */
void peak_options_check(void);
/* As read_options_store, and with a word that changes when the tables of peaks do. A bad table ends the
 * command. */
void peak_options_store(struct buf *out);

#endif
