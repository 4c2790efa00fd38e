/* The readers of rocprofv3's JSON and CSV files. */
#include "formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_formats(data, size, "rocprof-json rocprof-csv rocprof-table");
}
