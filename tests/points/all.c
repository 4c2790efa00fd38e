/* Every point, as C11 and as C++17. */
#include <pthread.h>
#include <stdio.h>
#include <tracepipe/points.h>

static char memory[3];
static int evaluated;

static int leave_early(int n)
{
    TP_TASK_SCOPE(outer::Scope);
    for (int i = 0;; i++) {
        TP_SYNC_WAIT_SCOPE(Spin);
        if (i == n)
            return i;
    }
}

static void *helper(void *ignored)
{
    if (ignored)
        TP_THREAD_IGNORE();
    else
        TP_THREAD_NAME("a helper with a long name");
    TP_EVENT(FromHelper);
    if (!ignored)
        TP_FRAME_OUT(Request, 7);
    return NULL;
}

#ifdef __cplusplus
static int blocks()
{
    int rounds = 0;
    try {
        for (;; rounds++)
            TP_TASK(Block)
            {
                break;
            }
        TP_SYNC_WAIT(Thrown)
        {
            throw 1;
        }
    } catch (int) {
    }
    return rounds;
}
#endif

int main(void)
{
    TP_FRAME_IN(Request, 7);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, helper, i ? memory : NULL) || pthread_join(thread, NULL))
            return 1;
    }
    TP_TASK_IN(Work);
    int result = leave_early(1);
    TP_PAUSE();
    TP_TASK_IN(Paused);
    TP_RESUME();
    TP_TASK_OUT(Paused);
    TP_TASK_OUT(Work);
    TP_COUNTER_SET(Depth, 5);
    TP_COUNTER_ADD(Depth, -7 + 0 * evaluated++);
    for (int i = 0; i < 2; i++) {
        TP_ALLOC_BEGIN(Pool);
        TP_ALLOC_END(Pool, memory + i, 100);
    }
    TP_REALLOC_BEGIN(Pool);
    TP_REALLOC_END(Pool, memory, memory + 2, 30);
    TP_FREE_BEGIN(Pool);
    TP_FREE_END(Pool, memory + 1);
#ifdef __cplusplus
    result += blocks();
#endif
    printf("%d %d\n", result, evaluated);
    return 0;
}
