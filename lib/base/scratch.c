#include "base/scratch.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"

static void note_failure(struct scratch *file, const char *action)
{
    file->error = errno;
    file->failed_to = action;
}

void scratch_write(struct scratch *file, const void *bytes, size_t size, size_t offset)
{
    if (!file->is_open && !file->failed_to) {
        file->fd = file_scratch(NULL);
        file->is_open = file->fd >= 0;
        if (!file->is_open)
            note_failure(file, "make");
    }

    for (size_t done = 0; done < size && !file->failed_to;) {
        ssize_t written = pwrite(file->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            note_failure(file, "write");
    }
}

void scratch_read(struct scratch *file, void *bytes, size_t size, size_t offset)
{
    for (size_t done = 0; done < size && !file->failed_to;) {
        errno = EIO; /* stands if the file ends early */
        ssize_t got = pread(file->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            note_failure(file, "read");
    }

    if (file->failed_to)
        memset(bytes, 0, size);
}

int scratch_check(const struct scratch *file)
{
    if (!file->failed_to)
        return 0;
    return fail(
        "%s: cannot %s a temporary file: %s; set TMPDIR to another folder, or allow more memory with -S",
        file_scratch_folder(NULL), file->failed_to, strerror(file->error));
}

void scratch_close(struct scratch *file)
{
    if (file->is_open)
        close(file->fd);
    file->is_open = false;
}
