#include "outdir/hold.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "outdir/supervise.h"

enum { MAX_OPEN_FOLDERS = 16 };

struct holding {
    struct outdir *out;
    enum hold how;
    name_list made; /* the folders that were not there before, innermost first */
    char *state, *lock_path;
    int lock;
};

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static int make_folders(struct holding *h)
{
    struct stat info;
    char *folder = xstrdup(h->out->path);

    while (lstat(folder, &info) && errno == ENOENT && strcmp(folder, ".") != 0) {
        vec_push(&h->made, folder);
        folder = path_folder(folder);
    }
    xfree(folder);

    if (stat(h->out->path, &info) == 0 && !S_ISDIR(info.st_mode))
        return fail("%s: is not a folder; move it, or choose another one", h->out->path);
    return make_folder(h->out->path) ? -1 : make_folder(h->state);
}

/* A run that wrote nothing removes its lock file, so the one that was opened may be gone by now. */
static bool lock_is_current(const struct holding *h)
{
    struct stat held, named;
    return fstat(h->lock, &held) == 0 && stat(h->lock_path, &named) == 0 && held.st_ino == named.st_ino;
}

static int take_lock(struct holding *h)
{
    h->lock = open(h->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (h->lock < 0)
        return fail_errno(h->lock_path);

    bool locked = flock(h->lock, LOCK_NB | (h->how == HOLD_SHARED ? LOCK_SH : LOCK_EX)) == 0;
    if (!locked && errno != EWOULDBLOCK) {
        say("%s: its file system has no locks (%s), so start no second run on it", h->out->path,
            strerror(errno));
        return 0;
    }

    if (!locked || !lock_is_current(h))
        return fail("%s: is locked by another run; wait for it, or choose another folder", h->out->path);
    return 0;
}

/* With the folder to ourselves, any draft is that of a run that was killed. */
static void remove_old_drafts(const struct holding *h)
{
    DIR *listing = opendir(h->state);
    if (!listing)
        return;

    for (struct dirent *entry; (entry = readdir(listing));) {
        if (fnmatch("draft.??????", entry->d_name, 0) != 0)
            continue;
        char *path = xprintf("%s/%s", h->state, entry->d_name);
        remove_tree(path);
        xfree(path);
    }
    closedir(listing);
}

/* Takes over `pattern`. */
static int make_draft(struct outdir *out, char *pattern)
{
    char *draft = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    int status = draft ? 0 : fail_errno(pattern);
    xfree(pattern);

    if (draft) {
        xfree(out->draft);
        out->draft = draft;
    }
    return status;
}

static bool has_only_lock(const struct holding *h)
{
    DIR *listing = opendir(h->state);
    if (!listing)
        return false;

    size_t files = 0;
    for (struct dirent *entry; (entry = readdir(listing));)
        files += entry->d_name[0] != '.';
    closedir(listing);
    return files == 1;
}

static void clean_up(const struct holding *h)
{
    if (h->out->draft)
        remove_tree(h->out->draft);
    if (h->how == HOLD_SHARED || !has_only_lock(h))
        return;

    /* Closed first, since NFS keeps a removed file in its folder while it is open. */
    unlink(h->lock_path);
    close(h->lock);
    rmdir(h->state);
    vec_each (folder, &h->made)
        rmdir(*folder);
}

static _Noreturn void stay_behind(const struct holding *h, const struct supervisor *supervisor)
{
    struct ending ending = supervise_wait(supervisor);

    /* After a signal this is left to the next run, so as to end at once. */
    if (!ending.signal && h->how == HOLD_ALONE && outdir_tidy_manifest(h->out)) {
        say("%s", failure());
        ending.status = 1;
    }

    clean_up(h);
    supervise_exit(ending);
}

static int hold(struct holding *h)
{
    struct supervisor supervisor;
    supervise_prepare(&supervisor);

    if (make_folders(h) || take_lock(h))
        return -1;
    if (h->how == HOLD_ALONE)
        remove_old_drafts(h);

    if (make_draft(h->out, xprintf("%s/draft.XXXXXX", h->state)) || supervise_fork(&supervisor, h->lock)) {
        clean_up(h);
        return -1;
    }
    if (supervisor.work)
        stay_behind(h, &supervisor);

    return setenv(DRAFT_VARIABLE, h->out->draft, true) ? fail_errno(DRAFT_VARIABLE) : 0;
}

static struct holding holding_of(struct outdir *out, enum hold how)
{
    return (struct holding){.out = out,
                            .how = how,
                            .state = outdir_path(out, STATE_FOLDER),
                            .lock_path = outdir_path(out, STATE_FOLDER "/lock")};
}

static void holding_free(struct holding *h)
{
    name_list_free(&h->made);
    xfree(h->state);
    xfree(h->lock_path);
}

int outdir_hold(struct outdir *out, enum hold how)
{
    struct holding h = holding_of(out, how);
    int status = hold(&h);
    holding_free(&h);
    return status;
}

bool outdir_join(struct outdir *out)
{
    const char *draft = getenv(DRAFT_VARIABLE);
    if (!draft || !str_starts(str_of(path_base(draft)), "draft."))
        return false;

    char *here = xprintf("%s/" STATE_FOLDER "/%s", out->path, path_base(draft));
    out->draft = realpath(here, NULL);
    xfree(here);
    return out->draft;
}

int outdir_own_draft(struct outdir *out)
{
    return make_draft(out, xprintf("%s/.step.XXXXXX", out->draft));
}

static int clear_folder(struct outdir *out, const char *folder)
{
    name_list names = outdir_names(out, folder);
    int status = 0;
    for (size_t i = 0; i < names.n && !status; i++)
        status = outdir_remove(out, names.v[i]);
    name_list_free(&names);

    char *path = outdir_path(out, folder);
    rmdir(path);
    xfree(path);
    return status;
}

/* The manifest goes last, so that the next run can finish what a kill has interrupted. */
static int clear_held(struct holding *h, const char *const *folders, size_t count)
{
    struct outdir *out = h->out;
    if (outdir_load(out))
        return -1;
    for (size_t i = 0; i < count; i++)
        if (clear_folder(out, folders[i]))
            return -1;

    remove_old_drafts(h);
    vec_each (part, &out->manifest.parts)
        unlink(*part);
    if (out->journal.name)
        unlink(out->journal.name);
    return 0;
}

int outdir_clear(const char *path, const char *pipeline, const char *const *folders, size_t count)
{
    struct outdir out = {.path = path, .pipeline = pipeline};
    struct stat info;
    if (lstat(path, &info) || !S_ISDIR(info.st_mode) || !outdir_has(&out, STATE_FOLDER))
        return 0;

    struct holding h = holding_of(&out, HOLD_ALONE);
    vec_push(&h.made, xstrdup(path));

    int status = 0;
    if (take_lock(&h) == 0) {
        status = clear_held(&h, folders, count);
        outdir_close(&out);
        clean_up(&h);
    }

    holding_free(&h);
    return status;
}
