/* The reader of raw slices. The first byte says where the second slice begins, and in which layout both are.
 */
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"
#include "read/format.h"

static char *write_slice(const char *folder, int number, const uint8_t *data, size_t size)
{
    char *path = xprintf("%s/ts_track.data.0.slice_%d", folder, number);
    FILE *file = fopen(path, "w");

    assert(file && fwrite(data, 1, size, file) == size);
    assert(fclose(file) == 0);
    return path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;

    char *folder = folder_join(file_scratch_folder(NULL), "tracepipe-XXXXXX");
    assert(mkdtemp(folder));
    size_t first_size = MIN((size_t)data[0], size - 1);
    char *first = write_slice(folder, 0, data + 1, first_size);
    char *second = write_slice(folder, 1, data + 1 + first_size, size - 1 - first_size);

    struct buf out = {0};
    struct reading run = {.out = &out, .epoch = NONE, .keep = KEEP_ALL, .new_marks = data[0] % 2};
    struct profile p = profile_new(first);
    p.rank = 0;
    vec_push(&p.slices, first);
    vec_push(&p.slices, second);
    if (profile_detect(&p, true) == 0 && profile_read(&run, &p))
        assert(*failure());

    vec_each (slice, &p.slices)
        unlink(*slice);
    rmdir(folder);
    xfree(folder);
    profile_free(&p);
    assert_records(&out);
    return 0;
}
