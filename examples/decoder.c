/* A small threaded pipeline with profiling points: a reader fills buffers from a pool, and workers decode
 * them from a queue.
 *
 * It has a planted stall. With the argument "locked" a worker logs its result while it holds the queue's
 * lock, so the other threads wait; with "unlocked" it lets go first. tracepipe-points(3) finds that from the
 * marks. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tracepipe/points.h>

enum { WORKERS = 3, UTTERANCES = 120, QUEUE_SIZE = 8, SAMPLES = 16000 };

struct utterance {
    int number;
    float samples[SAMPLES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct utterance *queue[QUEUE_SIZE];
static int added, taken;
static bool logs_under_lock;

static struct utterance *pool_take(void)
{
    TP_ALLOC_BEGIN(Buffers);
    struct utterance *u = malloc(sizeof *u);
    TP_ALLOC_END(Buffers, u, sizeof *u);
    return u;
}

static void pool_give(struct utterance *u)
{
    uintptr_t address = (uintptr_t)u;
    TP_FREE_BEGIN(Buffers);
    free(u);
    TP_FREE_END(Buffers, address);
}

static void lock_queue(void)
{
    TP_SYNC_WAIT_SCOPE(QueueLock);
    pthread_mutex_lock(&lock);
}

static void push(struct utterance *u)
{
    lock_queue();
    while (added - taken == QUEUE_SIZE)
        pthread_cond_wait(&changed, &lock);
    queue[added++ % QUEUE_SIZE] = u;
    TP_COUNTER_ADD(Queued, 1);
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

/* NULL after the last. */
static struct utterance *pop(void)
{
    lock_queue();
    while (added == taken && taken < UTTERANCES)
        pthread_cond_wait(&changed, &lock);
    struct utterance *u = taken < UTTERANCES ? queue[taken++ % QUEUE_SIZE] : NULL;
    TP_COUNTER_SET(Queued, added - taken);
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return u;
}

static float decode(const struct utterance *u)
{
    TP_TASK_SCOPE(Decode);
    float energy = 0;
    for (int i = 1; i < SAMPLES; i++)
        energy = 0.99F * energy + u->samples[i] * u->samples[i - 1];
    return energy;
}

/* Stands for a write to a slow disk. */
static void write_log(float energy)
{
    TP_TASK_SCOPE(WriteLog);
    nanosleep(&(struct timespec){.tv_nsec = energy < 0 ? 900000 : 1000000}, NULL);
}

static void *work(void *unused)
{
    TP_THREAD_NAME("worker");
    for (struct utterance *u; (u = pop()); pool_give(u)) {
        float energy = decode(u);
        if (logs_under_lock)
            lock_queue();
        write_log(energy);
        if (logs_under_lock)
            pthread_mutex_unlock(&lock);
        TP_FRAME_OUT(Utterance, u->number);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t workers[WORKERS];
    logs_under_lock = argc < 2 || strcmp(argv[1], "unlocked") != 0;
    TP_THREAD_NAME("reader");
    TP_FRAME_IN(Run, 0);
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work, NULL))
            return 1;
    for (int number = 0; number < UTTERANCES; number++) {
        TP_FRAME_IN(Utterance, number);
        struct utterance *u = pool_take();
        if (!u)
            return 1;
        TP_TASK_IN(Read);
        u->number = number;
        for (int i = 0; i < SAMPLES; i++)
            u->samples[i] = (float)((i * number) % 200 - 100);
        TP_TASK_OUT(Read);
        push(u);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    TP_FRAME_OUT(Run, 0);
    printf("decoded %d utterances\n", taken);
    return 0;
}
