/* The cache of repeated Chrome events against the tokenizer. The input's first half comes three times, so
 * that the cache has learned it when the second half comes. */
#include "../unit/same_events.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf text = {0};
    const char *bytes = (const char *)data;
    const char *bracket = memchr(bytes, '[', size);
    struct str events = str_between(bracket ? bracket + 1 : bytes, bytes + size);

    for (int i = 0; i < 3; i++) {
        buf_add(&text, (struct str){events.p, events.n / 2});
        buf_char(&text, '\n');
    }
    buf_add(&text, events);

    check_same_events(buf_str(&text));
    buf_free(&text);
    return 0;
}
