#include "outdir/outdir.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"

enum { BUFFER_SIZE = 16 << 10 };

enum owner { OWNER_NOBODY, OWNER_PIPELINE, OWNER_USER };

void name_list_free(name_list *names)
{
    vec_each (name, names)
        xfree(*name);
    vec_free(names);
}

char *outdir_path(const struct outdir *out, const char *name)
{
    return xprintf("%s/%s", out->path, name);
}

/* A link is not followed: we make none, so it is the user's wherever it leads. */
static int look_at(const struct outdir *out, const char *name, struct stat *info)
{
    char *path = outdir_path(out, name);
    int status = lstat(path, info);
    xfree(path);
    return status;
}

bool is_same_folder(const char *a, const char *b)
{
    struct stat first, second;
    if (stat(a, &first) || stat(b, &second))
        return false;
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool outdir_has(const struct outdir *out, const char *name)
{
    struct stat info;
    return look_at(out, name, &info) == 0;
}

static int read_all(int fd, struct buf *content)
{
    ssize_t got;
    while ((got = read(fd, buf_reserve(content, BUFFER_SIZE), BUFFER_SIZE)) > 0)
        content->n += (size_t)got;
    return got < 0 ? -1 : 0;
}

int outdir_read(const struct outdir *out, const char *name, struct buf *content)
{
    char *path = outdir_path(out, name);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), status = 0;

    content->n = 0;
    if (fd < 0 || read_all(fd, content))
        status = fail_errno(path);

    if (fd >= 0)
        close(fd);
    xfree(path);
    return status;
}

int outdir_load(struct outdir *out)
{
    if (out->loaded)
        return 0;
    if (manifest_load(&out->manifest, out->path, out->pipeline))
        return -1;

    out->loaded = true;
    return 0;
}

name_list outdir_names(const struct outdir *out, const char *folder)
{
    name_list names = {0};

    vec_each (known, &out->manifest.files) {
        const char *name = map_key(&out->manifest.files, known).p;
        char *above = path_folder(name);
        if (strcmp(above, folder) == 0)
            vec_push(&names, xstrdup(name));
        xfree(above);
    }
    return names;
}

struct fingerprint outdir_fingerprint(const struct outdir *out, const char *name)
{
    char *path = outdir_path(out, name);
    struct fingerprint print;
    struct stat info;

    if (lstat(path, &info) || !S_ISREG(info.st_mode) || fingerprint_file(path, &print))
        print = (struct fingerprint){.size = NONE};
    xfree(path);
    return print;
}

struct fingerprint outdir_glance(const struct outdir *out, const char *name)
{
    const fingerprint_list *known = map_find(&out->manifest.files, str_of(name));
    struct stat info;

    if (look_at(out, name, &info))
        return (struct fingerprint){.size = NONE};

    bool untouched = known && known->n == 1 && known->v[0].size == info.st_size &&
                     !time_is_after(info.st_mtim, out->manifest.written);
    return untouched ? known->v[0] : outdir_fingerprint(out, name);
}

static int find_owner(struct outdir *out, const char *name, enum owner *owner)
{
    *owner = OWNER_NOBODY;
    if (!outdir_has(out, name))
        return 0;
    if (outdir_load(out))
        return -1;

    bool listed = map_find(&out->manifest.files, str_of(name));
    bool ours = listed && manifest_has(&out->manifest, name, outdir_fingerprint(out, name));
    *owner = ours ? OWNER_PIPELINE : OWNER_USER;
    return 0;
}

/* A file where one of the name's folders must be is a clash too. */
static int check_folders(const struct outdir *out, const char *name)
{
    int status = 0;

    for (const char *slash = strchr(name, '/'); slash && !status; slash = strchr(slash + 1, '/')) {
        char *folder = xprintf("%s/%.*s", out->path, (int)(slash - name), name);
        struct stat info;
        if (lstat(folder, &info) == 0 && (stat(folder, &info) || !S_ISDIR(info.st_mode)))
            status =
                fail("%s: is in the way of a folder of results; move it, or choose another folder", folder);
        xfree(folder);
    }
    return status;
}

int outdir_check(struct outdir *out, const char *name)
{
    enum owner owner;
    if (strchr(name, '\n'))
        return fail("%s/%s: the name of a result cannot hold a line break", out->path, name);
    if (check_folders(out, name) || find_owner(out, name, &owner))
        return -1;
    if (owner != OWNER_USER)
        return 0;

    if (!out->manifest.parts.n)
        return fail("%s/%s: would be replaced, and the folder has no manifest to show that %s wrote it; move "
                    "it away, or choose another folder",
                    out->path, name, out->pipeline);

    bool listed = map_find(&out->manifest.files, str_of(name));
    return fail("%s/%s: %s %s, and would be replaced; move it away, or choose another folder", out->path,
                name, listed ? "has changed since it was written by" : "was not written by", out->pipeline);
}

/* The journal gets the usual permissions, so that a team can share the folder. */
int outdir_begin_changes(struct outdir *out)
{
    if (out->journal.name)
        return 0;

    char *pattern = xprintf("%s/" STATE_FOLDER "/%s.manifest.XXXXXX", out->path, out->pipeline);
    int fd = mkostemp(pattern, O_APPEND | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(pattern);
        xfree(pattern);
        return -1;
    }

    mode_t mask = umask(0);
    umask(mask);
    fchmod(fd, 0666 & ~mask);
    out->journal = buf_on_file(fd, pattern, BUFFER_SIZE);
    return 0;
}

void outdir_close(struct outdir *out)
{
    if (out->journal.name)
        close(out->journal.fd);
    xfree((void *)out->journal.name);
    buf_free(&out->journal);

    manifest_free(&out->manifest);
    out->loaded = false;
}

int outdir_remove(struct outdir *out, const char *name)
{
    enum owner owner;
    if (find_owner(out, name, &owner))
        return -1;
    if (owner != OWNER_PIPELINE)
        return 0;
    if (outdir_begin_changes(out))
        return -1;

    char *path = outdir_path(out, name);
    int status = unlink(path) ? fail_errno(path) : 0;
    xfree(path);
    return status;
}
