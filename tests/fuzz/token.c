/* The tokenizer: what it accepts, it can write as strict JSON; and strict JSON has no flaws. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input in;
    struct json_value value;
    struct buf out = {0}, scratch = {0};
    input_from_bytes(&in, (struct str){(const char *)data, size}, "input");
    struct json strict = {.end = in.end}, lenient = {.end = in.end, .lenient = true};
    const char *strict_end = json_value(&strict, in.at, &value, 1),
               *end = json_value(&lenient, in.at, &value, 1);
    assert(!strict_end || (end == strict_end && !lenient.flaws));
    if (end) {
        buf_text(&out, "{\"value\":");
        json_compact(&out, &value);
        buf_text(&out, ",\"text\":");
        json_quote(&out, json_plain(&value, &scratch));
        buf_char(&out, '}');
    }
    assert_records(&out);
    buf_free(&scratch);
    input_close(&in);
    return 0;
}
