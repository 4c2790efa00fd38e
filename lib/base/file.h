/* Files that appear whole or not at all, and temporary ones that never outlive the process. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/buf.h"

/* An open file with no name, in `folder`, else TMPDIR, else /tmp; or -1, with errno set. */
MUST_CHECK int file_scratch(const char *folder);
/* The folder that file_scratch would use. */
const char *file_scratch_folder(const char *folder);

/* A file under a hidden name beside its target. An exit or a signal removes it. */
struct draft {
    char *path, *target;
    int fd;
};

/* Opens `fd` for writing. Fails when the target is there and no regular file. After success, either of the
 * next two ends the draft. */
MUST_CHECK int draft_begin(struct draft *draft, const char *target);
/* Closes it, and renames it to its target. */
MUST_CHECK int draft_publish(struct draft *draft);
/* Closes and removes it. Does nothing to one that has ended. */
void draft_discard(struct draft *draft);

/* Names a folder that no user sees, and that its owner removes whatever happens. It borrows `folder`. */
void file_set_hidden_folder(const char *folder);

/* A draft with a buffer. A target in the hidden folder is written directly, and so is one that is no regular
 * file, such as /dev/stdout. */
struct outfile {
    struct buf buf;
    struct draft draft;
};

MUST_CHECK int outfile_open(struct outfile *file, const char *target);
/* Publishes it, or after a failed write discards it and fails. */
MUST_CHECK int outfile_close(struct outfile *file);
/* In place of closing a regular file: its target stays as it was, or goes if it is hidden. */
void outfile_discard(struct outfile *file);

/* Makes a folder and those above it. */
MUST_CHECK int make_folder(const char *path);
/* Whether both paths lead to one regular file. */
bool same_file(const char *a, const char *b);
/* The part after the last slash. */
const char *path_base(const char *path);
/* The part before the last slash, or "."; the caller frees it. */
char *path_folder(const char *path);

#endif
