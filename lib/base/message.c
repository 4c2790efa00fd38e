#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/map.h"

enum { MESSAGE_SIZE = 4096, FIRST_PROGRESS_MS = 1000, PROGRESS_EVERY_MS = 200 };

const char *message_command = "tracepipe", *message_file;
static _Thread_local char last_failure[MESSAGE_SIZE];
static MAP(size_t) pending;
static size_t total_warnings;
static bool progress_shown;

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
    *map_at(&pending, str_of(text)) += times;
    total_warnings += times;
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

void progress(const char *what, uint64_t done, uint64_t total)
{
    static int64_t due; /* ms; -1 when standard error is no terminal */
    struct timespec clock;
    if (due < 0 || clock_gettime(CLOCK_MONOTONIC_COARSE, &clock))
        return;
    int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1000000;
    if (!due)
        due = isatty(STDERR_FILENO) ? now + FIRST_PROGRESS_MS : -1;
    if (due < 0 || now < due)
        return;
    due = now + PROGRESS_EVERY_MS;
    size_t length = strlen(what);
    fprintf(stderr, "\r\033[K%s: %s: %.0f %s", message_command, what + (length > 48 ? length - 48 : 0),
            total ? 100.0 * (double)done / (double)total : (double)done / 1e6, total ? "%" : "MB");
    progress_shown = true;
}

void progress_clear(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}
