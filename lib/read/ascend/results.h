/* The names of the results that Ascend's tools derive from a profile. */
#ifndef READ_ASCEND_RESULTS_H
#define READ_ASCEND_RESULTS_H

#include "base/str.h"

#define STEP_TABLE_NAME "step_trace_time"

static inline bool is_communication_file(const char *name)
{
    return strcmp(name, "communication.json") == 0 || strcmp(name, "communication.json.gz") == 0;
}

#endif
