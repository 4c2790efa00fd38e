/* A pipeline's folder of results, and the one rule for it: a pipeline deletes or replaces only what it wrote
 * itself. A file of ours that was edited since is the user's. Names here are relative to the folder. */
#ifndef OUTDIR_OUTDIR_H
#define OUTDIR_OUTDIR_H

#include "base/manifest.h"

typedef VEC(char *) name_list;

/* Set `path` and `pipeline` in one that is otherwise zero, then hold or join it (hold.h). */
struct outdir {
    const char *path;
    const char *pipeline; /* each has a manifest of its own */
    char *draft;          /* the hidden folder where files are made until they are whole */

    struct manifest manifest; /* read when it is first needed */
    bool loaded;
    struct buf journal; /* this process's part of the manifest; opened at the first change */

    MAP(struct fingerprint) drafts; /* by name: those that were taken ahead */
};

/* A file at the path `from` in the draft, and the name that it is to get, which was checked. */
struct whole_file {
    char *from, *name;
    struct fingerprint print;
};

struct small_file {
    char *name, *bytes;
    size_t size;
};

/* The caller frees it. */
char *outdir_path(const struct outdir *out, const char *name);
bool outdir_has(const struct outdir *out, const char *name);
/* Replaces what `content` holds by a small file's bytes. */
MUST_CHECK int outdir_read(const struct outdir *out, const char *name, struct buf *content);

/* Reads the manifest, once. In a folder with none, every file is the user's. */
MUST_CHECK int outdir_load(struct outdir *out);
/* The names in the loaded manifest that lie directly in `folder`, which is "." for the top. */
name_list outdir_names(const struct outdir *out, const char *folder);
/* Reads the file. The size is NONE for what is no regular file, or cannot be read. */
struct fingerprint outdir_fingerprint(const struct outdir *out, const char *name);
/* A file's fingerprint, from the loaded manifest where size and time allow. Its size is NONE when there is no
 * such file. Good for telling that nothing changed; not for deleting. */
struct fingerprint outdir_glance(const struct outdir *out, const char *name);

/* Fails, naming the file, unless the name is free or holds exactly what we wrote. */
MUST_CHECK int outdir_check(struct outdir *out, const char *name);
/* Moves the files in, in this order. */
MUST_CHECK int outdir_move_in(struct outdir *out, const struct whole_file *files, size_t count);
/* Writes a small file under a name that was checked. */
MUST_CHECK int outdir_write(struct outdir *out, const char *name, struct str content);
/* The same for many, whose names all lie directly in `folder`. */
MUST_CHECK int outdir_write_all(struct outdir *out, const char *folder, const struct small_file *files,
                                size_t count);
/* Removes the file if it is ours, and leaves it if not. */
MUST_CHECK int outdir_remove(struct outdir *out, const char *name);
/* Opens the journal now, so that processes that are forked later share it. */
MUST_CHECK int outdir_begin_changes(struct outdir *out);

/* Gives the fingerprint of a finished file under the draft, which outdir_publish then need not read. */
void outdir_note_draft(struct outdir *out, const char *name, struct fingerprint print);
/* Moves every file under the draft, but for hidden ones, to the same name in the folder; or none, if any
 * would clash. Unless `prune` is NULL, it then removes our other files from that folder, as outdir_names
 * lists them. `listing`, unless NULL, gets a line with the path of each file. */
MUST_CHECK int outdir_publish(struct outdir *out, const char *prune, struct buf *listing);

/* Joins the parts of the manifest into one sorted file. Only for the sole holder of the folder. */
MUST_CHECK int outdir_tidy_manifest(struct outdir *out);

/* Closes the journal, and frees the manifest. */
void outdir_close(struct outdir *out);

bool is_same_folder(const char *a, const char *b);
void name_list_free(name_list *names);

#endif
