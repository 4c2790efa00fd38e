/* The part of outdir.h that puts files into the folder, and keeps the manifest. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "base/sort.h"
#include "outdir/outdir.h"

typedef VEC(struct whole_file) whole_list; /* owns each `from` */

SORT_DEFINE(sort_names, char *, strverscmp(*a, *b) < 0)

static int rename_into_folder(const char *from, const char *to)
{
    if (rename(from, to) == 0)
        return 0;
    if (errno != ENOENT)
        return fail_errno(to);

    char *folder = path_folder(to);
    int status = make_folder(folder);
    xfree(folder);
    if (!status && rename(from, to))
        status = fail_errno(to);
    return status;
}

/* The lines are written before the files appear, so that no kill leaves a file of ours that is not listed. */
static int list_files(struct outdir *out, const struct whole_file *files, size_t count)
{
    if (outdir_begin_changes(out))
        return -1;

    for (size_t i = 0; i < count; i++)
        manifest_put_line(&out->journal, files[i].name, files[i].print);
    return buf_flush(&out->journal);
}

static void note_arrival(struct outdir *out, const struct whole_file *file)
{
    if (!out->loaded)
        return;

    map_at(&out->manifest.files, str_of(file->name))->n = 0;
    manifest_add(&out->manifest, file->name, file->print);
    clock_gettime(CLOCK_REALTIME, &out->manifest.written);
}

static int rename_files(struct outdir *out, const struct whole_file *files, size_t count)
{
    for (const struct whole_file *file = files; file < files + count; file++) {
        char *to = outdir_path(out, file->name);
        int status = rename_into_folder(file->from, to);
        xfree(to);
        if (status)
            return -1;
        note_arrival(out, file);
    }
    return 0;
}

int outdir_move_in(struct outdir *out, const struct whole_file *files, size_t count)
{
    if (!count)
        return 0;
    return list_files(out, files, count) ? -1 : rename_files(out, files, count);
}

static int write_file(const char *path, struct str content)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(path);

    for (ssize_t written; content.n && (written = write(fd, content.p, content.n)) > 0;)
        content = str_after(content, (size_t)written);

    int status = content.n ? fail_errno(path) : 0;
    return close(fd) && !status ? fail_errno(path) : status;
}

int outdir_write(struct outdir *out, const char *name, struct str content)
{
    struct whole_file file = {xprintf("%s/.file.%d", out->draft, getpid()), xstrdup(name),
                              fingerprint_of(content)};
    int status = write_file(file.from, content) ? -1 : outdir_move_in(out, &file, 1);

    xfree(file.from);
    xfree(file.name);
    return status;
}

/* One rename does it where the folder is new. */
static int move_folder(struct outdir *out, const char *from, const char *folder, const whole_list *files)
{
    char *to = outdir_path(out, folder);
    bool has_moved = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0;
    xfree(to);
    if (!has_moved)
        return rename_files(out, files->v, files->n);

    vec_each (file, files)
        note_arrival(out, file);
    return 0;
}

static void whole_list_free(whole_list *files)
{
    vec_each (file, files)
        xfree(file->from);
    vec_free(files);
}

int outdir_write_all(struct outdir *out, const char *folder, const struct small_file *files, size_t count)
{
    if (!count)
        return 0;

    char *from = xprintf("%s/.folder", out->draft);
    whole_list written = {0};
    int status = make_folder(from);

    for (const struct small_file *file = files; !status && file < files + count; file++) {
        struct str content = {file->bytes, file->size};
        vec_push(&written, (struct whole_file){xprintf("%s/%s", from, path_base(file->name)), file->name,
                                               fingerprint_of(content)});
        status = write_file(vec_last(&written)->from, content);
    }
    if (!status)
        status = list_files(out, written.v, written.n) ? -1 : move_folder(out, from, folder, &written);

    whole_list_free(&written);
    xfree(from);
    return status;
}

/* `prefix` is empty, or a folder's name with its slash. */
static int list_drafts(const char *draft, const char *prefix, name_list *names)
{
    char *folder = xprintf("%s/%s", draft, prefix);
    DIR *listing = opendir(folder);
    int status = listing ? 0 : fail_errno(folder);

    for (struct dirent *entry; listing && !status && (entry = readdir(listing));) {
        struct stat info;
        if (entry->d_name[0] == '.' || fstatat(dirfd(listing), entry->d_name, &info, AT_SYMLINK_NOFOLLOW))
            continue;

        if (S_ISREG(info.st_mode)) {
            vec_push(names, xprintf("%s%s", prefix, entry->d_name));
        } else if (S_ISDIR(info.st_mode)) {
            char *inner = xprintf("%s%s/", prefix, entry->d_name);
            status = list_drafts(draft, inner, names);
            xfree(inner);
        }
    }

    if (listing)
        closedir(listing);
    xfree(folder);
    return status;
}

