/* The most that a device can do, from tables that name their sources. */
#ifndef READ_PEAKS_H
#define READ_PEAKS_H

#include "read/work.h"

/* NAN where it is not known. */
struct peaks {
    double tflops[PRECISION_COUNT];
    double gbps;
};

/* What the user says. All zero says nothing. */
struct peak_choice {
    double tflops, gbps; /* for every device and precision */
    const char *path;    /* of a table; if NULL, that in TRACEPIPE_PEAKS */
};

/* That of this run, for the options of a command to fill in. */
extern struct peak_choice peak_choice;

struct listed_peaks {
    char *device; /* a shell's pattern for its name */
    struct peaks peaks;
};

struct peak_table {
    struct peak_choice choice;
    VEC(struct listed_peaks) rows; /* the first that fits counts */
};

/* Reads the user's table, and then the one that is installed beside the commands, if it is there. Returns -1
 * with the cause in failure(). Free the table whatever this returns. */
MUST_CHECK int peak_table_load(struct peak_table *table, struct peak_choice choice);
void peak_table_free(struct peak_table *table);

/* For the device of this name, which may be empty. */
struct peaks peaks_of(const struct peak_table *table, const char *device);

#endif
