#include "base/thread.h"

#include <malloc.h>
#include <sched.h>

enum { MOST_BY_DEFAULT = 8, STACK_SIZE = 1 << 20 };

int64_t thread_limit;

size_t thread_count(void)
{
    cpu_set_t cores;
    if (thread_limit > 0)
        return (size_t)thread_limit;
    if (sched_getaffinity(0, sizeof cores, &cores))
        return MOST_BY_DEFAULT; /* more cores than the set can hold */
    return (size_t)LEAST(CPU_COUNT(&cores), MOST_BY_DEFAULT);
}

bool thread_start(pthread_t *thread, void *(*work)(void *), void *argument)
{
    /* A heap and a large stack for each thread would use up a `ulimit -v` before any data does. */
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
#endif
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_create(thread, &attributes, work, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}
