/* One rank of a hung job, written as PyTorch's flight recorder would. */
#ifndef SYNTH_DUMP_H
#define SYNTH_DUMP_H

#include "base/buf.h"
#include "synth/hang.h"

/* How the recorder is set up. */
struct synth_recorder {
    int64_t ring; /* the calls that it keeps */
    bool json;
    bool only_active;  /* it dumps only the unfinished calls */
    bool device_times; /* it times the calls on the device */
};

/* Returns the file's bytes, which the caller frees. */
struct buf synth_dump(const struct hung_job *job, const struct synth_recorder *recorder, int64_t rank);

#endif
