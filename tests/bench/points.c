/* The cost of a task's begin and end, or of its peers, in nanoseconds: `points MODE`. Writing out is inside
 * the time. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <tracepipe/points.h>

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "points_lttng.h"
#endif

enum { TASKS = 5000000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    struct timespec stamps[2];
    double start = now();
    for (int i = strcmp(mode, "clock") == 0 ? TASKS : 0; i; i--) {
        clock_gettime(CLOCK_MONOTONIC, &stamps[0]);
        clock_gettime(CLOCK_MONOTONIC, &stamps[1]);
    }
    for (int i = strcmp(mode, "points") == 0 ? TASKS : 0; i; i--) {
        TP_TASK_SCOPE(Task);
        __asm__ volatile("" ::: "memory");
    }
#ifdef WITH_LTTNG
    for (int i = strcmp(mode, "lttng") == 0 ? TASKS : 0; i; i--) {
        lttng_ust_tracepoint(bench, task, 0);
        lttng_ust_tracepoint(bench, task, 1);
    }
#endif
    TP_FLUSH();
    printf("%.2f\n", (now() - start) / TASKS);
    return 0;
}
