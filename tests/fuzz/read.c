/* All of trace-read's formats, from a file as a user would name it. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/format.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf out = {0};
    struct reading run = {.out = &out, .epoch = NONE, .keep = KEEP_ALL, .args = size % 2};
    int fd = memfd_create("profile", 0);
    assert(write(fd, data, size) == (ssize_t)size);
    struct profile p = {.path = xprintf("/proc/self/fd/%d", fd), .device = NONE, .world_size = NONE};
    if (profile_detect(&p, true) == 0 && p.format && profile_read(&run, &p))
        assert(*failure());
    profile_free(&p);
    close(fd);
    assert_records(&out);
    return 0;
}
