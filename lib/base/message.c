#include "base/message.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/map.h"

enum {
    MESSAGE_SIZE = 4096,
    FIRST_PROGRESS_MS = 1000,
    PROGRESS_EVERY_MS = 200,
    /* The end of a path that leaves the line within 80 columns. */
    PROGRESS_NAME = 48,
};

#define ERASE_LINE "\r\033[K"

const char *message_command = "tracepipe";
_Thread_local const char *message_file;

static _Thread_local char last_failure[MESSAGE_SIZE];
static MAP(size_t) pending; /* the count of each warning that is not yet shown */
static size_t total_warnings;
static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER; /* of those two */
static bool progress_shown;
static pthread_mutex_t showing = PTHREAD_MUTEX_INITIALIZER; /* of that, and of when the next is due */

#define FORMAT_INTO(text, format) \
    do { \
        va_list args; \
        va_start(args, format); \
        vsnprintf(text, sizeof(text), format, args); \
        va_end(args); \
    } while (0)

int fail(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    FORMAT_INTO(text, format);

    memcpy(last_failure, text, strlen(text) + 1);
    return -1;
}

int fail_errno(const char *what)
{
    return fail("%s: %s", what, strerror(errno));
}

const char *failure(void)
{
    return last_failure;
}

void say(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    FORMAT_INTO(text, format);

    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';

    progress_clear();
    fprintf(stderr, "%s: %s\n", message_command, text);
}

void warning(size_t times, const char *format, ...)
{
    if (!times)
        return;

    char text[MESSAGE_SIZE];
    FORMAT_INTO(text, format);

    pthread_mutex_lock(&counting);
    *map_at(&pending, str_of(text)) += times;
    total_warnings += times;
    pthread_mutex_unlock(&counting);
}

void warnings_show(void)
{
    for (uint32_t i = 0; i < pending.n; i++) {
        const char *text = intern_text(&pending.keys, i).p;
        if (pending.v[i] > 1)
            say("%s (%zu times)", text, pending.v[i]);
        else
            say("%s", text);
    }

    map_free(&pending);
}

size_t warnings_total(void)
{
    return total_warnings;
}

static bool progress_is_due(void)
{
    static bool started, on_terminal;
    static int64_t due; /* ms */

    struct timespec clock;
    if ((started && !on_terminal) || clock_gettime(CLOCK_MONOTONIC_COARSE, &clock))
        return false;
    int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1000000;

    if (!started) {
        started = true;
        on_terminal = isatty(STDERR_FILENO);
        due = now + FIRST_PROGRESS_MS;
    }
    if (now < due)
        return false;

    due = now + PROGRESS_EVERY_MS;
    return true;
}

static void show_progress(const char *what, uint64_t done, uint64_t total)
{
    size_t length = strlen(what);
    if (length > PROGRESS_NAME)
        what += length - PROGRESS_NAME;

    if (total)
        fprintf(stderr, ERASE_LINE "%s: %s: %.0f %%", message_command, what,
                100.0 * (double)done / (double)total);
    else
        fprintf(stderr, ERASE_LINE "%s: %s: %.0f MB", message_command, what, (double)done / 1e6);
    progress_shown = true;
}

void progress(const char *what, uint64_t done, uint64_t total)
{
    pthread_mutex_lock(&showing);
    if (progress_is_due())
        show_progress(what, done, total);
    pthread_mutex_unlock(&showing);
}

void progress_clear(void)
{
    pthread_mutex_lock(&showing);
    if (progress_shown)
        fputs(ERASE_LINE, stderr);
    progress_shown = false;
    pthread_mutex_unlock(&showing);
}
