/* What the fuzzers share. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <assert.h>

#include "base/input.h"
#include "base/message.h"
#include "record/record.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever went in, each line that comes out is a valid record. Frees `out`. */
static inline void assert_records(struct buf *out)
{
    struct input in;
    struct record r = {0};
    struct str line;
    input_from_bytes(&in, buf_str(out), "output");
    while (input_line(&in, &line) > 0)
        assert(record_parse(&r, line) == 0);
    record_free(&r);
    input_close(&in);
    buf_free(out);
    warnings_show();
}

#endif
