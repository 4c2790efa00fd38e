/* What the pipelines wrote into a folder, so that it is never taken for a user's file or for a profile.
 *
 * FOLDER/.tracepipe/PIPELINE.manifest has a line "SIZE CRC NAME" for each file. A run adds its lines in parts
 * of its own, PIPELINE.manifest.XXXXXX, since appending to one file is not safe across a cluster's nodes. */
#ifndef BASE_MANIFEST_H
#define BASE_MANIFEST_H

#include <time.h>

#include "base/buf.h"
#include "base/map.h"

#define STATE_FOLDER ".tracepipe"

/* It depends on a file's content alone, so a copy of the folder is still ours. */
struct fingerprint {
    int64_t size;
    uint32_t crc;
};

struct fingerprint_sink {
    struct buf_sink sink;
    int fd;
    struct fingerprint print; /* of what has been written */
};

/* Takes the fingerprint of a new file as it is written, which spares reading it back. `out` borrows `sink`.
 */
void fingerprint_writes(struct buf *out, struct fingerprint_sink *sink);

/* A name has several while the lines of a replaced file are still there. */
typedef VEC(struct fingerprint) fingerprint_list;

/* All zero is empty. */
struct manifest {
    MAP(fingerprint_list) files; /* by name, relative to the folder */
    VEC(char *) parts;           /* the paths that it was read from */
    struct timespec written;     /* when the latest of those was */
};

/* Adds the manifest of `pipeline`, or those of all pipelines for NULL. It is no error that there is none. */
MUST_CHECK int manifest_load(struct manifest *m, const char *folder, const char *pipeline);
void manifest_add(struct manifest *m, const char *name, struct fingerprint print);
/* Whether it lists this content under this name. */
bool manifest_has(const struct manifest *m, const char *name, struct fingerprint print);
void manifest_put_line(struct buf *out, const char *name, struct fingerprint print);
void manifest_free(struct manifest *m);

/* Adds "folder/name" to `paths` for each file that any pipeline wrote there. */
void manifest_paths(const char *folder, struct intern *paths);

/* Reads the whole file. */
MUST_CHECK int fingerprint_file(const char *path, struct fingerprint *print);
/* The same from the start of a file that is open for reading. `path` is for messages. */
MUST_CHECK int fingerprint_open_file(int fd, const char *path, struct fingerprint *print);
struct fingerprint fingerprint_of(struct str bytes);

static inline bool fingerprint_equal(struct fingerprint a, struct fingerprint b)
{
    return a.size == b.size && a.crc == b.crc;
}

static inline bool time_is_after(struct timespec a, struct timespec b)
{
    return a.tv_sec > b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec > b.tv_nsec);
}

#endif
