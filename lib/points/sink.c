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

bool tp_use_counter;
static char pattern[PATH_MAX], path[PATH_MAX];
static struct tp_chunk stamp;
static uint32_t names_written;
static uint64_t dropped; /* and not yet counted in the file */
static bool begun;       /* this process has a chunk in the file */

/* The kernel times by the cycle counter only where that is steady, and the same on all cores. */
static bool counter_is_stable(void)
{
    char source[32] = {0};
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    bool known = fd >= 0 && read(fd, source, sizeof source - 1) > 0;
    if (fd >= 0)
        close(fd);
    return known && (strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0);
}

/* Of a few tries, the one that nothing interrupted. */
static void read_clocks(uint64_t *ticks, uint64_t *ns)
{
    uint64_t best = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = tp_ticks(), now = tp_nanoseconds(CLOCK_MONOTONIC), width = tp_ticks() - before;
        if (width < best) {
            best = width;
            *ticks = tp_use_counter ? before + width / 2 : now;
            *ns = now;
        }
    }
}

static void name_process(void)
{
    size_t n = 0;
    stamp.pid = (uint32_t)getpid();
    stamp.recorder = tp_nanoseconds(CLOCK_REALTIME) ^ (uint64_t)stamp.pid << 40 ^ (uintptr_t)&stamp;
    for (const char *c = pattern; *c && n + 12 < sizeof path; c++) {
        if (c[0] == '%' && c[1] == 'p')
            n += (size_t)snprintf(path + n, 12, "%u", stamp.pid), c++;
        else
            path[n++] = *c;
    }
    path[n] = 0;
}

/* A write past the limit on file sizes would kill the program. */
static bool may_grow(off_t size, size_t more)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY ||
           (rlim_t)size + more <= limit.rlim_cur;
}

/* Opens the file, locked against other processes and with its header, and gives its size. Closing unlocks it.
 */
static int open_locked(off_t *size)
{
    static const struct tp_file_header header = {TP_FILE_MAGIC, TP_FILE_VERSION, 0, 0};
    struct stat info;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (fd < 0)
        return -1;
    while (fcntl(fd, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_len = 1}) && errno == EINTR)
        continue;
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode)) {
        *size = info.st_size < (off_t)sizeof header ? (off_t)sizeof header : info.st_size;
        if (info.st_size == *size ||
            (may_grow(0, sizeof header) && pwrite(fd, &header, sizeof header, 0) == sizeof header))
            return fd;
    }
    close(fd);
    return -1;
}

/* The first process to come empties the file. Each keeps a shared lock on its second byte, which tells those
 * that come while it runs, such as its children, that they are not the first. */
static void claim_file(void)
{
    struct flock mine = {.l_type = F_WRLCK, .l_start = 1, .l_len = 1};
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (fd < 0)
        return;
    if ((fcntl(fd, F_OFD_SETLK, &mine) == 0 || (errno != EAGAIN && errno != EACCES)) && ftruncate(fd, 0)) {
        close(fd);
        return;
    }
    mine.l_type = F_RDLCK;
    fcntl(fd, F_OFD_SETLKW, &mine);
}

bool tp_sink_open(const char *given, bool appends)
{
    char folder[PATH_MAX] = "";
    off_t size;
    if ((*given != '/' && !getcwd(folder, sizeof folder)) ||
        snprintf(pattern, sizeof pattern, "%s%s%s", folder, *folder ? "/" : "", given) >= (int)sizeof pattern)
        return false;
    tp_use_counter = counter_is_stable();
    read_clocks(&stamp.start_ticks, &stamp.start_ns);
    stamp.start_wall_ns = tp_nanoseconds(CLOCK_REALTIME) - (tp_nanoseconds(CLOCK_MONOTONIC) - stamp.start_ns);
    memcpy(stamp.magic, TP_CHUNK_MAGIC, sizeof stamp.magic);
    name_process();
    if (!appends)
        claim_file();
    int fd = open_locked(&size);
    return fd >= 0 && close(fd) == 0;
}

void tp_sink_forked(void)
{
    name_process();
    names_written = 0;
    dropped = 0;
    begun = false;
}

/* A chunk is in the file whole, or not at all. */
static bool append(int fd, off_t *size, enum tp_chunk_type type, uint32_t tid, const void *bytes,
                   size_t length)
{
    struct tp_chunk chunk = stamp;
    chunk.type = type;
    chunk.tid = tid;
    chunk.size = (uint32_t)length;
    read_clocks(&chunk.ticks, &chunk.ns);
    struct iovec parts[] = {
        {&chunk, sizeof chunk}, {(void *)bytes, length}, {&chunk.size, sizeof chunk.size}};
    size_t total = sizeof chunk + length + sizeof chunk.size;
    ssize_t written = may_grow(*size, total) ? pwritev(fd, parts, 3, *size) : 0;
    if (written != (ssize_t)total) {
        while (written > 0 && ftruncate(fd, *size) && errno == EINTR)
            continue;
        return false;
    }
    *size += written;
    return begun = true;
}

static bool append_names(int fd, off_t *size)
{
    static char batch[8192];
    while (names_written < tp_name_count()) {
        uint32_t id = names_written;
        size_t used = 0;
        memset(batch, 0, sizeof batch);
        for (; id < tp_name_count() &&
               used + sizeof(struct tp_name_header) + tp_name_of(id + 1)->length + 3 <= sizeof batch;
             id++) {
            const struct tp_name *name = tp_name_of(id + 1);
            struct tp_name_header header = {id + 1, name->kind, name->length};
            memcpy(mempcpy(batch + used, &header, sizeof header), name->text, name->length);
            used += sizeof header + ((name->length + 3U) & ~3U);
        }
        if (!append(fd, size, TP_CHUNK_NAMES, 0, batch, used))
            return false;
        names_written = id;
    }
    return true;
}

static void count_and_close(int fd)
{
    uint64_t sum;
    off_t place = offsetof(struct tp_file_header, dropped);
    if (dropped && pread(fd, &sum, sizeof sum, place) == sizeof sum &&
        (sum += dropped, pwrite(fd, &sum, sizeof sum, place) == sizeof sum))
        dropped = 0;
    close(fd);
}

void tp_sink_events(uint32_t tid, const uint32_t *words, size_t count)
{
    off_t size;
    int fd = open_locked(&size);
    if (fd < 0 || !append_names(fd, &size) ||
        !append(fd, &size, TP_CHUNK_EVENTS, tid, words, count * sizeof *words))
        for (size_t i = 0; i < count; i += words[i] >> 31 ? TP_LONG_WORDS : 1)
            dropped++;
    if (fd >= 0)
        count_and_close(fd);
}

void tp_sink_dropped(uint64_t events)
{
    dropped += events;
}

void tp_sink_close(void)
{
    off_t size;
    int fd = begun || dropped ? open_locked(&size) : -1;
    if (fd < 0)
        return;
    append(fd, &size, TP_CHUNK_EXIT, 0, "", 0);
    count_and_close(fd);
}
