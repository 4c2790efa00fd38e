/* The dumps of the flight recorder: both parsers, and the records that are made of their trees. */
#include "read/flight/flight.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Low, so that short inputs reach them. */
    enum { MAX_ITEMS = 2000, MAX_WORK = 10000 };

    struct str bytes = {(const char *)data, size};
    struct buf out = {0};
    struct reading run = {.out = &out, .epoch = NONE, .keep = KEEP_ALL};
    struct profile p = profile_new("rank_0");
    struct tree tree = tree_new(MAX_ITEMS);

    p.format = &flight_format;
    p.rank = 0;
    input_from_bytes(&p.in, bytes, p.path);

    /* The pickle's parser gets the bytes with no padding, so that a read past their end is caught. */
    int status = starts_like_pickle(bytes) ? tree_from_pickle(&tree, bytes)
                                           : tree_from_json(&tree, input_window(&p.in));
    if (status || flight_put_records(&run, &p, &tree, MAX_WORK))
        assert(*failure() && !out.n);

    tree_free(&tree);
    profile_free(&p);
    assert_records(&out);
    return 0;
}
