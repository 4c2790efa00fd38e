/* Errors, warnings and progress. The library records them; the command decides when they are shown. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include "base/mem.h"

/* Starts every message. */
extern const char *message_command;
/* The file that this thread reads, or NULL; a new thread starts with that of its maker. Only running out of
 * memory needs it, since that returns to no caller. */
extern _Thread_local const char *message_file;

/* Records this thread's error, and returns -1. An argument may be failure() itself, to add context. */
int fail(const char *format, ...) PRINTF(1, 2);
/* Records "`what`: the text of errno". */
int fail_errno(const char *what);
/* This thread's last error. It holds until the next. */
const char *failure(void);

/* Prints one line on standard error at once. Control bytes in it are made harmless. */
void say(const char *format, ...) PRINTF(1, 2);

/* Counts a warning `times` times (0 does nothing). Equal texts are shown once, by warnings_show, while
 * no other thread runs. */
void warning(size_t times, const char *format, ...) PRINTF(2, 3);
void warnings_show(void);
/* How many were counted since the start, shown or not. */
size_t warnings_total(void);

/* Shows how far the work is, on a terminal and after the first second. `total` is 0 when unknown. */
void progress(const char *what, uint64_t done, uint64_t total);
void progress_clear(void);

#endif
