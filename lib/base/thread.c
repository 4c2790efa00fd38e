#include "base/thread.h"

#include <malloc.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/message.h"

enum {
    MAX_BY_DEFAULT = 8,
    /* Enough for the deepest nesting that the tokenizer takes. */
    STACK_SIZE = 1 << 20,
    /* Fewer items are done before a thread has started. */
    MIN_TO_SHARE = 4096,
};

int64_t thread_limit;

size_t thread_count(void)
{
    if (thread_limit > 0)
        return (size_t)thread_limit;

    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        return MAX_BY_DEFAULT; /* more cores than the set can hold */
    return (size_t)MIN(CPU_COUNT(&cores), MAX_BY_DEFAULT);
}

struct start {
    void *(*work)(void *);
    void *argument;
    const char *message_file;
};

static void *begin_thread(void *allocated)
{
    struct start start = *(struct start *)allocated;
    xfree(allocated);

    message_file = start.message_file;
    return start.work(start.argument);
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

    struct start *start = xcalloc(1, sizeof *start);
    *start = (struct start){work, argument, message_file};
    bool started = pthread_create(thread, &attributes, begin_thread, start) == 0;
    if (!started)
        xfree(start);

    pthread_attr_destroy(&attributes);
    return started;
}

struct call {
    void (*function)(void *);
    void *context;
};

static void *make_call(void *argument)
{
    const struct call *call = argument;
    call->function(call->context);
    return NULL;
}

void both_at_once(void (*first)(void *context), void (*second)(void *context), void *context, bool pays)
{
    struct call call = {second, context};
    pthread_t thread;
    bool started = pays && thread_count() > 1 && thread_start(&thread, make_call, &call);

    first(context);
    if (started)
        pthread_join(thread, NULL);
    else
        second(context);
}

struct task_list {
    thread_task *const *tasks;
    size_t count;
    void *context;
    atomic_size_t next;
};

static void *take_tasks(void *argument)
{
    struct task_list *list = argument;
    for (size_t i; (i = list->next++) < list->count;)
        list->tasks[i](list->context);
    return NULL;
}

void all_at_once(thread_task *const *tasks, size_t count, void *context, bool pays)
{
    struct task_list list = {tasks, count, context, 0};
    pthread_t helpers[MAX_PARTS];
    size_t threads = pays ? MIN(MIN(thread_count(), count), (size_t)MAX_PARTS) : 1, started = 0;
    while (started + 1 < threads && thread_start(&helpers[started], take_tasks, &list))
        started++;

    take_tasks(&list);
    while (started)
        pthread_join(helpers[--started], NULL);
}

struct share {
    void (*work)(void *, size_t, size_t, size_t);
    void *context;
    size_t from, to, part;
    pthread_t thread;
    bool started;
};

static void *do_share(void *argument)
{
    const struct share *share = argument;
    share->work(share->context, share->from, share->to, share->part);
    return NULL;
}

void in_parallel(size_t count, void (*work)(void *context, size_t from, size_t to, size_t part),
                 void *context)
{
    struct share shares[MAX_PARTS];
    size_t parts = count < MIN_TO_SHARE ? 1 : MIN(thread_count(), (size_t)MAX_PARTS);

    /* The first share is this thread's own. */
    for (size_t i = 0; i < parts; i++) {
        shares[i] = (struct share){.work = work,
                                   .context = context,
                                   .from = count * i / parts,
                                   .to = count * (i + 1) / parts,
                                   .part = i};
        if (i > 0)
            shares[i].started = thread_start(&shares[i].thread, do_share, &shares[i]);
    }

    for (size_t i = 0; i < parts; i++) {
        if (shares[i].started)
            pthread_join(shares[i].thread, NULL);
        else
            do_share(&shares[i]);
    }
}
