/* The recording's file. Several processes may append to one. It is opened anew for each write, because a
 * program may close every descriptor and give the number to a file of its own. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "points/internal.h"

/* A process locks the first byte while it writes, and shares a lock on the second while it runs. */
enum { WRITING_BYTE, RUNNING_BYTE };
enum { PID_TEXT_SIZE = 12, CLOCK_TRIES = 3, NAME_BATCH_SIZE = 8192 };

/* Open, and locked against other processes until it is closed. */
struct locked_file {
    int fd;
    off_t size;
};

bool tp_use_counter;
static char pattern[PATH_MAX], path[PATH_MAX];
static struct tp_chunk stamp; /* what all chunks of this process have in common */
static uint32_t names_written;
static uint64_t dropped; /* and not yet counted in the file */
static bool begun;       /* this process has a chunk in the file */

/* The kernel times by the cycle counter only where that is steady, and the same on all cores. */
static bool counter_is_stable(void)
{
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    char source[32] = {0};
    bool known = read(fd, source, sizeof source - 1) > 0;
    close(fd);
    return known && (strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0);
}

/* Of a few tries, it takes the one that nothing interrupted. */
static void read_clocks(uint64_t *ticks, uint64_t *ns)
{
    uint64_t narrowest = UINT64_MAX;

    for (int i = 0; i < CLOCK_TRIES; i++) {
        uint64_t before = tp_ticks();
        uint64_t now = tp_nanoseconds(CLOCK_MONOTONIC);
        uint64_t width = tp_ticks() - before;

        if (width < narrowest) {
            narrowest = width;
            *ticks = tp_use_counter ? before + width / 2 : now;
            *ns = now;
        }
    }
}

static void expand_pattern(void)
{
    size_t length = 0;
    for (const char *c = pattern; *c && length + PID_TEXT_SIZE < sizeof path; c++) {
        if (c[0] == '%' && c[1] == 'p') {
            length += (size_t)snprintf(path + length, PID_TEXT_SIZE, "%u", stamp.pid);
            c++;
        } else {
            path[length++] = *c;
        }
    }
    path[length] = '\0';
}

/* The recorder's id mixes the time, the pid and an address, since one process can hold several recorders. */
static void name_process(void)
{
    stamp.pid = (uint32_t)getpid();
    stamp.recorder = tp_nanoseconds(CLOCK_REALTIME) ^ (uint64_t)stamp.pid << 40 ^ (uintptr_t)&stamp;
    expand_pattern();
}

/* A write past the limit on file sizes would kill the program. */
static bool may_grow(off_t size, size_t more)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return true;
    return (rlim_t)size + more <= limit.rlim_cur;
}

static int open_path(void)
{
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
}

/* Finds the file's size, and gives a new file its header. */
static bool prepare(struct locked_file *file)
{
    static const struct tp_file_header header = {.magic = TP_FILE_MAGIC, .version = TP_FILE_VERSION};
    struct stat info;
    if (fstat(file->fd, &info) || !S_ISREG(info.st_mode))
        return false;

    file->size = info.st_size;
    if (file->size >= (off_t)sizeof header)
        return true;

    file->size = sizeof header;
    return may_grow(0, sizeof header) && pwrite(file->fd, &header, sizeof header, 0) == sizeof header;
}

static bool open_locked(struct locked_file *file)
{
    file->fd = open_path();
    if (file->fd < 0)
        return false;

    struct flock writing = {.l_type = F_WRLCK, .l_start = WRITING_BYTE, .l_len = 1};
    while (fcntl(file->fd, F_OFD_SETLKW, &writing) && errno == EINTR)
        continue;

    if (prepare(file))
        return true;
    close(file->fd);
    return false;
}

/* The first process to come empties the file. The descriptor stays open for its lock, which tells those that
 * come while this one runs, such as its children, that they are not the first. */
static void claim_file(void)
{
    int fd = open_path();
    if (fd < 0)
        return;

    struct flock running = {.l_type = F_WRLCK, .l_start = RUNNING_BYTE, .l_len = 1};
    bool others_run = fcntl(fd, F_OFD_SETLK, &running) && (errno == EAGAIN || errno == EACCES);
    if (!others_run && ftruncate(fd, 0)) {
        close(fd);
        return;
    }

    running.l_type = F_RDLCK;
    fcntl(fd, F_OFD_SETLKW, &running);
}

