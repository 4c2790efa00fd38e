/* How many threads the work may use, and starting one. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>

#include "base/mem.h"

/* What -j asked for; 0 leaves it to the machine. */
extern int64_t thread_limit;

/* The limit, else the cores that this process may run on, but at most 8: login nodes are shared. */
size_t thread_count(void);
/* False when the system refuses; the caller then does the work itself. */
bool thread_start(pthread_t *thread, void *(*work)(void *), void *argument);

/* Calls two functions that change nothing in common, side by side if `pays` and there is a core for it. */
void both_at_once(void (*first)(void *context), void (*second)(void *context), void *context, bool pays);

/* The same for any number. Each thread takes the next when it is free, so put the longest first. */
typedef void thread_task(void *context);
void all_at_once(thread_task *const *tasks, size_t count, void *context, bool pays);

/* Calls `work` for ranges that make up 0 to `count`, side by side where that pays. `part` counts the ranges
 * from 0. */
enum { MAX_PARTS = 8 };
void in_parallel(size_t count, void (*work)(void *context, size_t from, size_t to, size_t part),
                 void *context);

#endif
