#include "base/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"

enum { BLOCK_SIZE = 64 << 10 };

/* Both libraries give the sum of gzip, and ISA-L is five times as fast. */
#ifdef HAVE_ISAL
#include <isa-l/crc.h>
#define extend_crc crc32_gzip_refl
#else
#include <zlib.h>
#define extend_crc (uint32_t) crc32_z
#endif

struct fingerprint fingerprint_of(struct str bytes)
{
    return (struct fingerprint){.size = (int64_t)bytes.n,
                                .crc = extend_crc(0, (const unsigned char *)bytes.p, bytes.n)};
}

static int write_and_fingerprint(struct buf_sink *sink, struct str bytes)
{
    struct fingerprint_sink *self = (struct fingerprint_sink *)sink;
    self->print.size += (int64_t)bytes.n;
    self->print.crc = extend_crc(self->print.crc, (const unsigned char *)bytes.p, bytes.n);

    while (bytes.n) {
        ssize_t written = write(self->fd, bytes.p, bytes.n);
        if (written >= 0)
            bytes = str_after(bytes, (size_t)written);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

void fingerprint_writes(struct buf *out, struct fingerprint_sink *sink)
{
    *sink = (struct fingerprint_sink){{write_and_fingerprint}, out->fd};
    out->sink = &sink->sink;
}

int fingerprint_open_file(int fd, const char *path, struct fingerprint *print)
{
    unsigned char block[BLOCK_SIZE];
    ssize_t got;

    *print = (struct fingerprint){0};
    while ((got = pread(fd, block, sizeof block, print->size)) > 0) {
        print->size += got;
        print->crc = extend_crc(print->crc, block, (size_t)got);
    }
    return got < 0 ? fail_errno(path) : 0;
}

int fingerprint_file(const char *path, struct fingerprint *print)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(path);

    int status = fingerprint_open_file(fd, path, print);
    close(fd);
    return status;
}

bool manifest_has(const struct manifest *m, const char *name, struct fingerprint print)
{
    const fingerprint_list *known = map_find(&m->files, str_of(name));
    if (!known)
        return false;

    vec_each (candidate, known)
        if (fingerprint_equal(*candidate, print))
            return true;
    return false;
}

void manifest_add(struct manifest *m, const char *name, struct fingerprint print)
{
    if (manifest_has(m, name, print))
        return;

    fingerprint_list *known = map_at(&m->files, str_of(name));
    vec_push(known, print);
}

void manifest_put_line(struct buf *out, const char *name, struct fingerprint print)
{
    buf_printf(out, "%" PRId64 " %08" PRIx32 " %s\n", print.size, print.crc, name);
}

/* A line that a killed run left unfinished is passed over, and so is a name that leads out of the folder. */
static void add_line(struct manifest *m, char *line)
{
    char *rest;
    struct fingerprint print;
    print.size = strtoll(line, &rest, 10);
    print.crc = (uint32_t)strtoul(rest, &rest, 16);

    char *end = strchr(rest, '\n');
    if (*rest != ' ' || !end || strstr(rest, "../"))
        return;

    *end = '\0';
    manifest_add(m, rest + 1, print);
}

static int load_part(struct manifest *m, const char *path)
{
    struct stat info;
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(path);
    if (fstat(fileno(file), &info) == 0 && time_is_after(info.st_mtim, m->written))
        m->written = info.st_mtim;

    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, file) > 0)
        add_line(m, line);

    int status = ferror(file) ? fail_errno(path) : 0;
    xfree(line);
    fclose(file);
    return status;
}

int manifest_load(struct manifest *m, const char *folder, const char *pipeline)
{
    char *state = xprintf("%s/" STATE_FOLDER, folder);
    char *pattern = xprintf("%s.manifest*", pipeline ? pipeline : "*");
    int status = 0;

    DIR *listing = opendir(state);
    if (!listing && errno != ENOENT && errno != ENOTDIR)
        status = fail_errno(state);

    for (struct dirent *entry; listing && !status && (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        vec_push(&m->parts, xprintf("%s/%s", state, entry->d_name));
        status = load_part(m, *vec_last(&m->parts));
    }

    if (listing)
        closedir(listing);
    xfree(pattern);
    xfree(state);
    return status;
}

void manifest_free(struct manifest *m)
{
    vec_each (known, &m->files)
        vec_free(known);
    map_free(&m->files);

    vec_each (part, &m->parts)
        xfree(*part);
    vec_free(&m->parts);
}

void manifest_paths(const char *folder, struct intern *paths)
{
    struct manifest m = {0};
    const char *slash = str_ends(str_of(folder), "/") ? "" : "/";

    if (manifest_load(&m, folder, NULL) == 0) {
        vec_each (known, &m.files) {
            char *path = xprintf("%s%s%s", folder, slash, map_key(&m.files, known).p);
            intern_add(paths, str_of(path));
            xfree(path);
        }
    }
    manifest_free(&m);
}