/* It is made absolute, since the program may change its folder. */
static bool keep_pattern(const char *given)
{
    char folder[PATH_MAX] = "";
    if (*given != '/' && !getcwd(folder, sizeof folder))
        return false;
    return snprintf(pattern, sizeof pattern, "%s%s%s", folder, *folder ? "/" : "", given) <
           (int)sizeof pattern;
}

bool tp_sink_open(const char *given, bool appends)
{
    if (!keep_pattern(given))
        return false;

    tp_use_counter = counter_is_stable();
    read_clocks(&stamp.start_ticks, &stamp.start_ns);
    stamp.start_wall_ns = tp_nanoseconds(CLOCK_REALTIME) - (tp_nanoseconds(CLOCK_MONOTONIC) - stamp.start_ns);
    memcpy(stamp.magic, TP_CHUNK_MAGIC, sizeof stamp.magic);
    name_process();

    if (!appends)
        claim_file();

    struct locked_file file;
    return open_locked(&file) && close(file.fd) == 0;
}

void tp_sink_forked(void)
{
    name_process();
    names_written = 0;
    dropped = 0;
    begun = false;
}

/* A chunk is in the file whole, or not at all. */
static bool append(struct locked_file *file, enum tp_chunk_type type, uint32_t tid, const void *bytes,
                   size_t length)
{
    struct tp_chunk chunk = stamp;
    chunk.type = type;
    chunk.tid = tid;
    chunk.size = (uint32_t)length;
    read_clocks(&chunk.ticks, &chunk.ns);

    size_t total = sizeof chunk + length + sizeof chunk.size;
    if (!may_grow(file->size, total))
        return false;

    struct iovec parts[] = {
        {&chunk, sizeof chunk}, {(void *)bytes, length}, {&chunk.size, sizeof chunk.size}};
    ssize_t written = pwritev(file->fd, parts, sizeof parts / sizeof *parts, file->size);
    if (written != (ssize_t)total) {
        while (written > 0 && ftruncate(file->fd, file->size) && errno == EINTR)
            continue;
        return false;
    }

    file->size += written;
    begun = true;
    return true;
}

/* Appends as many of the new names as fit in one batch. */
static bool append_name_batch(struct locked_file *file)
{
    static char batch[NAME_BATCH_SIZE];
    size_t used = 0;
    uint32_t id = names_written + 1;
    memset(batch, 0, sizeof batch);

    for (; id <= tp_name_count(); id++) {
        const struct tp_name *name = tp_name_of(id);
        if (used + tp_name_size(name->length) > sizeof batch)
            break;

        struct tp_name_header header = {.id = id, .kind = name->kind, .length = name->length};
        memcpy(batch + used, &header, sizeof header);
        memcpy(batch + used + sizeof header, name->text, name->length);
        used += tp_name_size(name->length);
    }

    if (!append(file, TP_CHUNK_NAMES, 0, batch, used))
        return false;
    names_written = id - 1;
    return true;
}

static bool append_names(struct locked_file *file)
{
    while (names_written < tp_name_count())
        if (!append_name_batch(file))
            return false;
    return true;
}

static void report_dropped(const struct locked_file *file)
{
    off_t offset = offsetof(struct tp_file_header, dropped);
    uint64_t sum;
    if (!dropped || pread(file->fd, &sum, sizeof sum, offset) != sizeof sum)
        return;

    sum += dropped;
    if (pwrite(file->fd, &sum, sizeof sum, offset) == sizeof sum)
        dropped = 0;
}

static uint64_t count_events(const uint32_t *words, size_t count)
{
    uint64_t events = 0;
    for (size_t i = 0; i < count; i += tp_is_long(words[i]) ? TP_LONG_WORDS : 1)
        events++;
    return events;
}

void tp_sink_events(uint32_t tid, const uint32_t *words, size_t count)
{
    struct locked_file file;
    if (!open_locked(&file)) {
        dropped += count_events(words, count);
        return;
    }

    if (!append_names(&file) || !append(&file, TP_CHUNK_EVENTS, tid, words, count * sizeof *words))
        dropped += count_events(words, count);

    report_dropped(&file);
    close(file.fd);
}

void tp_sink_dropped(uint64_t events)
{
    dropped += events;
}

void tp_sink_close(void)
{
    struct locked_file file;
    if (!(begun || dropped) || !open_locked(&file))
        return;

    append(&file, TP_CHUNK_EXIT, 0, "", 0);
    report_dropped(&file);
    close(file.fd);
}
