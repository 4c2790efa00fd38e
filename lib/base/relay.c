#include "base/relay.h"

#include "base/message.h"
#include "base/thread.h"

enum { USUAL_TEXT = 256 << 10, MAX_WAITING = 32 };

struct relay {
    int (*take)(void *context, struct buf *text);
    void *context;
    struct buf text; /* that is being written */
    char *failure;   /* of `take`, or NULL */

    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    struct buf ring[MAX_WAITING];
    size_t sent, taken; /* counts of texts */
    bool is_closed;
};

static void take_text(struct relay *r, struct buf *text)
{
    if (!r->failure && r->take(r->context, text))
        r->failure = xstrdup(failure());
}

static void *take_all(void *relay)
{
    struct relay *r = relay;
    pthread_mutex_lock(&r->lock);

    while (r->taken < r->sent || !r->is_closed) {
        if (r->taken == r->sent) {
            pthread_cond_wait(&r->changed, &r->lock);
            continue;
        }

        struct buf *text = &r->ring[r->taken % MAX_WAITING];
        pthread_mutex_unlock(&r->lock);
        take_text(r, text);
        buf_free(text);
        pthread_mutex_lock(&r->lock);

        r->taken++;
        pthread_cond_signal(&r->changed);
    }

    pthread_mutex_unlock(&r->lock);
    return NULL;
}

struct relay *relay_start(int (*take)(void *context, struct buf *text), void *context)
{
    struct relay *r = xcalloc(1, sizeof *r);
    *r =
        (struct relay){take, context, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    r->has_thread = thread_count() > 1 && thread_start(&r->thread, take_all, r);
    return r;
}

void relay_flush(struct relay *r)
{
    struct buf *text = &r->text;
    if (!r->has_thread) {
        take_text(r, text);
        text->n = 0;
        return;
    }

    pthread_mutex_lock(&r->lock);
    while (r->sent - r->taken == MAX_WAITING)
        pthread_cond_wait(&r->changed, &r->lock);
    r->ring[r->sent++ % MAX_WAITING] = *text;
    pthread_cond_signal(&r->changed);
    pthread_mutex_unlock(&r->lock);

    *text = (struct buf){0};
}

struct buf *relay_text(struct relay *r)
{
    if (r->text.n >= USUAL_TEXT)
        relay_flush(r);
    if (!r->text.cap) /* growing would copy it several times */
        buf_reserve(&r->text, USUAL_TEXT + USUAL_TEXT / 4);
    return &r->text;
}

int relay_finish(struct relay *r)
{
    relay_flush(r);
    if (r->has_thread) {
        pthread_mutex_lock(&r->lock);
        r->is_closed = true;
        pthread_cond_signal(&r->changed);
        pthread_mutex_unlock(&r->lock);
        pthread_join(r->thread, NULL);
    }

    int status = r->failure ? fail("%s", r->failure) : 0;
    xfree(r->failure);
    buf_free(&r->text);
    xfree(r);
    return status;
}
