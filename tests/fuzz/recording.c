/* The reader of the recordings of profiling points. */
#include "formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_formats(data, size, "points");
}
