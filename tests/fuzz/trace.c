/* The readers of JSON: traces, our own exports of them, and the exports of benchmarks. */
#include "formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_formats(data, size, "chrome tracepipe-export benchmarks records");
}
