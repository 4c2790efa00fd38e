#include "base/in_order.h"

#include "base/thread.h"

/* So many parts for each thread may be begun and not yet finished. */
enum { AHEAD_BY_THREAD = 2 };

struct board {
    const struct ordered_work *work;

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    size_t begun, finished; /* counts of parts */
    size_t end;             /* no part from here on is to be begun */
    bool *prepared;         /* by part */
};

struct helper {
    struct board *board;
    size_t number; /* the caller's thread is 0 */
    pthread_t thread;
};

/* Prepares the next part if that is allowed, and else waits for a change. Call it with the lock. */
static void prepare_or_wait(struct board *b, size_t thread)
{
    if (b->begun >= MIN(b->end, b->finished + AHEAD_BY_THREAD * b->work->threads)) {
        pthread_cond_wait(&b->changed, &b->lock);
        return;
    }

    size_t part = b->begun++;
    pthread_mutex_unlock(&b->lock);
    b->work->prepare(b->work->context, part, thread);
    pthread_mutex_lock(&b->lock);

    b->prepared[part] = true;
    pthread_cond_broadcast(&b->changed);
}

static void *help(void *argument)
{
    const struct helper *helper = argument;
    struct board *b = helper->board;
    pthread_mutex_lock(&b->lock);
    while (b->begun < b->end)
        prepare_or_wait(b, helper->number);
    pthread_mutex_unlock(&b->lock);
    return NULL;
}

/* Call it with the lock. */
static void finish_next(struct board *b)
{
    size_t part = b->finished;
    if (b->begun == part)
        b->begun++;
    else
        while (!b->prepared[part])
            prepare_or_wait(b, 0);

    pthread_mutex_unlock(&b->lock);
    bool goes_on = b->work->finish(b->work->context, part);
    pthread_mutex_lock(&b->lock);

    b->finished++;
    if (!goes_on)
        b->end = b->finished;
    pthread_cond_broadcast(&b->changed);
}

void work_in_order(const struct ordered_work *work)
{
    struct board b = {work, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .end = work->parts,
                      .prepared = xcalloc(work->parts, sizeof(bool))};
    struct helper *helpers = xcalloc(work->threads, sizeof *helpers);
    size_t started = 0;

    pthread_mutex_lock(&b.lock);
    for (; started + 1 < MIN(work->threads, work->parts); started++) {
        helpers[started] = (struct helper){.board = &b, .number = started + 1};
        if (!thread_start(&helpers[started].thread, help, &helpers[started]))
            break;
    }
    while (b.finished < b.end)
        finish_next(&b);
    pthread_mutex_unlock(&b.lock);

    while (started)
        pthread_join(helpers[--started].thread, NULL);
    xfree(helpers);
    xfree(b.prepared);
}
