#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"

enum { MAX_DRAFTS = 256, OUTFILE_BUFFER = 64 << 10 };

/* The paths to remove at an exit or a signal; NULL in a free place. */
static char *volatile drafts[MAX_DRAFTS];
static const char *hidden_folder;

static void remove_drafts(void)
{
    for (size_t i = 0; i < MAX_DRAFTS; i++)
        if (drafts[i])
            unlink(drafts[i]);
}

static void end_by_signal(int number)
{
    remove_drafts();
    signal(number, SIG_DFL);
    raise(number);
}

static void guard_drafts(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    static bool guarded;

    if (guarded)
        return;
    guarded = true;

    atexit(remove_drafts);

    /* A signal that is ignored, as under nohup, stays so. */
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], end_by_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

/* Makes the file, and lists or unlinks it before any signal can come between. */
static int create(char *pattern, char *volatile *listed)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);

    int fd = mkostemp(pattern, O_CLOEXEC);
    int cause = errno;
    if (fd >= 0 && listed)
        *listed = pattern;
    else if (fd >= 0)
        unlink(pattern);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return fd;
}

const char *file_scratch_folder(const char *folder)
{
    if (!folder)
        folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int file_scratch(const char *folder)
{
    folder = file_scratch_folder(folder);
    char *pattern = xprintf("%s/tracepipe.XXXXXX", folder);

    int fd = create(pattern, NULL);
    int error = errno;
    if (fd < 0)
        fail("%s: cannot make a temporary file: %s; set TMPDIR to another folder", folder, strerror(error));

    xfree(pattern);
    errno = error;
    return fd;
}

static char *volatile *listing_of(const char *path)
{
    for (size_t i = 0; i < MAX_DRAFTS; i++)
        if (drafts[i] == path)
            return &drafts[i];
    return NULL;
}

static void forget(struct draft *draft)
{
    char *volatile *listed = listing_of(draft->path);
    if (listed)
        *listed = NULL;

    xfree(draft->path);
    xfree(draft->target);
    *draft = (struct draft){0};
}

int draft_begin(struct draft *draft, const char *target)
{
    guard_drafts();
    char *volatile *listed = listing_of(NULL);
    if (!listed)
        return fail("%s: more than %d files to write at once", target, MAX_DRAFTS);

    struct stat info;
    if (stat(target, &info) == 0 && !S_ISREG(info.st_mode))
        return fail("%s: is not a regular file, and is left as it is", target);

    char *real = realpath(target, NULL); /* a link keeps pointing at the new file */
    *draft = (struct draft){.target = real ? real : xstrdup(target)};
    char *folder = path_folder(draft->target);
    draft->path = xprintf("%s/.tracepipe.XXXXXX", folder);
    xfree(folder);

    draft->fd = create(draft->path, listed);
    if (draft->fd < 0) {
        fail_errno(target);
        forget(draft);
        return -1;
    }

    /* mkostemp makes a file that only its owner can read. */
    mode_t mask = umask(0);
    umask(mask);
    fchmod(draft->fd, 0666 & ~mask);
    return 0;
}

int draft_publish(struct draft *draft)
{
    int status = 0;

    if (close(draft->fd) || rename(draft->path, draft->target)) {
        status = fail_errno(draft->target);
        unlink(draft->path);
    }

    forget(draft);
    return status;
}

void draft_discard(struct draft *draft)
{
    if (!draft->path)
        return;

    close(draft->fd);
    unlink(draft->path);
    forget(draft);
}

void file_set_hidden_folder(const char *folder)
{
    hidden_folder = folder;
}

static bool is_hidden(const char *path)
{
    return hidden_folder && str_starts(str_of(path), hidden_folder) && path[strlen(hidden_folder)] == '/';
}

static bool is_special(const char *target)
{
    struct stat info;

    if (stat(target, &info))
        return false;
    return !S_ISREG(info.st_mode) || str_starts(str_of(target), "/dev/std");
}

int outfile_open(struct outfile *file, const char *target)
{
    int fd;
    *file = (struct outfile){0};

    if (is_hidden(target)) {
        fd = open(target, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    } else if (is_special(target)) {
        fd = open(target, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
        if (draft_begin(&file->draft, target))
            return -1;
        fd = file->draft.fd;
    }
    if (fd < 0)
        return fail_errno(target);

    file->buf = buf_on_file(fd, xstrdup(target), OUTFILE_BUFFER);
    return 0;
}

int outfile_close(struct outfile *file)
{
    int status = buf_flush(&file->buf);

    if (file->draft.path && status)
        draft_discard(&file->draft);
    else if (file->draft.path)
        status = draft_publish(&file->draft);
    else if (close(file->buf.fd))
        status = fail_errno(file->buf.name);

    xfree((void *)file->buf.name);
    buf_free(&file->buf);
    return status;
}

void outfile_discard(struct outfile *file)
{
    if (file->buf.name && is_hidden(file->buf.name)) {
        close(file->buf.fd);
        unlink(file->buf.name);
    }

    draft_discard(&file->draft);
    xfree((void *)file->buf.name);
    buf_free(&file->buf);
}

int make_folder(const char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || !strchr(path, '/'))
        return fail_errno(path);

    char *above = path_folder(path);
    int status = make_folder(above);
    xfree(above);
    if (status)
        return -1;

    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return 0;
    return fail_errno(path);
}

bool same_file(const char *a, const char *b)
{
    struct stat first, second;

    if (stat(a, &first) || stat(b, &second))
        return false;
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return xstrdup(".");
    if (slash == path)
        return xstrdup("/");
    return str_copy(str_between(path, slash));
}