/* Sets `needed` to false for a user's file that already holds the very same bytes: it stays theirs. */
static int check_draft(struct outdir *out, const struct whole_file *file, bool *needed)
{
    *needed = true;
    if (outdir_check(out, file->name) == 0)
        return 0;

    char *clash = xstrdup(failure());
    *needed = !fingerprint_equal(file->print, outdir_fingerprint(out, file->name));

    int status = *needed ? fail("%s", clash) : 0;
    xfree(clash);
    return status;
}

void outdir_note_draft(struct outdir *out, const char *name, struct fingerprint print)
{
    *map_at(&out->drafts, str_of(name)) = print;
}

static int fingerprint_draft(const struct outdir *out, struct whole_file *file)
{
    const struct fingerprint *known = map_find(&out->drafts, str_of(file->name));
    if (!known)
        return fingerprint_file(file->from, &file->print);

    file->print = *known;
    return 0;
}

static int move_drafts(struct outdir *out, const name_list *names)
{
    whole_list files = {0};
    int status = 0;

    for (size_t i = 0; i < names->n && !status; i++) {
        struct whole_file file = {xprintf("%s/%s", out->draft, names->v[i]), names->v[i]};
        bool needed = true;
        status = fingerprint_draft(out, &file) ? -1 : check_draft(out, &file, &needed);

        if (needed) {
            vec_push(&files, file);
        } else {
            unlink(file.from);
            xfree(file.from);
        }
    }
    if (!status)
        status = outdir_move_in(out, files.v, files.n);

    map_free(&out->drafts);
    whole_list_free(&files);
    return status;
}

static int remove_others(struct outdir *out, const char *folder, const name_list *kept)
{
    struct intern fresh = {0};
    vec_each (name, kept)
        intern_add(&fresh, str_of(*name));

    name_list earlier = outdir_names(out, folder);
    int status = 0;
    vec_each (name, &earlier)
        if (!status && intern_find(&fresh, str_of(*name)) == NO_ID)
            status = outdir_remove(out, *name);

    name_list_free(&earlier);
    intern_free(&fresh);
    return status;
}

int outdir_publish(struct outdir *out, const char *prune, struct buf *listing)
{
    name_list names = {0};
    int status = outdir_load(out) ? -1 : list_drafts(out->draft, "", &names);
    sort_names(names.v, names.n);

    if (!status)
        status = move_drafts(out, &names);
    if (!status && prune)
        status = remove_others(out, prune, &names);

    if (!status && listing)
        vec_each (name, &names)
            buf_printf(listing, "%s/%s\n", out->path, *name);
    name_list_free(&names);
    return status;
}

/* A file that is gone loses its lines, and a replaced one those of its earlier contents. */
static void put_current_lines(struct buf *lines, const struct outdir *out, const char *name)
{
    const fingerprint_list *known = map_find(&out->manifest.files, str_of(name));
    if (!outdir_has(out, name))
        return;

    struct fingerprint print = known->n == 1 ? known->v[0] : outdir_fingerprint(out, name);
    if (manifest_has(&out->manifest, name, print))
        manifest_put_line(lines, name, print);
}

static int write_manifest(const struct outdir *out, const char *path)
{
    name_list names = {0};
    vec_each (known, &out->manifest.files)
        vec_push(&names, xstrdup(map_key(&out->manifest.files, known).p));
    sort_names(names.v, names.n);

    struct buf lines = {0};
    vec_each (name, &names)
        put_current_lines(&lines, out, *name);

    char *from = xprintf("%s/.manifest", out->draft);
    int status = write_file(from, buf_str(&lines)) ? -1 : rename_into_folder(from, path);
    xfree(from);
    buf_free(&lines);
    name_list_free(&names);
    return status;
}

int outdir_tidy_manifest(struct outdir *out)
{
    if (manifest_load(&out->manifest, out->path, out->pipeline))
        return -1;

    char *whole = xprintf("%s/" STATE_FOLDER "/%s.manifest", out->path, out->pipeline);
    bool has_journals = false;
    vec_each (part, &out->manifest.parts)
        has_journals |= strcmp(*part, whole) != 0;

    int status = has_journals ? write_manifest(out, whole) : 0;
    vec_each (part, &out->manifest.parts)
        if (!status && strcmp(*part, whole) != 0)
            unlink(*part);

    xfree(whole);
    return status;
}
