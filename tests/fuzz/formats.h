/* Reads the bytes as a file that a user has named, if they are in one of the formats that a fuzzer is for. */
#ifndef TESTS_FUZZ_FORMATS_H
#define TESTS_FUZZ_FORMATS_H

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "read/survey.h"

static inline int fuzz_formats(const uint8_t *data, size_t size, const char *names)
{
    struct buf out = {0};
    struct reading run = {.out = &out, .epoch = NONE, .keep = KEEP_ALL, .args = size % 2};
    int fd = memfd_create("profile", 0);
    assert(write(fd, data, size) == (ssize_t)size);
    char *path = xprintf("/proc/self/fd/%d", fd);
    struct profile p = profile_new(path);
    p.rank = 0;
    xfree(path);
    if (profile_detect(&p, true) == 0 && p.format && strstr(names, p.format->name)) {
        struct survey survey = no_survey;
        profile_rest(&p);
        profile_survey(&p, SURVEY_WHOLE, &survey);
        vec_free(&survey.memberships.list);
        assert(profile_read(&run, &p) == 0 || *failure());
    }
    profile_free(&p);
    close(fd);
    assert_records(&out);
    return 0;
}

#endif
