/* The readers of tables, with their numbers and dates. */
#include "formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_formats(data, size, "kernel-csv marks-csv event-log table");
}
